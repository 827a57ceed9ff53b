#include "backends/xnnpack/softmax.h"

#include <math.h>

#include "backends/xnnpack/vector.h"
#include "shim/core/allocator.h"

typedef uint32_t bits_t __attribute__((ext_vector_type(LANES)));

// wick_expf for x <= 0, which needs fewer steps. It gives 0 in place of a subnormal.
WICK_INLINE vector_t exp_of_negative(vector_t x) {
  const vector_t lowest = CONSTANT(-87.33F);
  const bits_t vanishes = (bits_t)(x < lowest);
  // The sum rounds to an integer, and leaves the exponent's bits at the bottom.
  const vector_t magic = CONSTANT(12582912.0F + 127.0F);
  x = larger_of(x, lowest);
  const vector_t shifted = multiply_add(x, wick_exp_steps[0], magic);
  const vector_t power = (vector_t)((bits_t)shifted << 23);
  const vector_t n = magic - shifted;
  const vector_t r = multiply_add(n, wick_exp_steps[2], multiply_add(n, wick_exp_steps[1], x));
  vector_t tail = wick_exp_tail[4];
  UNROLLED for (int i = 3; i >= 0; i--) tail = multiply_add(r, tail, wick_exp_tail[i]);
  tail = multiply_add(r, tail, CONSTANT(1));
  return (vector_t)((bits_t)multiply_add(r * power, tail, power) & ~vanishes);
}

// Inlined with a `step` of 1, the loops vectorise.
WICK_INLINE void add_mask(float* restrict scores, size_t count, float scale,
                          const wick_tensor_t* mask, int64_t first, size_t step) {
  if (mask->dtype == WICK_BOOL) {
    const uint8_t* seen = (const uint8_t*)wick_tensor_data(mask) + first;
    for (size_t i = 0; i < count; i++) {
      scores[i] = scores[i] * scale + (seen[i * step] ? 0.0F : -INFINITY);
    }
  } else {
    const float* bias = (const float*)wick_tensor_data(mask) + first;
    for (size_t i = 0; i < count; i++) scores[i] = scores[i] * scale + bias[i * step];
  }
}

// Scales `count` scores, a multiple of NR, and returns the largest that is not NaN.
static float scale_scores(float* scores, size_t count, float scale) {
  vector_t best[] = {-INFINITY, -INFINITY};
  for (size_t i = 0; i < count; i += NR) {
    UNROLLED for (size_t j = 0; j < 2; j++) {
      const vector_t scaled = load(scores + i + j * LANES) * scale;
      store(scores + i + j * LANES, scaled);
      best[j] = larger_of(best[j], scaled);
    }
  }
  float lanes[LANES];
  store(lanes, larger_of(best[0], best[1]));
  UNROLLED for (size_t half = LANES / 2; half; half /= 2) {
    UNROLLED for (size_t i = 0; i < half; i++) {
      lanes[i] = lanes[i] < lanes[i + half] ? lanes[i + half] : lanes[i];
    }
  }
  return lanes[0];
}

static float exponentiate(float* scores, size_t count, float shift) {
  vector_t sum = 0;
  for (size_t first = 0; first < count; first += (size_t)KEY_BLOCK * LANES / 4) {
    const size_t end = smaller(count, first + (size_t)KEY_BLOCK * LANES / 4);
    vector_t part = 0;
    for (size_t i = first; i < end; i += LANES) {
      const vector_t weight = exp_of_negative(load(scores + i) - shift);
      store(scores + i, weight);
      part += weight;
    }
    sum += part;
  }
  return sum_of_lanes(sum);
}

float ISA(weigh_keys)(float* scores, size_t keys, const wick_attention_t* options,
                      const int64_t* place) {
  const size_t seen = options->causal ? smaller(keys, (size_t)place[2] + 1) : keys;
  const wick_tensor_t* mask = options->mask;
  float scale = (float)options->scale;
  if (mask) {
    const size_t step = (size_t)mask->strides[3];
    if (step == 1) {
      add_mask(scores, seen, scale, mask, offset_of(mask, place), 1);
    } else {
      add_mask(scores, seen, scale, mask, offset_of(mask, place), step);
    }
    scale = 1.0F;
  } else if (!(scale > 0.0F)) {  // It would spoil the padding.
    for (size_t i = 0; i < seen; i++) scores[i] *= scale;
    scale = 1.0F;
  }
  const size_t padded = wick_round_up(seen, NR);
  for (size_t i = seen; i < padded; i++) scores[i] = -INFINITY;

  const float top = scale_scores(scores, padded, scale);
  const float shift = top == -INFINITY ? 0.0F : top;
  const float sum = exponentiate(scores, padded, shift);
  for (size_t i = padded; i < keys; i++) scores[i] = 0.0F;
  if (options->log_sums) {
    float* log_sums = wick_tensor_data(options->log_sums);
    log_sums[offset_of(options->log_sums, place)] = sum == 0.0F ? 0.0F : shift + logf(sum);
  }
  return sum == 0.0F ? 0.0F : 1.0F / sum;
}
