#include <math.h>

#include "backends/aten_lite/quantized/quantized.h"

// The nearest of the 256 integers from `lowest`.
static int32_t nearest(float value, int32_t zero, float lowest) {
  return (int32_t)fminf(fmaxf(rintf(value) + (float)zero, lowest), lowest + 255.0F);
}

void wick_lite_quantize(const wick_tensor_t* values, wick_quantization_t quantization,
                        const wick_tensor_t* out) {
  const float* source = wick_tensor_data(values);
  uint8_t* target = wick_tensor_data(out);
  const float inverse = 1.0F / quantization.scale;
  const float lowest = out->dtype == WICK_INT8 ? -128.0F : 0.0F;
  const int64_t count = wick_tensor_numel(values);
  for (int64_t i = 0; i < count; i++) {
    target[i] = (uint8_t)nearest(source[i] * inverse, quantization.zero, lowest);
  }
}

void wick_lite_integer_product(const wick_tensor_t* input, int32_t input_zero,
                               const wick_tensor_t* weight, int32_t weight_zero,
                               const wick_tensor_t* out) {
  // Flipping an int8's top bit gives the uint8 that is 128 greater, so one loop serves both.
  const int32_t flip = input->dtype == WICK_INT8 ? 128 : 0;
  const size_t k = (size_t)input->sizes[1];
  const uint8_t* a = wick_tensor_data(input);
  const int8_t* b = wick_tensor_data(weight);
  uint32_t* sums = wick_tensor_data(out);
  for (size_t i = 0; i < (size_t)out->sizes[0]; i++) {
    for (size_t j = 0; j < (size_t)out->sizes[1]; j++) {
      uint32_t sum = 0;
      for (size_t p = 0; p < k; p++) {
        sum +=
            (uint32_t)(((a[i * k + p] ^ flip) - flip - input_zero) * (b[j * k + p] - weight_zero));
      }
      *sums++ = sum;
    }
  }
}

void wick_lite_requantize(const wick_tensor_t* sums, float scale, const float* bias,
                          wick_quantization_t quantization, const wick_tensor_t* out) {
  const int32_t* source = wick_tensor_data(sums);
  float* target = wick_tensor_data(out);
  const float multiplier = scale / quantization.scale;
  for (int64_t i = 0; i < out->sizes[0]; i++) {
    for (int64_t j = 0; j < out->sizes[1]; j++) {
      const float biased = (float)*source++ + bias[j] / scale;
      const int32_t stored = nearest(biased * multiplier, quantization.zero, 0.0F);
      *target++ = (float)(stored - quantization.zero) * quantization.scale;
    }
  }
}

void wick_lite_int8_weight_product(const wick_tensor_t* input, const wick_tensor_t* weight,
                                   const float* scales, const wick_tensor_t* out) {
  const size_t k = (size_t)input->sizes[1];
  const float* a = wick_tensor_data(input);
  const int8_t* b = wick_tensor_data(weight);
  float* results = wick_tensor_data(out);
  for (size_t i = 0; i < (size_t)out->sizes[0]; i++) {
    for (size_t j = 0; j < (size_t)out->sizes[1]; j++) {
#pragma clang fp reassociate(on)
      float sum = 0.0F;
      for (size_t p = 0; p < k; p++) sum += a[i * k + p] * (float)b[j * k + p];
      *results++ = sum * scales[j];
    }
  }
}
