#include "backends/xnnpack/gemm.h"

#include <string.h>

#include "shim/core/copy.h"
#include "shim/core/view.h"
#include "shim/prelude/vector_math.h"

void ISA(pack)(matrix_t matrix, const float* bias, size_t width, float* restrict packed) {
  for (size_t first = 0; first < matrix.columns; first += width) {
    const size_t count = smaller(width, matrix.columns - first);
    if (count < width) memset(packed, 0, (matrix.rows + 1) * width * sizeof(float));
    for (size_t j = 0; j < count; j++) packed[j] = bias ? bias[first + j] : 0.0F;
    packed += width;
    for (size_t i = 0; i < matrix.rows; i++, packed += width) {
      const float* source = matrix.data + i * matrix.row_stride + first * matrix.column_stride;
      if (matrix.column_stride == 1 && count == NR) {
        memcpy(packed, source, NR * sizeof(float));
      } else {
        for (size_t j = 0; j < count; j++) packed[j] = source[j * matrix.column_stride];
      }
    }
  }
}

// The microkernels need k above 0. With k at 0, the packed matrix is just the bias.
static void repeat_bias(size_t m, const float* bias, size_t n, const finish_t* finish, float* out,
                        size_t out_stride) {
  for (size_t i = 0; i < m; i++) {
    for (size_t j = 0; j < n; j++) {
      out[i * out_stride + j] =
          wick_clampf(bias[j], finish->clamp.scalar.min, finish->clamp.scalar.max);
    }
  }
  ISA(finish)(finish, out, 0, m, n, out_stride);
}

void ISA(gemm)(matrix_t a, const float* packed, size_t n, const finish_t* finish, float* out,
               size_t out_stride) {
  const size_t k = a.columns;
  if (k == 0) {
    repeat_bias(a.rows, packed, n, finish, out, out_stride);
    return;
  }
  const size_t block = column_block(k);
  for (size_t column = 0; column < n; column += block) {
    const size_t columns = smaller(block, n - column);
    for (size_t row = 0; row < a.rows; row += MR) {
      const size_t rows = smaller(MR, a.rows - row);
      const size_t first = row * out_stride + column;
      (rows == 1 ? GEMM_ONE_ROW : GEMM)(
          rows, columns, k * sizeof(float), a.data + row * a.row_stride,
          a.row_stride * sizeof(float), packed + column * (k + 1), out + first,
          out_stride * sizeof(float), NR * sizeof(float), &finish->clamp);
      ISA(finish)(finish, out, first, rows, columns, out_stride);
    }
  }
}

wick_status_t ISA(with_dense_rows)(const wick_tensor_t* tensor, wick_tensor_t** out_tensor) {
  const int last = tensor->rank - 1;
  const bool dense = tensor->sizes[last] <= 1 || tensor->strides[last] == 1;
  return dense ? wick_tensor_alias(tensor, out_tensor) : wick_tensor_clone(tensor, out_tensor);
}

wick_status_t ISA(pack_linear)(const wick_tensor_t* weight, const wick_tensor_t* bias,
                               wick_tensor_t** out_packed) {
  const int64_t count = packed_count(weight->sizes[1], weight->sizes[0], NR);
  WICK_TRY(wick_tensor_empty_packed(weight, count, out_packed));
  const float* biases = bias ? wick_tensor_data(bias) : NULL;
  ISA(pack)(transposed(last_matrix(weight)), biases, NR, wick_tensor_data(*out_packed));
  return WICK_OK;
}

wick_status_t ISA(linear)(const wick_tensor_t* input, const wick_tensor_t* packed,
                          const wick_epilogue_t* epilogue, const wick_tensor_t* out) {
  const size_t n = (size_t)out->sizes[1];
  const finish_t finish = ISA(plan_finish)(epilogue, false);
  ISA(gemm)(last_matrix(input), wick_tensor_data(packed), n, &finish, wick_tensor_data(out), n);
  return WICK_OK;
}

wick_status_t ISA(matmul)(const wick_tensor_t* a, const wick_tensor_t* b,
                          const wick_tensor_t* out) {
  WICK_SCOPED wick_tensor_t* left = NULL;
  WICK_TRY(ISA(with_dense_rows)(a, &left));
  const size_t k = (size_t)b->sizes[1];
  const size_t n = (size_t)b->sizes[2];
  // Packing a block at a time keeps it in cache, and the scratch small however large `b` is.
  const size_t block = smaller(column_block(k), n);
  WICK_SCOPED_BLOCK float* packed =
      wick_block_allocate((uint64_t)packed_count(b->sizes[1], (int64_t)block, NR), sizeof(float));
  if (!packed) return WICK_OUT_OF_MEMORY;

  const finish_t finish = ISA(plan_finish)(NULL, false);
  for (int64_t batch = 0; batch < out->sizes[0]; batch++) {
    const wick_tensor_t rows = wick_view_select(left, 0, batch);
    const wick_tensor_t product = wick_view_select(out, 0, batch);
    wick_tensor_t right = wick_view_select(b, 0, batch);
    for (size_t column = 0; column < n; column += block) {
      const size_t columns = smaller(block, n - column);
      right.sizes[1] = (int64_t)columns;
      ISA(pack)(last_matrix(&right), NULL, NR, packed);
      float* target = (float*)wick_tensor_data(&product) + column;
      ISA(gemm)(last_matrix(&rows), packed, columns, &finish, target, n);
      right.offset += (int64_t)block * right.strides[1];
    }
  }
  return WICK_OK;
}
