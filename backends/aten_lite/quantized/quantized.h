// Products with integer weights. All tensors are row-major and not empty, unless k is 0. An input
// is [m, k], a weight [n, k] and an output [m, n].

#ifndef WICK_BACKENDS_ATEN_LITE_QUANTIZED_QUANTIZED_H_
#define WICK_BACKENDS_ATEN_LITE_QUANTIZED_QUANTIZED_H_

#include "shim/core/tensor.h"

// A stored integer q stands for (q - zero) * scale.
typedef struct {
  float scale;
  int32_t zero;
} wick_quantization_t;

// From float32 to int8 or uint8, rounding ties to even.
void wick_lite_quantize(const wick_tensor_t* values, wick_quantization_t quantization,
                        const wick_tensor_t* out);

// An int8 or uint8 input by an int8 weight, less their zero points, into int32. Overflow wraps.
void wick_lite_integer_product(const wick_tensor_t* input, int32_t input_zero,
                               const wick_tensor_t* weight, int32_t weight_zero,
                               const wick_tensor_t* out);

// Adds a bias to int32 sums in units of `scale`, and gives the float32 values of the nearest uint8.
void wick_lite_requantize(const wick_tensor_t* sums, float scale, const float* bias,
                          wick_quantization_t quantization, const wick_tensor_t* out);

// A float32 input by an int8 weight that has a scale for each row.
void wick_lite_int8_weight_product(const wick_tensor_t* input, const wick_tensor_t* weight,
                                   const float* scales, const wick_tensor_t* out);

typedef struct {
  const float* bytes;   // [n, k / 2], each float holding a byte. The low half comes first.
  const float* scales;  // [n, k / block]
  const float* bias;    // NULL or [n].
  int64_t block;
} wick_int4_weight_t;

// Each row of a float32 input is quantized to int8 by its own range first.
wick_status_t wick_lite_int4_weight_product(const wick_tensor_t* input,
                                            const wick_int4_weight_t* weight,
                                            const wick_tensor_t* out);

// Multiplies a float32 matrix in place by `factors`, which have its sizes and any strides.
void wick_lite_rescale(const wick_tensor_t* matrix, const wick_tensor_t* factors);

#endif  // WICK_BACKENDS_ATEN_LITE_QUANTIZED_QUANTIZED_H_
