#include <string.h>

#include "backends/aten_lite/element.h"
#include "backends/aten_lite/linalg/linalg.h"

int32_t wick_lite_lu(wick_matrix_t a, int32_t* pivots) {
  int32_t info = 0;
  for (size_t k = 0; k < a.rows && k < a.columns; k++) {
    const size_t row = k + wick_vector_largest(wick_matrix_down(a, k, k));
    pivots[k] = (int32_t)row + 1;
    if (row != k) wick_vector_swap(wick_matrix_row(a, k), wick_matrix_row(a, row));
    const wick_complex_t pivot = wick_matrix_get(a, k, k);
    const wick_vector_t below = wick_matrix_down(a, k + 1, k);
    if (pivot != 0) {
      wick_vector_divide(below, pivot);
    } else if (!info) {
      info = (int32_t)k + 1;
    }
    for (size_t j = k + 1; j < a.columns; j++) {
      wick_vector_add(wick_matrix_down(a, k + 1, j), -wick_matrix_get(a, k, j), below, false);
    }
  }
  return info;
}

static void exchange_rows(wick_matrix_t b, const int32_t* pivots, bool backwards) {
  for (size_t done = 0; done < b.rows; done++) {
    const size_t k = backwards ? b.rows - 1 - done : done;
    wick_vector_swap(wick_matrix_row(b, k), wick_matrix_row(b, (size_t)pivots[k] - 1));
  }
}

void wick_lite_lu_solve(wick_matrix_t lu, const int32_t* pivots, bool transpose, bool conjugate,
                        wick_matrix_t b) {
  const wick_triangle_t l = {.unit_diagonal = true, .transpose = transpose, .conjugate = conjugate};
  const wick_triangle_t u = {.upper = true, .transpose = transpose, .conjugate = conjugate};
  if (!transpose) exchange_rows(b, pivots, false);
  wick_lite_solve_triangular(lu, transpose ? u : l, b);
  wick_lite_solve_triangular(lu, transpose ? l : u, b);
  if (transpose) exchange_rows(b, pivots, true);
}

static void store_one(wick_dtype_t dtype, char* address) {
  wick_element_store(dtype, address, wick_real_element(1));
}

void wick_lite_lu_split(const wick_tensor_t* lu, const wick_tensor_t* lower,
                        const wick_tensor_t* upper) {
  if (wick_tensor_numel(lu) == 0) return;
  const size_t rows = (size_t)lu->sizes[lu->rank - 2], columns = (size_t)lu->sizes[lu->rank - 1];
  const size_t inner = rows < columns ? rows : columns, bytes = wick_dtype_bytes(lu->dtype);
  const size_t all_rows = (size_t)wick_tensor_numel(lu) / columns;
  const char* source = wick_tensor_data(lu);
  char *l = wick_tensor_data(lower), *u = wick_tensor_data(upper);
  for (size_t i = 0; i < all_rows; i++, source += columns * bytes, l += inner * bytes) {
    const size_t row = i % rows, split = (row < inner ? row : inner) * bytes;
    memcpy(l, source, split);
    if (row >= inner) continue;
    store_one(lu->dtype, l + split);
    memcpy(u + split, source + split, columns * bytes - split);
    u += columns * bytes;
  }
}

wick_status_t wick_lite_lu_permutation(const wick_tensor_t* pivots, const wick_tensor_t* out) {
  if (wick_tensor_numel(out) == 0) return WICK_OK;
  const size_t rows = (size_t)out->sizes[out->rank - 1], bytes = wick_dtype_bytes(out->dtype);
  const size_t count = (size_t)pivots->sizes[pivots->rank - 1];
  WICK_SCOPED_BLOCK size_t* order = wick_block_allocate(rows, sizeof(size_t));
  if (!order) return WICK_OUT_OF_MEMORY;
  const int32_t* pivot = wick_tensor_data(pivots);
  char* matrix = wick_tensor_data(out);
  for (size_t left = (size_t)wick_tensor_numel(out); left; left -= rows * rows) {
    for (size_t i = 0; i < rows; i++) order[i] = i;
    for (size_t i = 0; i < rows; i++) {
      const size_t other = i < count ? (size_t)*pivot++ - 1 : i, held = order[i];
      order[i] = order[other];
      order[other] = held;
    }
    for (size_t i = 0; i < rows; i++) store_one(out->dtype, matrix + (order[i] * rows + i) * bytes);
    matrix += rows * rows * bytes;
  }
  return WICK_OK;
}
