#include "backends/aten_lite/linalg/linalg.h"

// Solves with D's block at `k`, or with its transpose. `x` has the block's size, 1 or 2.
static void solve_block(wick_matrix_t ld, size_t k, bool hermitian, bool transpose,
                        wick_vector_t x) {
  const wick_complex_t corner = wick_matrix_get(ld, k, k);
  if (x.count == 1) {
    wick_vector_divide(x, hermitian ? creal(corner) : corner);
    return;
  }
  // Each equation is divided by its off-diagonal element, which pivoting made the large one.
  const wick_complex_t off = wick_matrix_get(ld, k + 1, k);
  const wick_complex_t above = wick_conjugate_if(hermitian && !transpose, off);
  const wick_complex_t below = wick_conjugate_if(hermitian && transpose, off);
  const wick_complex_t p = wick_quotient(corner, above);
  const wick_complex_t q = wick_quotient(wick_matrix_get(ld, k + 1, k + 1), below);
  const wick_complex_t first = wick_quotient(wick_vector_get(x, 0), above);
  const wick_complex_t second = wick_quotient(wick_vector_get(x, 1), below);
  wick_vector_set(x, 0, q * first - second);
  wick_vector_set(x, 1, p * second - first);
  wick_vector_divide(x, p * q - 1);
}

typedef struct {
  size_t size;  // Of the block; 0 if the column has nothing to pivot on.
  size_t row;   // What changes places with the block's last row.
} pivot_t;

// `rest` is the part that is still to be factored, with both triangles.
static pivot_t choose_pivot(wick_matrix_t rest) {
  const double threshold = (1 + sqrt(17)) / 8;  // It minimises the bound on the elements' growth.
  const double corner = wick_taxicab(wick_matrix_get(rest, 0, 0));
  const size_t row = rest.rows > 1 ? 1 + wick_vector_largest(wick_matrix_down(rest, 1, 0)) : 0;
  const double in_column = row ? wick_taxicab(wick_matrix_get(rest, row, 0)) : 0;
  if (isnan(corner) || (corner == 0 && in_column == 0)) return (pivot_t){0, 0};
  if (corner >= threshold * in_column) return (pivot_t){1, 0};
  double in_row = 0;
  for (size_t i = 0; i < rest.rows; i++) {
    if (i != row) in_row = fmax(in_row, wick_taxicab(wick_matrix_get(rest, i, row)));
  }
  if (corner >= threshold * in_column * (in_column / in_row)) return (pivot_t){1, 0};
  return (pivot_t){wick_taxicab(wick_matrix_get(rest, row, row)) >= threshold * in_row ? 1 : 2,
                   row};
}

static void eliminate(wick_matrix_t rest, bool two_columns, bool hermitian) {
  const size_t size = two_columns ? 2 : 1;
  for (size_t j = size; j < rest.rows; j++) {
    double room[4];
    const wick_vector_t multipliers = {room, size, 2, rest.is_complex};
    const wick_vector_t row = wick_vector_head(wick_matrix_row(rest, j), size);
    wick_vector_copy(multipliers, row);
    solve_block(rest, 0, hermitian, true, multipliers);
    for (size_t t = 0; t < size; t++) {
      wick_vector_add(wick_matrix_down(rest, j, j),
                      -wick_conjugate_if(hermitian, wick_vector_get(multipliers, t)),
                      wick_matrix_down(rest, j, t), false);
    }
    wick_vector_copy(row, multipliers);
  }
}

int32_t wick_lite_ldl(wick_matrix_t a, bool hermitian, int32_t* pivots) {
  int32_t info = 0;
  for (size_t k = 0; k < a.rows;) {
    const wick_matrix_t rest = wick_matrix_from(a, k, k);
    wick_matrix_mirror_lower(rest, hermitian);
    const pivot_t pivot = choose_pivot(rest);
    const int32_t number = (int32_t)(k + pivot.row) + 1;
    if (pivot.size) {
      const size_t last = pivot.size - 1;
      wick_vector_swap(wick_matrix_row(rest, last), wick_matrix_row(rest, pivot.row));
      wick_vector_swap(wick_matrix_column(rest, last), wick_matrix_column(rest, pivot.row));
      eliminate(rest, pivot.size == 2, hermitian);
    } else if (!info) {
      info = number;
    }
    if (pivot.size == 2) pivots[k++] = -number;
    pivots[k++] = pivot.size == 2 ? -number : number;
  }
  wick_matrix_keep_lower(a);
  return info;
}

static void exchange(wick_vector_t x, size_t k, int64_t pivot) {
  const size_t other = (size_t)(pivot < 0 ? -pivot : pivot) - 1;
  wick_vector_swap(wick_vector_head(wick_vector_from(x, k), 1), wick_vector_from(x, other));
}

void wick_lite_ldl_solve(wick_matrix_t ld, const int64_t* pivots, bool hermitian, wick_matrix_t b) {
  for (size_t j = 0; j < b.columns; j++) {
    const wick_vector_t x = wick_matrix_column(b, j);
    for (size_t start = 0, end = 0; start < ld.rows; start = end) {
      end = start + (pivots[start] < 0 ? 2 : 1);
      exchange(x, end - 1, pivots[start]);
      for (size_t k = start; k < end; k++) {
        wick_vector_add(wick_vector_from(x, end), -wick_vector_get(x, k),
                        wick_matrix_down(ld, end, k), false);
      }
      solve_block(ld, start, hermitian, false, wick_vector_from(wick_vector_head(x, end), start));
    }
    for (size_t end = ld.rows, start = 0; end > 0; end = start) {
      start = end - (pivots[end - 1] < 0 ? 2 : 1);
      for (size_t k = start; k < end; k++) {
        const wick_complex_t known =
            wick_vector_dot(wick_matrix_down(ld, end, k), hermitian, wick_vector_from(x, end));
        wick_vector_set(x, k, wick_vector_get(x, k) - known);
      }
      exchange(x, end - 1, pivots[end - 1]);
    }
  }
}
