// Wick's integer layers, and the ways in which weights are stored narrow. It is an ABI, with the
// conventions of layers.h.
//
// An integer layer takes and gives float32. Its `weight` comes from the matching pack function,
// which takes the scales in place of a bias and has no attributes.

#ifndef WICK_SHIM_PRELUDE_QUANTIZED_LAYERS_H_
#define WICK_SHIM_PRELUDE_QUANTIZED_LAYERS_H_

#include "program.h"
#include "wick_shim.h"

#ifdef __cplusplus
extern "C" {
#endif

// `weight` is int8 [outputs, a kernel's axes if any, inputs], and `scales` is float32 [outputs].
wick_status_t wick_pack_int8(const wick_tensor_t* weight, const wick_tensor_t* scales,
                             const int64_t* attributes, wick_tensor_t** out_packed);

// An input x counts as step * clamp(round(x * (1 / step)), low, high). The bounds take in 0, and
// are from 1 to 510 apart. With a `step` of 0, each row or image gets as many steps across its own
// range instead.
AOTITorchError aoti_torch_cpu_wick_int8_linear(AtenTensorHandle input, AtenTensorHandle weight,
                                               AtenTensorHandle* bias, double step, int64_t low,
                                               int64_t high, AtenTensorHandle* residual,
                                               int64_t activation, double min, double max,
                                               AtenTensorHandle* out_tensor);
AOTITorchError aoti_torch_cpu_wick_int8_convolution(
    AtenTensorHandle input, AtenTensorHandle weight, AtenTensorHandle* bias, const int64_t* stride,
    int64_t stride_count, const int64_t* padding, int64_t padding_count, const int64_t* dilation,
    int64_t dilation_count, double step, int64_t low, int64_t high, AtenTensorHandle* residual,
    int64_t activation, double min, double max, AtenTensorHandle* out_tensor);

// As wick_pack_int8, with a limit on the weights. Deal each run of 16 inputs into two hands, a pair
// at a time: neither a hand's positive weights nor its negative ones may add up to more than 258.
// It is not checked, and past it the answers are wrong.
wick_status_t wick_pack_int8_blocks(const wick_tensor_t* weight, const wick_tensor_t* scales,
                                    const int64_t* attributes, wick_tensor_t** out_packed);

// Each block of 128 inputs, of one row or one pixel, gets 127 steps across its own range.
AOTITorchError aoti_torch_cpu_wick_int8_block_linear(AtenTensorHandle input,
                                                     AtenTensorHandle weight,
                                                     AtenTensorHandle* bias,
                                                     AtenTensorHandle* residual, int64_t activation,
                                                     double min, double max,
                                                     AtenTensorHandle* out_tensor);
AOTITorchError aoti_torch_cpu_wick_int8_block_convolution(
    AtenTensorHandle input, AtenTensorHandle weight, AtenTensorHandle* bias, const int64_t* stride,
    int64_t stride_count, const int64_t* padding, int64_t padding_count, const int64_t* dilation,
    int64_t dilation_count, AtenTensorHandle* residual, int64_t activation, double min, double max,
    AtenTensorHandle* out_tensor);

// `weight` is uint8 [outputs, inputs / 2]. A byte holds two values plus 8, the earlier in its low
// half. `scales` is bfloat16 [outputs, inputs / 32].
wick_status_t wick_pack_int4(const wick_tensor_t* weight, const wick_tensor_t* scales,
                             const int64_t* attributes, wick_tensor_t** out_packed);

// Each 32 inputs are rounded to 127 steps either side of 0, which reach their largest magnitude.
AOTITorchError aoti_torch_cpu_wick_int4_linear(AtenTensorHandle input, AtenTensorHandle weight,
                                               AtenTensorHandle* bias, AtenTensorHandle* residual,
                                               int64_t activation, double min, double max,
                                               AtenTensorHandle* out_tensor);

// These two widen a weight to float32 and hand it on to `pack`. With NULL, that is the result.

// `weight` is float16.
wick_status_t wick_widen_float16(wick_pack_t* pack, const wick_tensor_t* weight,
                                 const wick_tensor_t* bias, const int64_t* attributes,
                                 wick_tensor_t** out_packed);
// `weight` is int8, or uint8 with two values in a byte as for wick_pack_int4. Each output's values
// fall into equal groups, and q stands for (q - zero) * scale. `table` is float32, with a row for
// each output: its bias, then each group's scale and zero.
wick_status_t wick_widen_integers(wick_pack_t* pack, const wick_tensor_t* weight,
                                  const wick_tensor_t* table, const int64_t* attributes,
                                  wick_tensor_t** out_packed);

#ifdef __cplusplus
}

// One of those, as a pack function.
template <auto widen, wick_pack_t* pack = nullptr>
static wick_status_t wick_widened(const wick_tensor_t* weight, const wick_tensor_t* second,
                                  const int64_t* attributes, wick_tensor_t** out_packed) {
  return widen(pack, weight, second, attributes, out_packed);
}
#endif

#endif  // WICK_SHIM_PRELUDE_QUANTIZED_LAYERS_H_
