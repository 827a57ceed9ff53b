#include "backends/aten_lite/sorting/groups.h"

#include "backends/aten_lite/lanes.h"
#include "backends/aten_lite/sorting/arrange.h"
#include "backends/aten_lite/sorting/keys.h"

typedef struct {
  wick_dtype_t dtype;
  const void* data;
  size_t count;
  size_t width;
} matrix_t;

static uint64_t key_at(const matrix_t* matrix, int64_t row, size_t column) {
  return wick_key(matrix->dtype, matrix->data, (size_t)row * matrix->width + column);
}

static bool rows_equal(const matrix_t* matrix, int64_t a, int64_t b) {
  for (size_t column = 0; column < matrix->width; column++) {
    const uint64_t key = key_at(matrix, a, column);
    if (key != key_at(matrix, b, column) || wick_key_is_nan(matrix->dtype, key)) return false;
  }
  return true;
}

// Stable sorts by each column, from the last to the first, leave the rows in dictionary order.
static wick_status_t sort_rows(const matrix_t* matrix, int64_t* order) {
  WICK_SCOPED_BLOCK wick_entry_t* entries = wick_block_allocate(matrix->count, sizeof *entries);
  if (!entries) return WICK_OUT_OF_MEMORY;
  for (size_t column = matrix->width; column-- > 0;) {
    for (size_t i = 0; i < matrix->count; i++) {
      entries[i] = (wick_entry_t){key_at(matrix, order[i], column), i};
    }
    // A lone column need not be stable, and this way its NaNs are numbered as in PyTorch.
    (matrix->width == 1 ? wick_sort_entries : wick_sort_entries_stably)(entries, matrix->count);
    for (size_t i = 0; i < matrix->count; i++) entries[i].index = (size_t)order[entries[i].index];
    for (size_t i = 0; i < matrix->count; i++) order[i] = (int64_t)entries[i].index;
  }
  return WICK_OK;
}

wick_status_t wick_lite_group_rows(const wick_tensor_t* rows, bool consecutive, int64_t* groups,
                                   int64_t* firsts, int64_t* out_group_count) {
  const wick_lanes_t lanes = wick_lanes(rows, 0);
  const matrix_t matrix = {rows->dtype, wick_tensor_data(rows), lanes.length, lanes.inner};
  // `firsts` holds the order of all rows, and then shrinks in place to one row of each group.
  for (size_t i = 0; i < matrix.count; i++) firsts[i] = (int64_t)i;
  if (!consecutive) WICK_TRY(sort_rows(&matrix, firsts));
  int64_t count = 0;
  for (size_t i = 0; i < matrix.count; i++) {
    const int64_t row = firsts[i];
    if (count == 0 || !rows_equal(&matrix, firsts[count - 1], row)) firsts[count++] = row;
    groups[row] = count - 1;
  }
  *out_group_count = count;
  return WICK_OK;
}
