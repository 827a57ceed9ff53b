#include "shim/prelude/quantized_layers.h"

#include "shim/ops/quantized/layers.h"

static const wick_tensor_t* optional(const AtenTensorHandle* tensor) {
  return tensor ? *tensor : NULL;
}

static wick_epilogue_t epilogue_of(const AtenTensorHandle* residual, int64_t activation, double min,
                                   double max) {
  return (wick_epilogue_t){.residual = optional(residual),
                           .activation = (wick_activation_t)activation,
                           .min = (float)min,
                           .max = (float)max};
}

wick_status_t wick_pack_int8(const wick_tensor_t* weight, const wick_tensor_t* scales,
                             const int64_t* attributes, wick_tensor_t** out_packed) {
  (void)attributes;
  return wick_op_pack_int8(weight, scales, out_packed);
}

AOTITorchError aoti_torch_cpu_wick_int8_linear(AtenTensorHandle input, AtenTensorHandle weight,
                                               AtenTensorHandle* bias, double step, int64_t low,
                                               int64_t high, AtenTensorHandle* residual,
                                               int64_t activation, double min, double max,
                                               AtenTensorHandle* out_tensor) {
  const wick_grid_t grid = {(float)step, (float)low, (float)high};
  const wick_epilogue_t epilogue = epilogue_of(residual, activation, min, max);
  return wick_op_int8_linear(input, grid, weight, optional(bias), &epilogue, out_tensor);
}

AOTITorchError aoti_torch_cpu_wick_int8_convolution(
    AtenTensorHandle input, AtenTensorHandle weight, AtenTensorHandle* bias, const int64_t* stride,
    int64_t stride_count, const int64_t* padding, int64_t padding_count, const int64_t* dilation,
    int64_t dilation_count, double step, int64_t low, int64_t high, AtenTensorHandle* residual,
    int64_t activation, double min, double max, AtenTensorHandle* out_tensor) {
  const wick_window_options_t options = {.stride = {stride, stride_count},
                                         .padding = {padding, padding_count},
                                         .dilation = {dilation, dilation_count},
                                         .groups = 1};
  const wick_grid_t grid = {(float)step, (float)low, (float)high};
  const wick_epilogue_t epilogue = epilogue_of(residual, activation, min, max);
  return wick_op_int8_convolution(input, grid, weight, optional(bias), &options, &epilogue,
                                  out_tensor);
}

wick_status_t wick_pack_int8_blocks(const wick_tensor_t* weight, const wick_tensor_t* scales,
                                    const int64_t* attributes, wick_tensor_t** out_packed) {
  (void)attributes;
  return wick_op_pack_int8_blocks(weight, scales, out_packed);
}

AOTITorchError aoti_torch_cpu_wick_int8_block_linear(AtenTensorHandle input,
                                                     AtenTensorHandle weight,
                                                     AtenTensorHandle* bias,
                                                     AtenTensorHandle* residual, int64_t activation,
                                                     double min, double max,
                                                     AtenTensorHandle* out_tensor) {
  const wick_epilogue_t epilogue = epilogue_of(residual, activation, min, max);
  return wick_op_int8_block_linear(input, weight, optional(bias), &epilogue, out_tensor);
}

AOTITorchError aoti_torch_cpu_wick_int8_block_convolution(
    AtenTensorHandle input, AtenTensorHandle weight, AtenTensorHandle* bias, const int64_t* stride,
    int64_t stride_count, const int64_t* padding, int64_t padding_count, const int64_t* dilation,
    int64_t dilation_count, AtenTensorHandle* residual, int64_t activation, double min, double max,
    AtenTensorHandle* out_tensor) {
  const wick_window_options_t options = {.stride = {stride, stride_count},
                                         .padding = {padding, padding_count},
                                         .dilation = {dilation, dilation_count},
                                         .groups = 1};
  const wick_epilogue_t epilogue = epilogue_of(residual, activation, min, max);
  return wick_op_int8_block_convolution(input, weight, optional(bias), &options, &epilogue,
                                        out_tensor);
}

wick_status_t wick_pack_int4(const wick_tensor_t* weight, const wick_tensor_t* scales,
                             const int64_t* attributes, wick_tensor_t** out_packed) {
  (void)attributes;
  return wick_op_pack_int4(weight, scales, out_packed);
}

AOTITorchError aoti_torch_cpu_wick_int4_linear(AtenTensorHandle input, AtenTensorHandle weight,
                                               AtenTensorHandle* bias, AtenTensorHandle* residual,
                                               int64_t activation, double min, double max,
                                               AtenTensorHandle* out_tensor) {
  const wick_epilogue_t epilogue = epilogue_of(residual, activation, min, max);
  return wick_op_int4_linear(input, weight, optional(bias), &epilogue, out_tensor);
}

wick_status_t wick_widen_float16(wick_pack_t* pack, const wick_tensor_t* weight,
                                 const wick_tensor_t* bias, const int64_t* attributes,
                                 wick_tensor_t** out_packed) {
  *out_packed = NULL;
  WICK_SCOPED wick_tensor_t* wide = NULL;
  WICK_TRY(wick_op_widen_float16(weight, &wide));
  return pack ? pack(wide, bias, attributes, out_packed) : wick_tensor_alias(wide, out_packed);
}

wick_status_t wick_widen_integers(wick_pack_t* pack, const wick_tensor_t* weight,
                                  const wick_tensor_t* table, const int64_t* attributes,
                                  wick_tensor_t** out_packed) {
  *out_packed = NULL;
  WICK_SCOPED wick_tensor_t* wide = NULL;
  WICK_SCOPED wick_tensor_t* bias = NULL;
  WICK_TRY(wick_op_widen_integers(weight, table, &wide, &bias));
  return pack ? pack(wide, bias, attributes, out_packed) : wick_tensor_alias(wide, out_packed);
}
