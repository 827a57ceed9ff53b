#include "backends/aten_lite/small_float.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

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

enum { FLOAT_FRACTION_BITS = 23, FLOAT_BIAS = 127 };

static float float_of(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static float power_of_two(int exponent) {
  return float_of((uint32_t)(exponent + FLOAT_BIAS) << FLOAT_FRACTION_BITS);
}

// What a float32's exponent field has over the format's. At 0, even their subnormals line up.
static uint32_t excess(format_t format) {
  return (uint32_t)(FLOAT_BIAS - format.bias) << FLOAT_FRACTION_BITS;
}

__attribute__((always_inline)) static inline float decode(format_t format, uint32_t bits) {
  const uint32_t magnitude = bits & (format.sign - 1);
  float value =
      float_of((magnitude << (FLOAT_FRACTION_BITS - format.fraction_bits)) + excess(format));
  if (excess(format) && magnitude >> format.fraction_bits == 0) {
    value = (float)(int32_t)magnitude * power_of_two(1 - format.bias - format.fraction_bits);
  }
  if (magnitude > format.largest) value = magnitude == format.overflow ? INFINITY : NAN;
  return bits == format.nan ? NAN : bits & format.sign ? -value : value;
}

float wick_small_float_decode(wick_dtype_t dtype, uint32_t bits) {
  return decode(format_of(dtype), bits);
}

void wick_widen_halves(wick_dtype_t dtype, const uint16_t* halves, size_t count, float* floats) {
  // With a constant format, each loop vectorises.
  if (dtype == WICK_BFLOAT16) {
    for (size_t i = 0; i < count; i++) floats[i] = float_of((uint32_t)halves[i] << 16);
  } else {
    for (size_t i = 0; i < count; i++) floats[i] = decode(format_of(WICK_FLOAT16), halves[i]);
  }
}

uint32_t wick_small_float_encode(wick_dtype_t dtype, float value) {
  const format_t format = format_of(dtype);
  if (isnan(value)) return format.nan;
  const float size = fabsf(value);
  uint32_t magnitude;
  if (excess(format) && size < power_of_two(1 - format.bias)) {
    magnitude = (uint32_t)rintf(size * power_of_two(format.bias - 1 + format.fraction_bits));
  } else {
    const int dropped = FLOAT_FRACTION_BITS - format.fraction_bits;
    memcpy(&magnitude, &size, sizeof magnitude);
    magnitude -= excess(format);
    // Ties go to even. A carry adds to the exponent's field.
    magnitude = (magnitude + (1U << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped;
    if (magnitude > format.largest) magnitude = format.overflow;
  }
  const bool no_minus_zero = format.nan == format.sign;
  return signbit(value) && !(no_minus_zero && magnitude == 0) ? magnitude | format.sign : magnitude;
}
