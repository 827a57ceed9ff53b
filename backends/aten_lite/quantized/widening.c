#include <string.h>

#include "backends/aten_lite/quantized/layers.h"

// Unlike wick_small_float_decode it has no branch, so a loop over a model's weights vectorises.
static float from_float16(uint32_t half) {
  const uint32_t magnitude = half & 0x7FFFU;
  const float subnormal = (float)(int32_t)magnitude * 0x1p-24F;
  uint32_t bits;
  memcpy(&bits, &subnormal, sizeof bits);
  const uint32_t added_exponent = magnitude < 0x7C00U ? 127 - 15 : 255 - 31;
  bits = magnitude < 0x400U ? bits : (magnitude << 13) + (added_exponent << 23);
  bits |= (half & 0x8000U) << 16;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

void wick_lite_widen_float16(const wick_tensor_t* weight, const wick_tensor_t* out) {
  const uint16_t* halves = wick_tensor_data(weight);
  float* values = wick_tensor_data(out);
  const size_t count = (size_t)wick_tensor_numel(out);
  for (size_t i = 0; i < count; i++) values[i] = from_float16(halves[i]);
}

void wick_lite_widen_integers(const wick_tensor_t* weight, const wick_tensor_t* table,
                              const wick_tensor_t* out) {
  const void* stored = wick_tensor_data(weight);
  const float* entry = wick_tensor_data(table);
  float* values = wick_tensor_data(out);
  const int64_t groups = table->sizes[1] / 2;
  const int64_t group = wick_tensor_numel(out) / out->sizes[0] / groups;
  for (int64_t g = 0; g < out->sizes[0] * groups; g++, entry += 2) {
    if (g % groups == 0) entry++;  // Past the bias.
    for (int64_t i = g * group; i < (g + 1) * group; i++) {
      const int32_t q =
          weight->dtype == WICK_INT8 ? ((const int8_t*)stored)[i] : wick_int4_at(stored, i);
      values[i] = ((float)q - entry[1]) * entry[0];
    }
  }
}
