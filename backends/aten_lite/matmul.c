#include "backends/aten_lite/aten_lite.h"
#include "backends/aten_lite/compute_types.h"
#include "shim/core/copy.h"
#include "shim/core/rows.h"
#include "shim/core/view.h"

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.

// Adds a product of row-major matrices to `out`.
#define MULTIPLY(dtype, T)                                                            \
  static void multiply_##T(size_t m, size_t k, size_t n, const T* a, const T* b,      \
                           T* restrict out) {                                         \
    for (size_t i = 0; i < m; i++) {                                                  \
      for (size_t p = 0; p < k; p++) {                                                \
        for (size_t j = 0; j < n; j++) out[i * n + j] += a[i * k + p] * b[p * n + j]; \
      }                                                                               \
    }                                                                                 \
  }
WICK_COMPUTE_TYPES(MULTIPLY)

#define BLEND(dtype, T)                                                                      \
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
  wick_tensor_zero(out);
  for (int64_t batch = 0; batch < out->sizes[0]; batch++) {
    const wick_tensor_t a_part = wick_view_select(a, 0, batch);
    const wick_tensor_t b_part = wick_view_select(b, 0, batch);
    const wick_tensor_t product = wick_view_select(out, 0, batch);
    WICK_SCOPED wick_tensor_t* left = NULL;
    WICK_SCOPED wick_tensor_t* right = NULL;
    WICK_TRY(wick_tensor_contiguous(&a_part, &left));
    WICK_TRY(wick_tensor_contiguous(&b_part, &right));
#define CALL_MULTIPLY(code, T)                                                                 \
  if (out->dtype == (code)) {                                                                  \
    multiply_##T((size_t)a->sizes[1], (size_t)a->sizes[2], (size_t)b->sizes[2],                \
                 wick_tensor_data(left), wick_tensor_data(right), wick_tensor_data(&product)); \
  }
    WICK_COMPUTE_TYPES(CALL_MULTIPLY)
  }
  return WICK_OK;
}

void wick_lite_blend(const wick_tensor_t* out, double alpha, const wick_tensor_t* addend,
                     double beta) {
  const wick_tensor_t* tensors[] = {out, addend};
  for (wick_rows_t rows = wick_rows(2, tensors); rows.length; wick_rows_next(&rows)) {
#define CALL_BLEND(code, T) \
  if (out->dtype == (code)) blend_##T(&rows, alpha, beta);
    WICK_COMPUTE_TYPES(CALL_BLEND)
  }
}
