// The floating types narrower than float32, as bits.

#ifndef WICK_BACKENDS_ATEN_LITE_SMALL_FLOAT_H_
#define WICK_BACKENDS_ATEN_LITE_SMALL_FLOAT_H_

#include "wick.h"

float wick_small_float_decode(wick_dtype_t dtype, uint32_t bits);
// Rounds to nearest, with ties to even.
uint32_t wick_small_float_encode(wick_dtype_t dtype, float value);

#endif  // WICK_BACKENDS_ATEN_LITE_SMALL_FLOAT_H_
