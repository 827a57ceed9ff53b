// The LU factorisation, and what is computed from it: solutions, inverses and determinants.

#include "shim/core/copy.h"
#include "shim/core/view.h"
#include "shim/ops/checks.h"
#include "shim/ops/linalg/batch.h"

// `*out_lu` is a working copy.
static wick_status_t factor(const wick_batch_t* batch, const wick_tensor_t* a, bool check_errors,
                            wick_tensor_t** out_lu, wick_tensor_t** out_pivots,
                            wick_tensor_t** out_info) {
  WICK_TRY(wick_batch_load(batch, a, out_lu));
  WICK_TRY(wick_batch_zeros(batch, WICK_INT32, 1, &batch->shorter, out_pivots));
  WICK_TRY(wick_batch_zeros(batch, WICK_INT32, 0, NULL, out_info));
  int32_t* info = wick_tensor_data(*out_info);
  for (size_t i = 0; i < wick_batch_count(batch, *out_lu); i++) {
    info[i] = wick_lite_lu(wick_batch_matrix(batch, *out_lu, i),
                           wick_batch_item(batch, *out_pivots, 1, i));
  }
  return check_errors ? wick_aten_linalg_check_errors(*out_info, batch->op, a->rank == 2) : WICK_OK;
}

// `lu` and `*x` are working copies. `*x` goes from B to the finished result.
static wick_status_t solve(const wick_batch_t* batch, const wick_tensor_t* lu,
                           const wick_tensor_t* pivots, bool left, bool adjoint,
                           wick_tensor_t** x) {
  // X @ A = B is A^T @ X^T = B^T.
  const wick_tensor_t columns = left ? **x : wick_batch_transposed(*x);
  for (size_t i = 0; i < wick_batch_count(batch, *x); i++) {
    wick_lite_lu_solve(wick_batch_matrix(batch, lu, i), wick_batch_item(batch, pivots, 1, i),
                       adjoint == left, adjoint, wick_batch_matrix(batch, &columns, i));
  }
  return wick_batch_narrow(batch, x);
}

static wick_status_t load_pivots(const wick_batch_t* batch, const wick_tensor_t* pivots,
                                 wick_tensor_t** out_dense) {
  WICK_TRY(wick_check_operand(batch->op, "pivots", pivots, WICK_INT32, -1));
  WICK_TRY(wick_batch_check_vectors(batch, "pivots", pivots, batch->shorter));
  WICK_TRY(wick_tensor_contiguous(pivots, out_dense));
  const int32_t* values = wick_tensor_data(*out_dense);
  const size_t count = (size_t)wick_tensor_numel(pivots);
  for (size_t i = 0; i < count; i++) {
    WICK_REQUIRE(values[i] >= 1 && values[i] <= batch->rows,
                 "%s: a pivot of %" PRId32 "; it must be from 1 to %" PRId64, batch->op, values[i],
                 batch->rows);
  }
  return WICK_OK;
}

wick_status_t wick_aten_linalg_lu_factor_ex(const wick_tensor_t* A, bool pivot, bool check_errors,
                                            wick_tensor_t** out_LU, wick_tensor_t** out_pivots,
                                            wick_tensor_t** out_info) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of("linalg.lu_factor", A, &batch));
  WICK_REQUIRE(pivot || wick_tensor_numel(A) == 0, "%s: pivot is false; the CPU always pivots",
               batch.op);
  WICK_TRY(factor(&batch, A, check_errors, out_LU, out_pivots, out_info));
  return wick_batch_narrow(&batch, out_LU);
}

wick_status_t wick_aten_lu_unpack(const wick_tensor_t* LU_data, const wick_tensor_t* LU_pivots,
                                  bool unpack_data, bool unpack_pivots, wick_tensor_t** out_P,
                                  wick_tensor_t** out_L, wick_tensor_t** out_U) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of_any_dtype("lu_unpack", LU_data, &batch));
  const int64_t m = batch.rows, n = batch.columns, k = batch.shorter;
  if (unpack_pivots) {
    WICK_SCOPED wick_tensor_t* pivots = NULL;
    WICK_TRY(load_pivots(&batch, LU_pivots, &pivots));
    WICK_TRY(wick_batch_zeros(&batch, batch.dtype, 2, (const int64_t[]){m, m}, out_P));
    WICK_TRY(wick_lite_lu_permutation(pivots, *out_P));
  } else {
    WICK_TRY(wick_batch_absent(&batch, out_P));
  }
  if (!unpack_data) {
    WICK_TRY(wick_batch_absent(&batch, out_L));
    return wick_batch_absent(&batch, out_U);
  }
  WICK_SCOPED wick_tensor_t* lu = NULL;
  WICK_TRY(wick_tensor_contiguous(LU_data, &lu));
  WICK_TRY(wick_batch_zeros(&batch, batch.dtype, 2, (const int64_t[]){m, k}, out_L));
  WICK_TRY(wick_batch_zeros(&batch, batch.dtype, 2, (const int64_t[]){k, n}, out_U));
  wick_lite_lu_split(lu, *out_L, *out_U);
  return WICK_OK;
}

wick_status_t wick_aten_linalg_lu(const wick_tensor_t* A, bool pivot, wick_tensor_t** out_P,
                                  wick_tensor_t** out_L, wick_tensor_t** out_U) {
  WICK_SCOPED wick_tensor_t* lu = NULL;
  WICK_SCOPED wick_tensor_t* pivots = NULL;
  WICK_SCOPED wick_tensor_t* info = NULL;
  WICK_TRY(wick_aten_linalg_lu_factor_ex(A, pivot, false, &lu, &pivots, &info));
  return wick_aten_lu_unpack(lu, pivots, true, pivot, out_P, out_L, out_U);
}

wick_status_t wick_aten_linalg_lu_solve(const wick_tensor_t* LU, const wick_tensor_t* pivots,
                                        const wick_tensor_t* B, bool left, bool adjoint,
                                        wick_tensor_t** out_tensor) {
  wick_batch_t batch;
  WICK_SCOPED wick_tensor_t* lu = NULL;
  WICK_SCOPED wick_tensor_t* dense_pivots = NULL;
  WICK_TRY(wick_batch_of_squares("linalg.lu_solve", LU, &batch));
  WICK_TRY(load_pivots(&batch, pivots, &dense_pivots));
  WICK_TRY(wick_batch_join(&batch, B, left, out_tensor));
  WICK_TRY(wick_batch_load(&batch, LU, &lu));
  return solve(&batch, lu, dense_pivots, left, adjoint, out_tensor);
}

wick_status_t wick_aten_linalg_solve_ex(const wick_tensor_t* A, const wick_tensor_t* B, bool left,
                                        bool check_errors, wick_tensor_t** out_result,
                                        wick_tensor_t** out_LU, wick_tensor_t** out_pivots,
                                        wick_tensor_t** out_info) {
  wick_batch_t own;
  WICK_TRY(wick_batch_of_squares("linalg.solve", A, &own));
  wick_tensor_t one_vector_each = *A;
  one_vector_each.rank--;
  const bool vectors = B->rank == 1 || wick_tensor_same_sizes(B, &one_vector_each);
  WICK_REQUIRE(left || !vectors, "%s: B holds vectors; with left false it must hold matrices",
               own.op);
  const wick_tensor_t matrices = vectors ? wick_view_unsqueeze(B, B->rank) : *B;
  wick_batch_t joint = own;
  WICK_TRY(wick_batch_join(&joint, &matrices, left, out_result));
  WICK_TRY(factor(&own, A, check_errors, out_LU, out_pivots, out_info));
  WICK_TRY(solve(&joint, *out_LU, *out_pivots, left, false, out_result));
  if (vectors) (*out_result)->rank--;
  return wick_batch_narrow(&own, out_LU);
}

wick_status_t wick_aten_linalg_inv_ex(const wick_tensor_t* A, bool check_errors,
                                      wick_tensor_t** out_inverse, wick_tensor_t** out_info) {
  wick_batch_t batch;
  WICK_SCOPED wick_tensor_t* lu = NULL;
  WICK_SCOPED wick_tensor_t* pivots = NULL;
  WICK_TRY(wick_batch_of_squares("linalg.inv", A, &batch));
  WICK_TRY(factor(&batch, A, check_errors, &lu, &pivots, out_info));
  WICK_TRY(wick_batch_matrices(&batch, batch.rows, batch.rows, out_inverse));
  for (size_t i = 0; i < wick_batch_count(&batch, lu); i++) {
    wick_vector_fill(wick_matrix_diagonal(wick_batch_matrix(&batch, *out_inverse, i)), 1);
  }
  return solve(&batch, lu, pivots, true, false, out_inverse);
}

// Multiplies up U's diagonal. With `out_logarithm`, the magnitudes are summed there instead.
static wick_complex_t diagonal_product(wick_matrix_t lu, const int32_t* pivots,
                                       double* out_logarithm) {
  wick_complex_t product = 1;
  for (size_t k = 0; k < lu.rows; k++) {
    wick_complex_t x = wick_matrix_get(lu, k, k);
    if (out_logarithm) {
      *out_logarithm += log(cabs(x));
      x = lu.is_complex && x != 0 ? wick_quotient(x, cabs(x)) : (creal(x) > 0) - (creal(x) < 0);
    }
    product = lu.is_complex ? product * x : creal(product) * creal(x);
    if ((size_t)pivots[k] != k + 1) product = -product;
  }
  return product;
}

// `out_logarithm` may be NULL.
static wick_status_t determinant(const char* op, const wick_tensor_t* a,
                                 wick_tensor_t** out_product, wick_tensor_t** out_logarithm,
                                 wick_tensor_t** out_lu, wick_tensor_t** out_pivots) {
  wick_batch_t batch;
  WICK_SCOPED wick_tensor_t* info = NULL;
  WICK_TRY(wick_batch_of_squares(op, a, &batch));
  // PyTorch factors the transpose of such a matrix, and returns those factors.
  const bool flip = batch.working == WICK_FLOAT64 && wick_tensor_is_contiguous(a);
  const wick_tensor_t source = flip ? wick_batch_transposed(a) : *a;
  WICK_TRY(factor(&batch, &source, false, out_lu, out_pivots, &info));
  WICK_TRY(wick_batch_zeros(&batch, batch.working, 0, NULL, out_product));
  if (out_logarithm) WICK_TRY(wick_batch_zeros(&batch, WICK_FLOAT64, 0, NULL, out_logarithm));
  for (size_t i = 0; i < wick_batch_count(&batch, *out_product); i++) {
    const wick_matrix_t lu = wick_batch_matrix(&batch, *out_lu, i);
    const wick_vector_t result = {wick_batch_item(&batch, *out_product, 0, i), 1, 0, lu.is_complex};
    double* logarithm = out_logarithm ? wick_batch_item(&batch, *out_logarithm, 0, i) : NULL;
    wick_vector_set(result, 0,
                    diagonal_product(lu, wick_batch_item(&batch, *out_pivots, 1, i), logarithm));
  }
  if (out_logarithm) WICK_TRY(wick_batch_narrow(&batch, out_logarithm));
  WICK_TRY(wick_batch_narrow(&batch, out_product));
  return wick_batch_narrow(&batch, out_lu);
}

wick_status_t wick_aten_linalg_det(const wick_tensor_t* A, wick_tensor_t** out_result,
                                   wick_tensor_t** out_LU, wick_tensor_t** out_pivots) {
  return determinant("linalg.det", A, out_result, NULL, out_LU, out_pivots);
}

wick_status_t wick_aten_linalg_slogdet(const wick_tensor_t* A, wick_tensor_t** out_sign,
                                       wick_tensor_t** out_logabsdet, wick_tensor_t** out_LU,
                                       wick_tensor_t** out_pivots) {
  return determinant("linalg.slogdet", A, out_sign, out_logabsdet, out_LU, out_pivots);
}
