// What the kernels that add up many terms share.

#ifndef WICK_BACKENDS_ATEN_LITE_SUMS_H_
#define WICK_BACKENDS_ATEN_LITE_SUMS_H_

#include "backends/aten_lite/compute_types.h"

// Neighbouring sums advance together, this many at a time, so that they fit on the stack.
enum { WICK_SUM_TILE = 256 };

static inline int64_t wick_tile_width(int64_t first, int64_t count) {
  return count - first < WICK_SUM_TILE ? count - first : WICK_SUM_TILE;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define WICK_DOT(dtype, T, Sum)                                              \
  static inline Sum wick_dot_##T(const T* a, const T* b, int64_t count) {    \
    _Pragma("clang fp reassociate(on)") Sum sum = 0;                         \
    for (size_t i = 0; i < (size_t)count; i++) sum += (Sum)a[i] * (Sum)b[i]; \
    return sum;                                                              \
  }
WICK_COMPUTE_TYPES(WICK_DOT)
#undef WICK_DOT
// NOLINTEND(bugprone-macro-parentheses)

#endif  // WICK_BACKENDS_ATEN_LITE_SUMS_H_
