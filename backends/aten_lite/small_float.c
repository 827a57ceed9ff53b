#include "backends/aten_lite/small_float.h"

#include <math.h>
#include <stdbool.h>

typedef struct {
  int fraction_bits;
  int bias;
  uint32_t sign;
  uint32_t largest;   // The bits of the largest finite value.
  uint32_t overflow;  // What anything larger becomes.
  uint32_t nan;       // In the "fnuz" types, it takes the place of minus zero.
} format_t;

static format_t format_of(wick_dtype_t dtype) {
  switch (dtype) {
    case WICK_BFLOAT16:
      return (format_t){7, 127, 0x8000, 0x7F7F, 0x7F80, 0x7FC0};
    case WICK_FLOAT8_E5M2:
      return (format_t){2, 15, 0x80, 0x7B, 0x7C, 0x7F};
    case WICK_FLOAT8_E4M3FN:
      return (format_t){3, 7, 0x80, 0x7E, 0x7E, 0x7F};
    case WICK_FLOAT8_E5M2FNUZ:
      return (format_t){2, 16, 0x80, 0x7F, 0x80, 0x80};
    case WICK_FLOAT8_E4M3FNUZ:
      return (format_t){3, 8, 0x80, 0x7F, 0x80, 0x80};
    default:
      return (format_t){10, 15, 0x8000, 0x7BFF, 0x7C00, 0x7E00};
  }
}

float wick_small_float_decode(wick_dtype_t dtype, uint32_t bits) {
  const format_t format = format_of(dtype);
  const uint32_t magnitude = bits & (format.sign - 1);
  if (bits == format.nan) return NAN;
  float value = magnitude == format.overflow ? INFINITY : NAN;
  if (magnitude <= format.largest) {
    const int exponent = (int)(magnitude >> format.fraction_bits);
    const uint32_t one = 1U << format.fraction_bits;
    const uint32_t significand = (magnitude & (one - 1)) | (exponent ? one : 0);
    value =
        ldexpf((float)significand, (exponent ? exponent : 1) - format.bias - format.fraction_bits);
  }
  return bits & format.sign ? -value : value;
}

uint32_t wick_small_float_encode(wick_dtype_t dtype, float value) {
  const format_t format = format_of(dtype);
  if (isnan(value)) return format.nan;
  uint32_t magnitude = format.overflow;
  if (isfinite(value)) {
    const int lowest = 1 - format.bias;
    const int own = value == 0.0F ? lowest : ilogbf(value);
    const int exponent = own < lowest ? lowest : own;
    // The significand's leading 1, and any carry from rounding, add to the exponent's field.
    const float significand = rintf(ldexpf(fabsf(value), format.fraction_bits - exponent));
    magnitude = ((uint32_t)(exponent - lowest) << format.fraction_bits) + (uint32_t)significand;
    if (magnitude > format.largest) magnitude = format.overflow;
  }
  const bool no_minus_zero = format.nan == format.sign;
  return signbit(value) && !(no_minus_zero && magnitude == 0) ? magnitude | format.sign : magnitude;
}
