#include "backends/aten_lite/linalg/linalg.h"

int32_t wick_lite_cholesky(wick_matrix_t a) {
  wick_matrix_keep_lower(a);
  for (size_t j = 0; j < a.rows; j++) {
    const wick_vector_t row = wick_vector_head(wick_matrix_row(a, j), j);
    const double square = creal(wick_matrix_get(a, j, j) - wick_vector_dot(row, true, row));
    wick_matrix_set(a, j, j, square > 0 ? sqrt(square) : square);
    if (!(square > 0)) return (int32_t)j + 1;
    const wick_vector_t below = wick_matrix_down(a, j + 1, j);
    for (size_t k = 0; k < j; k++) {
      wick_vector_add(below, -conj(wick_vector_get(row, k)), wick_matrix_down(a, j + 1, k), false);
    }
    wick_vector_divide(below, sqrt(square));
  }
  return 0;
}

void wick_lite_cholesky_solve(wick_matrix_t factor, bool upper, wick_matrix_t b) {
  const wick_triangle_t plain = {.upper = upper};
  const wick_triangle_t adjoint = {.upper = upper, .transpose = true, .conjugate = true};
  wick_lite_solve_triangular(factor, upper ? adjoint : plain, b);
  wick_lite_solve_triangular(factor, upper ? plain : adjoint, b);
}
