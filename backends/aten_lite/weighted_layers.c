// Linear and convolution layers. Packing here only joins the bias and the weight, in that order.

#include <math.h>
#include <string.h>

#include "backends/aten_lite/aten_lite.h"
#include "backends/aten_lite/sums.h"

static float activate(wick_activation_t activation, float x) {
  switch (activation) {
    case WICK_GELU:
      return 0.5F * x * (1.0F + erff(x * 0.707106781F));
    case WICK_GELU_TANH:
      return 0.5F * x * (1.0F + tanhf(0.797884561F * (x + 0.044715F * x * x * x)));
    case WICK_SILU:
      return x / (1.0F + expf(-x));
    case WICK_HARDSWISH:
      return x * fminf(fmaxf(x + 3.0F, 0.0F), 6.0F) / 6.0F;
    default:
      return x;
  }
}

void wick_lite_finish(const wick_epilogue_t* epilogue, const wick_tensor_t* out) {
  const float* residual = epilogue->residual ? wick_tensor_data(epilogue->residual) : NULL;
  float* values = wick_tensor_data(out);
  const int64_t count = wick_tensor_numel(out);
  for (int64_t i = 0; i < count; i++) {
    const float y = activate(epilogue->activation, residual ? values[i] + residual[i] : values[i]);
    values[i] = isnan(y) ? y : fminf(fmaxf(y, epilogue->min), epilogue->max);
  }
}

wick_status_t wick_lite_pack_linear(const wick_tensor_t* weight, const wick_tensor_t* bias,
                                    wick_tensor_t** out_packed) {
  const int64_t outputs = weight->sizes[0];
  const int64_t count = wick_tensor_numel(weight);
  WICK_TRY(wick_tensor_empty_packed(weight, outputs + count, out_packed));
  float* packed = wick_tensor_data(*out_packed);
  const float* biases = bias ? wick_tensor_data(bias) : NULL;
  for (int64_t i = 0; i < outputs; i++) packed[i] = biases ? biases[i] : 0.0F;
  if (count) memcpy(packed + outputs, wick_tensor_data(weight), (size_t)count * sizeof(float));
  return WICK_OK;
}

wick_status_t wick_lite_linear(const wick_tensor_t* input, const wick_tensor_t* packed,
                               const wick_epilogue_t* epilogue, const wick_tensor_t* out) {
  const int64_t k = input->sizes[1];
  const int64_t n = out->sizes[1];
  const float* x = wick_tensor_data(input);
  const float* bias = wick_tensor_data(packed);
  const float* weight = bias + n;
  float* y = wick_tensor_data(out);
  for (int64_t i = 0; i < out->sizes[0]; i++) {
    for (int64_t j = 0; j < n; j++) {
      y[i * n + j] = (float)(wick_dot_float(x + i * k, weight + j * k, k) + bias[j]);
    }
  }
  wick_lite_finish(epilogue, out);
  return WICK_OK;
}

wick_status_t wick_lite_pack_convolution(const wick_tensor_t* weight, const wick_tensor_t* bias,
                                         const wick_window_t* window, wick_tensor_t** out_packed) {
  (void)window;
  return wick_lite_pack_linear(weight, bias, out_packed);
}

wick_status_t wick_lite_convolution(const wick_tensor_t* input, const wick_tensor_t* packed,
                                    const wick_window_t* window, const wick_epilogue_t* epilogue,
                                    const wick_tensor_t* out) {
  const float* bias = wick_tensor_data(packed);
  wick_lite_convolve(input, bias + packed->sizes[0], bias, window, out);
  wick_lite_finish(epilogue, out);
  return WICK_OK;
}
