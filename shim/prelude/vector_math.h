// Float functions with no branches or calls, so that loops over them vectorise. Each is within
// 5e-7 of the true value, relatively, and treats NaN and infinity as the C library does.
// Generated code and the tuned backend both use them.

#ifndef WICK_SHIM_PRELUDE_VECTOR_MATH_H_
#define WICK_SHIM_PRELUDE_VECTOR_MATH_H_

#include <stdint.h>

#define WICK_INLINE static inline __attribute__((always_inline))

// NaN passes through.
WICK_INLINE float wick_clampf(float x, float low, float high) {
  x = x < low ? low : x;
  return high < x ? high : x;
}

// For `exponent` from -126 to 127, in two's complement.
WICK_INLINE float wick_power_of_two(uint32_t exponent) {
  const uint32_t bits = (exponent + 127U) << 23;
  float value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

WICK_INLINE float wick_expf(float x) {
  // Masked attention scores land here. Working on 0 spares them arithmetic on subnormals.
  const float kept = x < -104.0F ? 0.0F : 1.0F;
  x = x < -104.0F ? 0.0F : x;
  x = 89.0F < x ? 89.0F : x;

  // Adding 1.5 * 2^23 rounds to an integer n and leaves it in the low bits.
  const float shifted = x * 1.44269502F + 12582912.0F;
  const float n = shifted - 12582912.0F;
  uint32_t bits;
  __builtin_memcpy(&bits, &shifted, sizeof bits);
  const uint32_t exponent = bits - 0x4B400000U;

  // ln 2 is in two parts, the first so short that its product with n is exact.
  const float r = (x - n * 0.693145752F) - n * 1.42860677e-06F;
  const float tail =
      0.49999994F +
      r * (0.166665196F + r * (0.0416683927F + r * (0.00836878084F + r * 0.00138144672F)));
  const float near_one = 1.0F + (r + r * r * tail);

  // 2^n is applied in halves, since it may not be a normal float itself.
  const uint32_t half = (uint32_t)((int32_t)exponent >> 1);
  return near_one * wick_power_of_two(half) * (wick_power_of_two(exponent - half) * kept);
}

// These two are minimax fits of x P(x^2) / Q(x^2), up to where the result rounds to 1. Past that
// point they give exactly 1, on which GELU's negative tail depends.

WICK_INLINE float wick_erff(float x) {
  const float z = x * x;
  const float p =
      1.12837911F +
      z * (0.190407053F + z * (0.0527488068F +
                               z * (0.00376564357F + z * (0.000284883543F + z * 2.05008564e-06F))));
  const float q =
      1.0F +
      z * (0.502076626F +
           z * (0.11410936F + z * (0.0149692697F + z * (0.00116254238F + z * 3.80917409e-05F))));
  const float fitted = x * p / q;
  return wick_clampf(z > 3.92F * 3.92F ? x : fitted, -1.0F, 1.0F);
}

WICK_INLINE float wick_tanhf(float x) {
  const float z = x * x;
  const float p = 1.0F + z * (0.133797184F +
                              z * (0.00349403592F + z * (2.05835022e-05F + z * 1.33190978e-08F)));
  const float q =
      1.0F + z * (0.467130333F + z * (0.0258710776F + z * (0.000328309485F + z * 7.7620308e-07F)));
  const float fitted = x * p / q;
  return wick_clampf(z > 9.02F * 9.02F ? x : fitted, -1.0F, 1.0F);
}

#endif  // WICK_SHIM_PRELUDE_VECTOR_MATH_H_
