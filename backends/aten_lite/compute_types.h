#ifndef WICK_BACKENDS_ATEN_LITE_COMPUTE_TYPES_H_
#define WICK_BACKENDS_ATEN_LITE_COMPUTE_TYPES_H_

#include "wick.h"

// X(dtype, C type). Integers are unsigned so that overflow wraps, as it does in PyTorch.
#define WICK_COMPUTE_TYPES(X) \
  X(WICK_FLOAT32, float)      \
  X(WICK_FLOAT64, double)     \
  X(WICK_INT64, uint64_t)     \
  X(WICK_COMPLEX128, wick_complex_t)

typedef double _Complex wick_complex_t;

#endif  // WICK_BACKENDS_ATEN_LITE_COMPUTE_TYPES_H_
