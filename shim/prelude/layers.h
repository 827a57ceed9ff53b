// Wick's own float32 kernels, which the exporter calls in place of ATen's heavy operators.
//
// Stored bundles link against these, so they are an ABI: a function here never changes, and a new
// form gets a new name. The conventions are wick_shim.h's.
//
// Images and results are [batch, ..., channels]. `weight` is a plain tensor, or one that the
// matching pack function made, in which case it includes the bias. A layer's result is
// clamp(activation(y + residual), min, max).

#ifndef WICK_SHIM_PRELUDE_LAYERS_H_
#define WICK_SHIM_PRELUDE_LAYERS_H_

#include "quantized_layers.h"
#include "wick_shim.h"

#ifdef __cplusplus
extern "C" {
#endif

// `weight` is [outputs, inputs].
AOTITorchError aoti_torch_cpu_wick_linear(AtenTensorHandle input, AtenTensorHandle weight,
                                          AtenTensorHandle* bias, AtenTensorHandle* residual,
                                          int64_t activation, double min, double max,
                                          AtenTensorHandle* out_tensor);
// It has no attributes.
wick_status_t wick_pack_linear(const wick_tensor_t* weight, const wick_tensor_t* bias,
                               const int64_t* attributes, wick_tensor_t** out_packed);

// `weight` is [outputs, the kernel's axes, inputs of a group], even if transposed.
AOTITorchError aoti_torch_cpu_wick_convolution(
    AtenTensorHandle input, AtenTensorHandle weight, AtenTensorHandle* bias, const int64_t* stride,
    int64_t stride_count, const int64_t* padding, int64_t padding_count, const int64_t* dilation,
    int64_t dilation_count, int32_t transposed, const int64_t* output_padding,
    int64_t output_padding_count, int64_t groups, AtenTensorHandle* residual, int64_t activation,
    double min, double max, AtenTensorHandle* out_tensor);
// `attributes` holds groups and transposed, then the strides, then the dilations.
wick_status_t wick_pack_convolution(const wick_tensor_t* weight, const wick_tensor_t* bias,
                                    const int64_t* attributes, wick_tensor_t** out_packed);

AOTITorchError aoti_torch_cpu_wick_max_pool(AtenTensorHandle input, const int64_t* kernel,
                                            int64_t kernel_count, const int64_t* stride,
                                            int64_t stride_count, const int64_t* padding,
                                            int64_t padding_count, const int64_t* dilation,
                                            int64_t dilation_count, int32_t ceil_mode,
                                            AtenTensorHandle* out_tensor);
// A `divisor` of 0 means the window's count.
AOTITorchError aoti_torch_cpu_wick_average_pool(AtenTensorHandle input, const int64_t* kernel,
                                                int64_t kernel_count, const int64_t* stride,
                                                int64_t stride_count, const int64_t* padding,
                                                int64_t padding_count, int32_t ceil_mode,
                                                int32_t count_padding, int64_t divisor,
                                                AtenTensorHandle* out_tensor);

// Takes [batch, heads, tokens, features], and gives [batch, tokens, heads, features].
AOTITorchError aoti_torch_cpu_wick_attention(AtenTensorHandle query, AtenTensorHandle key,
                                             AtenTensorHandle value, AtenTensorHandle* mask,
                                             int32_t causal, double scale,
                                             AtenTensorHandle* out_tensor);
// The same over a cache. It never reads what lies after the last key that `mask` shows.
AOTITorchError aoti_torch_cpu_wick_cached_attention(AtenTensorHandle query, AtenTensorHandle key,
                                                    AtenTensorHandle value, AtenTensorHandle mask,
                                                    double scale, AtenTensorHandle* out_tensor);

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_PRELUDE_LAYERS_H_
