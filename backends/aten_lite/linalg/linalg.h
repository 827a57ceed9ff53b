// Factorisations of one matrix, in place. Pivots, reflectors and `info` follow LAPACK: they count
// from 1, and an `info` of 0 means success.

#ifndef WICK_BACKENDS_ATEN_LITE_LINALG_LINALG_H_
#define WICK_BACKENDS_ATEN_LITE_LINALG_LINALG_H_

#include "backends/aten_lite/linalg/matrix.h"
#include "shim/core/tensor.h"

// Which triangle of a matrix is read, and how.
typedef struct {
  bool upper;
  bool unit_diagonal;
  bool transpose;
  bool conjugate;
} wick_triangle_t;

// Replaces `b` by the X with triangle(a) @ X = b.
void wick_lite_solve_triangular(wick_matrix_t a, wick_triangle_t triangle, wick_matrix_t b);

// Reads the lower triangle and leaves L, with a = L @ L^H. `info` is the first leading minor that
// is not positive.
int32_t wick_lite_cholesky(wick_matrix_t a);
void wick_lite_cholesky_solve(wick_matrix_t factor, bool upper, wick_matrix_t b);

// LU with partial pivoting. `info` is the first zero on U's diagonal.
int32_t wick_lite_lu(wick_matrix_t a, int32_t* pivots);
// Solves with the matrix that was factored, or its transpose, conjugate or both.
void wick_lite_lu_solve(wick_matrix_t lu, const int32_t* pivots, bool transpose, bool conjugate,
                        wick_matrix_t b);
// These two take batches of any dtype, all row-major, and write into zeros.
void wick_lite_lu_split(const wick_tensor_t* lu, const wick_tensor_t* lower,
                        const wick_tensor_t* upper);
wick_status_t wick_lite_lu_permutation(const wick_tensor_t* pivots, const wick_tensor_t* out);

// Bunch and Kaufman's L @ D @ L^T, or L^H if `hermitian`, from the lower triangle. A 2 x 2 block of
// D has two negative pivots. `info` is the first zero on D's diagonal.
int32_t wick_lite_ldl(wick_matrix_t a, bool hermitian, int32_t* pivots);
void wick_lite_ldl_solve(wick_matrix_t ld, const int64_t* pivots, bool hermitian, wick_matrix_t b);

// A reflector is H = I - tau * v @ v^H, where v starts with a 1 that is not stored.

// Finds the H for which H^H @ x is real and zero after its first element. Leaves that element and
// the rest of v in `x`, and returns tau.
wick_complex_t wick_lite_reflector(wick_vector_t x);
// c = H @ c
void wick_lite_reflect_left(wick_vector_t v, wick_complex_t tau, wick_matrix_t c);
// c = c @ H
void wick_lite_reflect_right(wick_vector_t v, wick_complex_t tau, wick_matrix_t c);

// Leaves R, and below it the reflectors whose product is Q.
void wick_lite_qr(wick_matrix_t a, wick_vector_t tau);
// Multiplies `c` by Q or its adjoint, from either side.
void wick_lite_apply_q(wick_matrix_t reflectors, wick_vector_t tau, bool left, bool adjoint,
                       wick_matrix_t c);
// Writes Q's first columns, at least one for each reflector, into the zeros of `q`.
void wick_lite_form_q(wick_matrix_t reflectors, wick_vector_t tau, wick_matrix_t q);
// Leaves Q^H @ a @ Q, which is upper Hessenberg with a real subdiagonal. The reflectors of Q, one
// fewer than the rows, start in row 1. If `hermitian`, what is above the diagonal is left stale.
void wick_lite_hessenberg(wick_matrix_t a, bool hermitian, wick_vector_t tau);

// The rest destroy `a`, which is not empty. Their vectors are written into zeros; give those no
// rows to do without them. They fail if memory or their budget of iterations runs out.

// a = left @ diag(values) @ right^T, with `values` descending. `a` is at least as tall as it is
// wide. If it is not finite, all is NaN.
wick_status_t wick_lite_svd(wick_matrix_t a, wick_matrix_t left, double* values,
                            wick_matrix_t right);
// For a Hermitian `a`, with `values` ascending. If it is not finite, all is NaN.
wick_status_t wick_lite_eigh(wick_matrix_t a, double* values, wick_matrix_t vectors);
// All three are complex, and `a` is finite. If `is_real`, so are the numbers in `a`: then real
// eigenvalues have real vectors, and the others come in conjugate pairs, the upper one first.
wick_status_t wick_lite_eig(wick_matrix_t a, bool is_real, wick_vector_t values,
                            wick_matrix_t vectors);
// Replaces `a`, which is column-major with no gaps, by its exponential.
wick_status_t wick_lite_matrix_exp(wick_matrix_t a);

#endif  // WICK_BACKENDS_ATEN_LITE_LINALG_LINALG_H_
