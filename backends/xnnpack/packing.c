#include "backends/xnnpack/packing.h"

#include <string.h>

#include "backends/xnnpack/vector.h"

typedef float quad_t __attribute__((ext_vector_type(4), aligned(4), may_alias));

static void transpose_4x4(const float* source, size_t source_stride, float* target,
                          size_t target_stride) {
  quad_t rows[4];
  UNROLLED for (size_t i = 0; i < 4; i++) rows[i] = *(const quad_t*)(source + i * source_stride);
  // Interleaving the first half with the second, twice over, transposes.
  UNROLLED for (size_t round = 0; round < 2; round++) {
    const quad_t before[] = {rows[0], rows[1], rows[2], rows[3]};
    UNROLLED for (size_t i = 0; i < 2; i++) {
      rows[2 * i] = __builtin_shufflevector(before[i], before[i + 2], 0, 4, 1, 5);
      rows[2 * i + 1] = __builtin_shufflevector(before[i], before[i + 2], 2, 6, 3, 7);
    }
  }
  UNROLLED for (size_t i = 0; i < 4; i++) * (quad_t*)(target + i * target_stride) = rows[i];
}

static void pack_panel(matrix_t panel, float* packed) {
  size_t i = 0;
  if (panel.column_stride == 1) {
    for (; i < panel.rows; i++) {
      copy_floats(packed + i * NR, panel.data + i * panel.row_stride, panel.columns);
    }
  } else if (panel.row_stride == 1 && panel.columns % 4 == 0) {
    for (; i + 4 <= panel.rows; i += 4) {
      for (size_t j = 0; j < panel.columns; j += 4) {
        transpose_4x4(panel.data + j * panel.column_stride + i, panel.column_stride,
                      packed + i * NR + j, NR);
      }
    }
  }
  for (; i < panel.rows; i++) {
    const float* source = panel.data + i * panel.row_stride;
    for (size_t j = 0; j < panel.columns; j++) packed[i * NR + j] = source[j * panel.column_stride];
  }
}

void ISA(pack)(matrix_t matrix, const float* bias, float* packed) {
  const size_t panel_floats = (matrix.rows + 1) * NR;
  for (size_t first = 0; first < matrix.columns; first += NR, packed += panel_floats) {
    matrix_t panel = matrix;
    panel.columns = smaller(NR, matrix.columns - first);
    if (panel.columns < NR) memset(packed, 0, panel_floats * sizeof(float));
    for (size_t j = 0; j < panel.columns; j++) packed[j] = bias ? bias[first + j] : 0.0F;
    if (matrix.rows == 0) continue;
    panel.data += first * matrix.column_stride;
    pack_panel(panel, packed + NR);
  }
}

wick_status_t ISA(pack_weight)(const wick_tensor_t* weight, const wick_tensor_t* bias, int64_t k,
                               wick_tensor_t** out_packed) {
  WICK_SCOPED wick_tensor_t* packed = NULL;
  WICK_TRY(wick_tensor_reuse_packed(weight, packed_count(k, weight->sizes[0]), &packed));
  // In place, a panel would overwrite its own rows, but none that come later.
  const bool in_place = packed->storage == weight->storage;
  WICK_SCOPED_BLOCK float* copy =
      wick_block_allocate(in_place ? (uint64_t)k : 0, NR * sizeof(float));
  if (!copy) return WICK_OUT_OF_MEMORY;

  const size_t n = (size_t)weight->sizes[0];
  const size_t terms = (size_t)k;
  const float* rows = wick_tensor_data(weight);
  const float* biases = bias ? wick_tensor_data(bias) : NULL;
  float* target = wick_tensor_data(packed);
  for (size_t first = 0; first < n; first += NR) {
    matrix_t panel = {terms ? rows + first * terms : rows, terms, smaller(NR, n - first), 1, terms};
    if (in_place) panel.data = memcpy(copy, panel.data, panel.columns * terms * sizeof(float));
    ISA(pack)(panel, biases ? biases + first : NULL, target + first * (terms + 1));
  }
  *out_packed = wick_move(&packed);
  return WICK_OK;
}
