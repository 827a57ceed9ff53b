// Wick's own kernels.

#include "shim/prelude/layers.h"

#include "shim/ops/ops.h"

static const wick_tensor_t* optional(const AtenTensorHandle* tensor) {
  return tensor ? *tensor : NULL;
}

static wick_epilogue_t epilogue_of(const AtenTensorHandle* residual, int64_t activation, double min,
                                   double max) {
  return (wick_epilogue_t){optional(residual), (wick_activation_t)activation, (float)min,
                           (float)max};
}

AOTITorchError aoti_torch_cpu_wick_linear(AtenTensorHandle input, AtenTensorHandle weight,
                                          AtenTensorHandle* bias, AtenTensorHandle* residual,
                                          int64_t activation, double min, double max,
                                          AtenTensorHandle* out_tensor) {
  const wick_epilogue_t epilogue = epilogue_of(residual, activation, min, max);
  return wick_op_linear(input, weight, optional(bias), &epilogue, out_tensor);
}

wick_status_t wick_pack_linear(const wick_tensor_t* weight, const wick_tensor_t* bias,
                               const int64_t* attributes, wick_tensor_t** out_packed) {
  (void)attributes;
  return wick_op_pack_linear(weight, bias, out_packed);
}

AOTITorchError aoti_torch_cpu_wick_convolution(
    AtenTensorHandle input, AtenTensorHandle weight, AtenTensorHandle* bias, const int64_t* stride,
    int64_t stride_count, const int64_t* padding, int64_t padding_count, const int64_t* dilation,
    int64_t dilation_count, int32_t transposed, const int64_t* output_padding,
    int64_t output_padding_count, int64_t groups, AtenTensorHandle* residual, int64_t activation,
    double min, double max, AtenTensorHandle* out_tensor) {
  const wick_window_options_t options = {.stride = {stride, stride_count},
                                         .padding = {padding, padding_count},
                                         .dilation = {dilation, dilation_count},
                                         .output_padding = {output_padding, output_padding_count},
                                         .groups = groups,
                                         .transposed = transposed};
  const wick_epilogue_t epilogue = epilogue_of(residual, activation, min, max);
  return wick_op_convolution_layer(input, weight, optional(bias), &options, &epilogue, out_tensor);
}

wick_status_t wick_pack_convolution(const wick_tensor_t* weight, const wick_tensor_t* bias,
                                    const int64_t* attributes, wick_tensor_t** out_packed) {
  const int axes = weight->rank - 2;
  const wick_window_options_t options = {.groups = attributes[0],
                                         .transposed = attributes[1],
                                         .stride = {attributes + 2, axes},
                                         .dilation = {attributes + 2 + axes, axes}};
  return wick_op_pack_convolution(weight, bias, &options, out_packed);
}

AOTITorchError aoti_torch_cpu_wick_max_pool(AtenTensorHandle input, const int64_t* kernel,
                                            int64_t kernel_count, const int64_t* stride,
                                            int64_t stride_count, const int64_t* padding,
                                            int64_t padding_count, const int64_t* dilation,
                                            int64_t dilation_count, int32_t ceil_mode,
                                            AtenTensorHandle* out_tensor) {
  const wick_window_options_t options = {.kernel = {kernel, kernel_count},
                                         .stride = {stride, stride_count},
                                         .padding = {padding, padding_count},
                                         .dilation = {dilation, dilation_count},
                                         .ceil_mode = ceil_mode};
  return wick_op_max_pool(input, &options, out_tensor);
}

AOTITorchError aoti_torch_cpu_wick_average_pool(AtenTensorHandle input, const int64_t* kernel,
                                                int64_t kernel_count, const int64_t* stride,
                                                int64_t stride_count, const int64_t* padding,
                                                int64_t padding_count, int32_t ceil_mode,
                                                int32_t count_padding, int64_t divisor,
                                                AtenTensorHandle* out_tensor) {
  const wick_window_options_t options = {.kernel = {kernel, kernel_count},
                                         .stride = {stride, stride_count},
                                         .padding = {padding, padding_count},
                                         .ceil_mode = ceil_mode};
  const wick_average_t average = {count_padding, divisor};
  return wick_op_average_pool(input, &options, &average, out_tensor);
}

AOTITorchError aoti_torch_cpu_wick_attention(AtenTensorHandle query, AtenTensorHandle key,
                                             AtenTensorHandle value, AtenTensorHandle* mask,
                                             int32_t causal, double scale,
                                             AtenTensorHandle* out_tensor) {
  const wick_attention_t options = {.mask = optional(mask), .causal = causal, .scale = scale};
  return wick_op_attention(query, key, value, &options, out_tensor);
}

AOTITorchError aoti_torch_cpu_wick_cached_attention(AtenTensorHandle query, AtenTensorHandle key,
                                                    AtenTensorHandle value, AtenTensorHandle mask,
                                                    double scale, AtenTensorHandle* out_tensor) {
  return wick_op_cached_attention(query, key, value, mask, scale, out_tensor);
}
