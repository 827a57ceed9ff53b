#include "backends/aten_lite/linalg/linalg.h"

// The part of a row or column before element `k`, or the part after it.
static wick_vector_t beside(wick_vector_t v, size_t k, bool before) {
  return before ? wick_vector_head(v, k) : wick_vector_from(v, k + 1);
}

void wick_lite_solve_triangular(wick_matrix_t a, wick_triangle_t triangle, wick_matrix_t b) {
  const bool upper = triangle.upper != triangle.transpose, conjugate = triangle.conjugate;
  if (triangle.transpose) a = wick_matrix_transposed(a);
  // Either form walks `a` in the order of its memory.
  const bool by_rows = a.column_step < a.row_step;
  for (size_t j = 0; j < b.columns; j++) {
    const wick_vector_t x = wick_matrix_column(b, j);
    for (size_t done = 0; done < a.rows; done++) {
      const size_t k = upper ? a.rows - 1 - done : done;
      wick_complex_t value = wick_vector_get(x, k);
      if (by_rows) {
        value -= wick_vector_dot(beside(wick_matrix_row(a, k), k, !upper), conjugate,
                                 beside(x, k, !upper));
      }
      if (!triangle.unit_diagonal) {
        value = wick_quotient(value, wick_conjugate_if(conjugate, wick_matrix_get(a, k, k)));
      }
      wick_vector_set(x, k, value);
      if (!by_rows) {
        wick_vector_add(beside(x, k, upper), -value, beside(wick_matrix_column(a, k), k, upper),
                        conjugate);
      }
    }
  }
}
