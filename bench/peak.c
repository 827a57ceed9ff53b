// Multiply-adds with nothing else to wait for. peak.py compiles this for each width of vector.

#include <stdint.h>

#ifndef VECTOR_BYTES
#define VECTOR_BYTES 16
#endif

// Enough independent sums to cover the latency of two units, and few enough for 16 registers.
enum { SUMS = 12, LANES = VECTOR_BYTES / sizeof(float) };

typedef float vector_t __attribute__((vector_size(VECTOR_BYTES)));

// Returns how many multiply-adds it did. `value` comes and goes so that none can be left out.
__attribute__((visibility("default"))) int64_t multiply_add(int64_t rounds, float* value) {
  const vector_t factor = (vector_t){0} + *value;
  vector_t sums[SUMS];
  for (int i = 0; i < SUMS; ++i) sums[i] = factor + (float)i;
  for (int64_t round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < SUMS; ++i) sums[i] = (sums[i] * factor) + factor;
  }
  for (int i = 0; i < SUMS; ++i) {
    for (int lane = 0; lane < LANES; ++lane) *value += sums[i][lane];
  }
  return rounds * SUMS * LANES;
}
