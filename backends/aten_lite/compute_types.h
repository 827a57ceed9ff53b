#ifndef WICK_BACKENDS_ATEN_LITE_COMPUTE_TYPES_H_
#define WICK_BACKENDS_ATEN_LITE_COMPUTE_TYPES_H_

#include "wick.h"

typedef double _Complex wick_complex_t;

// X(dtype, C type, type of a sum). Integers are unsigned so that overflow wraps, as it does in
// PyTorch. A running float would lose each term's low bits once it had grown.
#define WICK_COMPUTE_TYPES(X)       \
  X(WICK_FLOAT32, float, double)    \
  X(WICK_FLOAT64, double, double)   \
  X(WICK_INT64, uint64_t, uint64_t) \
  X(WICK_COMPLEX128, wick_complex_t, wick_complex_t)

#endif  // WICK_BACKENDS_ATEN_LITE_COMPUTE_TYPES_H_
