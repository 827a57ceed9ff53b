// Strided views of doubles or of complex doubles, and the loops that linear algebra is made of.
//
// Whether a view is complex is known only at run time. So each algorithm is written once, with
// complex scalars, and the loops here keep real matrices at the speed of real arithmetic. A real
// view drops the imaginary part of whatever it is given.

#ifndef WICK_BACKENDS_ATEN_LITE_LINALG_MATRIX_H_
#define WICK_BACKENDS_ATEN_LITE_LINALG_MATRIX_H_

#include <complex.h>
#include <math.h>
#include <stdbool.h>

#include "backends/aten_lite/compute_types.h"
#include "shim/core/arena.h"
#include "shim/core/status.h"

// Steps count doubles.
typedef struct {
  double* data;
  size_t count, step;
  bool is_complex;
} wick_vector_t;

typedef struct {
  double* data;
  size_t rows, columns, row_step, column_step;
  bool is_complex;
} wick_matrix_t;

static inline wick_complex_t wick_conjugate_if(bool conjugate, wick_complex_t x) {
  return conjugate ? conj(x) : x;
}

// What LAPACK compares pivots by.
static inline double wick_taxicab(wick_complex_t x) { return fabs(creal(x)) + fabs(cimag(x)); }

// Rounds as real division does when `divisor` is real.
wick_complex_t wick_quotient(wick_complex_t dividend, wick_complex_t divisor);

// Views

static inline wick_matrix_t wick_matrix_part(wick_matrix_t m, size_t row, size_t column,
                                             size_t rows, size_t columns) {
  if (rows && columns) m.data += row * m.row_step + column * m.column_step;
  m.rows = rows;
  m.columns = columns;
  return m;
}

// From that element to the bottom right.
static inline wick_matrix_t wick_matrix_from(wick_matrix_t m, size_t row, size_t column) {
  return wick_matrix_part(m, row, column, m.rows - row, m.columns - column);
}

static inline wick_matrix_t wick_matrix_transposed(wick_matrix_t m) {
  return (wick_matrix_t){m.data, m.columns, m.rows, m.column_step, m.row_step, m.is_complex};
}

static inline wick_vector_t wick_matrix_column(wick_matrix_t m, size_t column) {
  return (wick_vector_t){m.rows ? m.data + column * m.column_step : m.data, m.rows, m.row_step,
                         m.is_complex};
}

static inline wick_vector_t wick_matrix_row(wick_matrix_t m, size_t row) {
  return wick_matrix_column(wick_matrix_transposed(m), row);
}

static inline wick_vector_t wick_matrix_diagonal(wick_matrix_t m) {
  return (wick_vector_t){m.data, m.rows < m.columns ? m.rows : m.columns,
                         m.row_step + m.column_step, m.is_complex};
}

static inline wick_vector_t wick_vector_head(wick_vector_t v, size_t count) {
  v.count = count;
  return v;
}

static inline wick_vector_t wick_vector_from(wick_vector_t v, size_t first) {
  v.count -= first;
  if (v.count) v.data += first * v.step;
  return v;
}

// From that element to the bottom of its column.
static inline wick_vector_t wick_matrix_down(wick_matrix_t m, size_t row, size_t column) {
  return wick_vector_from(wick_matrix_column(m, column), row);
}

// Elements

static inline wick_complex_t wick_vector_get(wick_vector_t v, size_t i) {
  const double* x = v.data + i * v.step;
  return __builtin_complex(x[0], v.is_complex ? x[1] : 0.0);
}

static inline void wick_vector_set(wick_vector_t v, size_t i, wick_complex_t value) {
  double* x = v.data + i * v.step;
  x[0] = creal(value);
  if (v.is_complex) x[1] = cimag(value);
}

static inline wick_complex_t wick_matrix_get(wick_matrix_t m, size_t row, size_t column) {
  return wick_vector_get(wick_matrix_column(m, column), row);
}

static inline void wick_matrix_set(wick_matrix_t m, size_t row, size_t column,
                                   wick_complex_t value) {
  wick_vector_set(wick_matrix_column(m, column), row, value);
}

// Vectors. Where there are two, the first gives the count, and both are real or both complex.

void wick_vector_fill(wick_vector_t x, wick_complex_t value);
void wick_vector_copy(wick_vector_t target, wick_vector_t source);
void wick_vector_swap(wick_vector_t x, wick_vector_t y);
void wick_vector_conjugate(wick_vector_t x);
void wick_vector_divide(wick_vector_t x, wick_complex_t divisor);
// y += factor * x
void wick_vector_add(wick_vector_t y, wick_complex_t factor, wick_vector_t x, bool conjugate_x);
wick_complex_t wick_vector_dot(wick_vector_t x, bool conjugate_x, wick_vector_t y);
// (x, y) = (cosine * x + sine * y, cosine * y - sine * x)
void wick_vector_rotate(wick_vector_t x, wick_vector_t y, double cosine, double sine);
// The Euclidean norm, with no overflow or underflow on the way.
double wick_vector_norm(wick_vector_t x);
// Where the first element that is largest by wick_taxicab() is.
size_t wick_vector_largest(wick_vector_t x);

// Matrices

// Column-major zeros.
wick_status_t wick_matrix_allocate(size_t rows, size_t columns, bool is_complex,
                                   wick_matrix_t* out_matrix);
static inline void wick_matrix_release_at(wick_matrix_t* m) { wick_block_release(m->data); }
#define WICK_SCOPED_MATRIX __attribute__((cleanup(wick_matrix_release_at)))

void wick_matrix_fill(wick_matrix_t m, wick_complex_t value);
void wick_matrix_conjugate(wick_matrix_t m);
void wick_matrix_divide(wick_matrix_t m, double divisor);
// Zeroes what is above the diagonal.
void wick_matrix_keep_lower(wick_matrix_t m);
// Makes a square matrix symmetric or Hermitian, from its lower triangle.
void wick_matrix_mirror_lower(wick_matrix_t m, bool hermitian);
// The largest magnitude of any real or imaginary part, or NaN if there is one.
double wick_matrix_peak(wick_matrix_t m);
// Divides a finite matrix by the power of two that brings its peak near 1, and returns that power.
double wick_matrix_normalize(wick_matrix_t m);
// out = a @ diag(weights) @ b. `weights` may be NULL.
void wick_matrix_multiply(wick_matrix_t out, wick_matrix_t a, const double* weights,
                          wick_matrix_t b, bool conjugate_b);

#endif  // WICK_BACKENDS_ATEN_LITE_LINALG_MATRIX_H_
