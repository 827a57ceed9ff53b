#include "backends/aten_lite/aten_lite.h"
#include "backends/aten_lite/sums.h"
#include "shim/core/copy.h"
#include "shim/core/rows.h"
#include "shim/core/view.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.

// The product of row-major matrices.
#define MULTIPLY(dtype, T, Sum)                                                               \
  static void multiply_##T(int64_t m, int64_t k, int64_t n, const T* a, const T* b, T* out) { \
    for (int64_t first = 0; first < n; first += WICK_SUM_TILE) {                              \
      const size_t width = (size_t)wick_tile_width(first, n);                                 \
      for (int64_t i = 0; i < m; i++) {                                                       \
        Sum sums[WICK_SUM_TILE];                                                              \
        for (size_t j = 0; j < width; j++) sums[j] = 0;                                       \
        for (int64_t p = 0; p < k; p++) {                                                     \
          const T* row = b + p * n + first;                                                   \
          for (size_t j = 0; j < width; j++) sums[j] += (Sum)a[i * k + p] * (Sum)row[j];      \
        }                                                                                     \
        T* results = out + i * n + first;                                                     \
        for (size_t j = 0; j < width; j++) results[j] = (T)sums[j];                           \
      }                                                                                       \
    }                                                                                         \
  }
WICK_COMPUTE_TYPES(MULTIPLY)

#define BLEND(dtype, T, Sum)                                                                 \
  static void blend_##T(const wick_rows_t* rows, double alpha, double beta) {                \
    const T own = (dtype) == WICK_INT64 ? (T)(int64_t)alpha : (T)alpha;                      \
    const T other = (dtype) == WICK_INT64 ? (T)(int64_t)beta : (T)beta;                      \
    for (size_t i = 0; i < (size_t)rows->length; i++) {                                      \
      T* out = (T*)(rows->data[0] + i * rows->step_bytes[0]);                                \
      if (alpha != 1.0) *out *= own;                                                         \
      if (beta != 0.0) *out += other * *(const T*)(rows->data[1] + i * rows->step_bytes[1]); \
    }                                                                                        \
  }
WICK_COMPUTE_TYPES(BLEND)

// NOLINTEND(bugprone-macro-parentheses)

wick_status_t wick_lite_matmul(const wick_tensor_t* a, const wick_tensor_t* b,
                               const wick_tensor_t* out) {
  for (int64_t batch = 0; batch < out->sizes[0]; batch++) {
    const wick_tensor_t a_part = wick_view_select(a, 0, batch);
    const wick_tensor_t b_part = wick_view_select(b, 0, batch);
    const wick_tensor_t product = wick_view_select(out, 0, batch);
    WICK_SCOPED wick_tensor_t* left = NULL;
    WICK_SCOPED wick_tensor_t* right = NULL;
    WICK_TRY(wick_tensor_contiguous(&a_part, &left));
    WICK_TRY(wick_tensor_contiguous(&b_part, &right));
#define CALL_MULTIPLY(code, T, Sum)                                             \
  if (out->dtype == (code)) {                                                   \
    multiply_##T(a->sizes[1], a->sizes[2], b->sizes[2], wick_tensor_data(left), \
                 wick_tensor_data(right), wick_tensor_data(&product));          \
  }
    WICK_COMPUTE_TYPES(CALL_MULTIPLY)
  }
  return WICK_OK;
}

void wick_lite_blend(const wick_tensor_t* out, double alpha, const wick_tensor_t* addend,
                     double beta) {
  const wick_tensor_t* tensors[] = {out, addend};
  for (wick_rows_t rows = wick_rows(2, tensors); rows.length; wick_rows_next(&rows)) {
#define CALL_BLEND(code, T, Sum) \
  if (out->dtype == (code)) blend_##T(&rows, alpha, beta);
    WICK_COMPUTE_TYPES(CALL_BLEND)
  }
}
