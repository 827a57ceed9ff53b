// The portable backend: plain C with ATen's semantics.
//
// Its matmul and convolution also take the other dtypes that wick_lite_compute_dtype() returns,
// and its attention takes float64.

#ifndef WICK_BACKENDS_ATEN_LITE_ATEN_LITE_H_
#define WICK_BACKENDS_ATEN_LITE_ATEN_LITE_H_

#include "backends/layers.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WICK_DECLARE_LITE(name, parameters, arguments) wick_status_t wick_lite_##name parameters;
WICK_LAYERS(WICK_DECLARE_LITE)

// The dtype that sums of `dtype` are kept in: float32, float64, int64 or complex128.
wick_dtype_t wick_lite_compute_dtype(wick_dtype_t dtype);

// Copies between any two dtypes as Tensor.copy_ does. The sizes are equal.
void wick_lite_convert(const wick_tensor_t* target, const wick_tensor_t* source);

// out = alpha * out + beta * addend, in a compute dtype. With beta at 0 the addend is not read.
void wick_lite_blend(const wick_tensor_t* out, double alpha, const wick_tensor_t* addend,
                     double beta);

// Applies an epilogue to a layer's row-major results.
void wick_lite_finish(const wick_epilogue_t* epilogue, const wick_tensor_t* out);

// A convolution in a compute dtype, laid out as for the float32 layer. `bias` may be NULL.
void wick_lite_convolve(const wick_tensor_t* input, const void* weight, const void* bias,
                        const wick_window_t* window, const wick_tensor_t* out);

#ifdef __cplusplus
}
#endif

#endif  // WICK_BACKENDS_ATEN_LITE_ATEN_LITE_H_
