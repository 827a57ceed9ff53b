#include "backends/aten_lite/compute_types.h"
#include "backends/aten_lite/products/products.h"
#include "shim/core/rows.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define FACTOR(T, n) (*(const T*)(rows.data[n] + i * rows.step_bytes[n]))
#define SUM(dtype, T, Sum)                                                               \
  static void sum_##T(const wick_tensor_t* const* factors, int64_t terms, T* out) {      \
    int64_t taken = 0;                                                                   \
    Sum sum = 0;                                                                         \
    for (wick_rows_t rows = wick_rows(3, factors); rows.length; wick_rows_next(&rows)) { \
      for (size_t i = 0; i < (size_t)rows.length; i++) {                                 \
        sum += (Sum)FACTOR(T, 0) * (Sum)FACTOR(T, 1) * (Sum)FACTOR(T, 2);                \
        if (++taken < terms) continue;                                                   \
        *out++ += (T)sum;                                                                \
        taken = 0;                                                                       \
        sum = 0;                                                                         \
      }                                                                                  \
    }                                                                                    \
  }
WICK_COMPUTE_TYPES(SUM)
// NOLINTEND(bugprone-macro-parentheses)

void wick_lite_sum_of_triples(const wick_tensor_t* const* factors, int64_t terms,
                              const wick_tensor_t* out) {
#define CALL(code, T, Sum) \
  if (out->dtype == (code)) sum_##T(factors, terms, wick_tensor_data(out));
  WICK_COMPUTE_TYPES(CALL)
}
