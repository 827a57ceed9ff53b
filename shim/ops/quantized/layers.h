// The checks and output shapes of what shim/prelude/quantized_layers.h describes.

#ifndef WICK_SHIM_OPS_QUANTIZED_LAYERS_H_
#define WICK_SHIM_OPS_QUANTIZED_LAYERS_H_

#include "backends/quantized_layers.h"
#include "shim/ops/ops.h"

#ifdef __cplusplus
extern "C" {
#endif

wick_status_t wick_op_pack_int8(const wick_tensor_t* weight, const wick_tensor_t* scales,
                                wick_tensor_t** out_packed);
wick_status_t wick_op_int8_linear(const wick_tensor_t* input, wick_grid_t grid,
                                  const wick_tensor_t* packed, const wick_tensor_t* bias,
                                  const wick_epilogue_t* epilogue, wick_tensor_t** out_result);
wick_status_t wick_op_int8_convolution(const wick_tensor_t* input, wick_grid_t grid,
                                       const wick_tensor_t* packed, const wick_tensor_t* bias,
                                       const wick_window_options_t* options,
                                       const wick_epilogue_t* epilogue, wick_tensor_t** out_result);

wick_status_t wick_op_pack_int8_blocks(const wick_tensor_t* weight, const wick_tensor_t* scales,
                                       wick_tensor_t** out_packed);
wick_status_t wick_op_int8_block_linear(const wick_tensor_t* input, const wick_tensor_t* packed,
                                        const wick_tensor_t* bias, const wick_epilogue_t* epilogue,
                                        wick_tensor_t** out_result);
wick_status_t wick_op_int8_block_convolution(const wick_tensor_t* input,
                                             const wick_tensor_t* packed, const wick_tensor_t* bias,
                                             const wick_window_options_t* options,
                                             const wick_epilogue_t* epilogue,
                                             wick_tensor_t** out_result);

wick_status_t wick_op_pack_int4(const wick_tensor_t* weight, const wick_tensor_t* scales,
                                wick_tensor_t** out_packed);
wick_status_t wick_op_int4_linear(const wick_tensor_t* input, const wick_tensor_t* packed,
                                  const wick_tensor_t* bias, const wick_epilogue_t* epilogue,
                                  wick_tensor_t** out_result);

wick_status_t wick_op_widen_float16(const wick_tensor_t* weight, wick_tensor_t** out_weight);
// The caller releases what it is given, even on failure.
wick_status_t wick_op_widen_integers(const wick_tensor_t* weight, const wick_tensor_t* table,
                                     wick_tensor_t** out_weight, wick_tensor_t** out_bias);

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_OPS_QUANTIZED_LAYERS_H_
