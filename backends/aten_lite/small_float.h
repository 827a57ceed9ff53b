// The floating types narrower than float32, as bits.

#ifndef WICK_BACKENDS_ATEN_LITE_SMALL_FLOAT_H_
#define WICK_BACKENDS_ATEN_LITE_SMALL_FLOAT_H_

#include "wick.h"

float wick_small_float_decode(wick_dtype_t dtype, uint32_t bits);
// Many of float16 or bfloat16 at once.
void wick_widen_halves(wick_dtype_t dtype, const uint16_t* halves, size_t count, float* floats);
// Rounds to nearest, with ties to even.
uint32_t wick_small_float_encode(wick_dtype_t dtype, float value);

#endif  // WICK_BACKENDS_ATEN_LITE_SMALL_FLOAT_H_
