#include <math.h>

#include "backends/aten_lite/quantized/quantized.h"

static float within(float value, float low, float high) { return fminf(fmaxf(value, low), high); }

// Spreads the row's range, widened to hold 0, over an int8's. Writes each value less the zero
// point, and returns the size of one step.
static float quantize_row(const float* row, size_t count, int16_t* steps) {
  float low = 0.0F;
  float high = 0.0F;
  for (size_t p = 0; p < count; p++) {
    low = fminf(low, row[p]);
    high = fmaxf(high, row[p]);
  }
  const float gain = low == high ? 1.0F : 255.0F / (high - low);
  const float bottom = low * gain;
  const float top = high * gain;
  // The two ends give the same zero point but for rounding. This is the one that PyTorch takes.
  const bool from_bottom = (bottom - 128.0F) + (top + 127.0F) > 0.0F;
  const float zero = rintf(within(from_bottom ? -128.0F - bottom : 127.0F - top, -128.0F, 127.0F));
  for (size_t p = 0; p < count; p++) {
    steps[p] = (int16_t)(within(roundf(row[p] * gain) + zero, -128.0F, 127.0F) - zero);
  }
  return gain == 0.0F ? 0.0F : 1.0F / gain;
}

static float block_sum(const int16_t* steps, const float* bytes, size_t pairs) {
  uint32_t sum = 0;
  for (size_t p = 0; p < pairs; p++) {
    const int32_t byte = (int32_t)within(bytes[p], 0.0F, 255.0F);
    sum += (uint32_t)(steps[2 * p] * (byte % 16 - 8) + steps[2 * p + 1] * (byte / 16 - 8));
  }
  return (float)(int32_t)sum;
}

wick_status_t wick_lite_int4_weight_product(const wick_tensor_t* input,
                                            const wick_int4_weight_t* weight,
                                            const wick_tensor_t* out) {
  const size_t k = (size_t)input->sizes[1];
  const size_t block = (size_t)weight->block;
  WICK_SCOPED_BLOCK int16_t* steps = wick_block_allocate(k, sizeof(int16_t));
  if (!steps) return WICK_OUT_OF_MEMORY;
  const float* rows = wick_tensor_data(input);
  float* results = wick_tensor_data(out);
  for (size_t i = 0; i < (size_t)out->sizes[0]; i++) {
    const float step = quantize_row(rows + i * k, k, steps);
    const float* scale = weight->scales;
    for (size_t j = 0; j < (size_t)out->sizes[1]; j++) {
      float sum = 0.0F;
      for (size_t p = 0; p < k; p += block) {
        sum += block_sum(steps + p, weight->bytes + (j * k + p) / 2, block / 2) * *scale++;
      }
      *results++ = sum * step + (weight->bias ? weight->bias[j] : 0.0F);
    }
  }
  return WICK_OK;
}
