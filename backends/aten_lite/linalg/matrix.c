#include "backends/aten_lite/linalg/matrix.h"

wick_status_t wick_matrix_allocate(size_t rows, size_t columns, bool is_complex,
                                   wick_matrix_t* out_matrix) {
  const size_t parts = is_complex ? 2 : 1;
  double* data = wick_block_allocate((uint64_t)rows * columns, parts * sizeof(double));
  if (!data) return WICK_OUT_OF_MEMORY;
  *out_matrix = (wick_matrix_t){data, rows, columns, parts, parts * rows, is_complex};
  wick_matrix_fill(*out_matrix, 0);
  return WICK_OK;
}

void wick_matrix_fill(wick_matrix_t m, wick_complex_t value) {
  for (size_t j = 0; j < m.columns; j++) wick_vector_fill(wick_matrix_column(m, j), value);
}

void wick_matrix_conjugate(wick_matrix_t m) {
  for (size_t j = 0; j < m.columns; j++) wick_vector_conjugate(wick_matrix_column(m, j));
}

void wick_matrix_divide(wick_matrix_t m, double divisor) {
  for (size_t j = 0; j < m.columns; j++) wick_vector_divide(wick_matrix_column(m, j), divisor);
}

void wick_matrix_keep_lower(wick_matrix_t m) {
  for (size_t j = 1; j < m.columns; j++) {
    wick_vector_fill(wick_vector_head(wick_matrix_column(m, j), j < m.rows ? j : m.rows), 0);
  }
}

void wick_matrix_mirror_lower(wick_matrix_t m, bool hermitian) {
  for (size_t j = 0; j < m.columns; j++) {
    const wick_vector_t above = wick_vector_head(wick_matrix_column(m, j), j);
    wick_vector_copy(above, wick_matrix_row(m, j));
    if (!hermitian) continue;
    wick_vector_conjugate(above);
    wick_matrix_set(m, j, j, creal(wick_matrix_get(m, j, j)));
  }
}

double wick_matrix_peak(wick_matrix_t m) {
  double peak = 0;
  for (size_t j = 0; j < m.columns; j++) {
    for (size_t i = 0; i < m.rows; i++) {
      const wick_complex_t x = wick_matrix_get(m, i, j);
      if (isnan(creal(x)) || isnan(cimag(x))) return NAN;
      if (fabs(creal(x)) > peak) peak = fabs(creal(x));
      if (fabs(cimag(x)) > peak) peak = fabs(cimag(x));
    }
  }
  return peak;
}

double wick_matrix_normalize(wick_matrix_t m) {
  const double peak = wick_matrix_peak(m);
  if (peak == 0) return 1;
  const double scale = ldexp(1, ilogb(peak));
  wick_matrix_divide(m, scale);
  return scale;
}

void wick_matrix_multiply(wick_matrix_t out, wick_matrix_t a, const double* weights,
                          wick_matrix_t b, bool conjugate_b) {
  wick_matrix_fill(out, 0);
  for (size_t j = 0; j < out.columns; j++) {
    for (size_t k = 0; k < a.columns; k++) {
      const wick_complex_t factor = wick_conjugate_if(conjugate_b, wick_matrix_get(b, k, j));
      wick_vector_add(wick_matrix_column(out, j), weights ? factor * weights[k] : factor,
                      wick_matrix_column(a, k), false);
    }
  }
}
