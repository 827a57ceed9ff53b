// Float functions with no branches or calls, so that loops over them vectorise. Each is within
// 5e-7 of the true value, relatively, and treats NaN and infinity as the C library does.
// Generated code and the tuned backend both use them.

#ifndef WICK_SHIM_PRELUDE_VECTOR_MATH_H_
#define WICK_SHIM_PRELUDE_VECTOR_MATH_H_

#include <stdint.h>

#define WICK_INLINE static inline __attribute__((always_inline))

// V8 rebuilds a vector literal, in three instructions, at each use inside a loop. The values of a
// weak table are unknown to the compiler, so it loads them ahead of the loop. Stored bundles carry
// these tables too, so other values need another name.
#if !defined(__wasm__)
#define WICK_TABLE static const float
#elif defined(__cplusplus)
#define WICK_TABLE extern "C" __attribute__((weak)) const float
#else
#define WICK_TABLE __attribute__((weak)) const float
#endif

// The coefficients start with the constant one, and `degree` is a constant.
WICK_INLINE float wick_polynomial(const float* coefficients, int degree, float x) {
  float sum = coefficients[degree];
#pragma clang loop unroll(full)
  for (int i = degree - 1; i >= 0; i--) sum = coefficients[i] + x * sum;
  return sum;
}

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

// 1 / ln 2, then ln 2 in two parts, the first so short that its product with an exponent is exact.
WICK_TABLE wick_exp_steps[] = {1.44269502F, 0.693145752F, 1.42860677e-06F};
// A fit of (e^r - 1 - r) / r^2.
WICK_TABLE wick_exp_tail[] = {0.49999994F, 0.166665196F, 0.0416683927F, 0.00836878084F,
                              0.00138144672F};

WICK_INLINE float wick_expf(float x) {
  // Masked attention scores land here. Working on 0 spares them arithmetic on subnormals.
  const float kept = x < -104.0F ? 0.0F : 1.0F;
  x = x < -104.0F ? 0.0F : x;
  x = 89.0F < x ? 89.0F : x;

  // Adding 1.5 * 2^23 rounds to an integer n and leaves it in the low bits.
  const float shifted = x * wick_exp_steps[0] + 12582912.0F;
  const float n = shifted - 12582912.0F;
  uint32_t bits;
  __builtin_memcpy(&bits, &shifted, sizeof bits);
  const uint32_t exponent = bits - 0x4B400000U;

  const float r = (x - n * wick_exp_steps[1]) - n * wick_exp_steps[2];
  const float tail = wick_polynomial(wick_exp_tail, 4, r);
  const float near_one = 1.0F + (r + r * r * tail);

  // 2^n is applied in halves, since it may not be a normal float itself.
  const uint32_t half = (uint32_t)((int32_t)exponent >> 1);
  return near_one * wick_power_of_two(half) * (wick_power_of_two(exponent - half) * kept);
}

// These two are minimax fits of x P(x^2) / Q(x^2), up to where the result rounds to 1. Past that
// point they give exactly 1, on which GELU's negative tail depends.

WICK_TABLE wick_erf_p[] = {1.12837911F,    0.190407053F,    0.0527488068F,
                           0.00376564357F, 0.000284883543F, 2.05008564e-06F};
WICK_TABLE wick_erf_q[] = {1.0F,          0.502076626F,   0.11410936F,
                           0.0149692697F, 0.00116254238F, 3.80917409e-05F};

WICK_INLINE float wick_erff(float x) {
  const float z = x * x;
  const float fitted = x * wick_polynomial(wick_erf_p, 5, z) / wick_polynomial(wick_erf_q, 5, z);
  return wick_clampf(z > 3.92F * 3.92F ? x : fitted, -1.0F, 1.0F);
}

WICK_TABLE wick_tanh_p[] = {1.0F, 0.133797184F, 0.00349403592F, 2.05835022e-05F, 1.33190978e-08F};
WICK_TABLE wick_tanh_q[] = {1.0F, 0.467130333F, 0.0258710776F, 0.000328309485F, 7.7620308e-07F};

WICK_INLINE float wick_tanhf(float x) {
  const float z = x * x;
  const float fitted = x * wick_polynomial(wick_tanh_p, 4, z) / wick_polynomial(wick_tanh_q, 4, z);
  return wick_clampf(z > 9.02F * 9.02F ? x : fitted, -1.0F, 1.0F);
}

#endif  // WICK_SHIM_PRELUDE_VECTOR_MATH_H_
