// Checks that several operators share. `op` and `what` go into the message.

#ifndef WICK_SHIM_OPS_CHECKS_H_
#define WICK_SHIM_OPS_CHECKS_H_

#include "shim/ops/ops.h"

// That `tensor` is there, is strided, has `dtype`, and has `rank` unless that is negative.
wick_status_t wick_check_operand(const char* op, const char* what, const wick_tensor_t* tensor,
                                 wick_dtype_t dtype, int rank);

// Counts a negative `dimension` from the end. As in PyTorch, a 0-d tensor takes 0 and -1.
wick_status_t wick_check_dimension(const char* op, int64_t dimension, int rank, int* out_dimension);

// The same for a list of at most `rank` dimensions, none of which may come twice.
wick_status_t wick_check_distinct_dimensions(const char* op, wick_ints_t dimensions, int rank,
                                             int* out_dimensions);

// That a factory's optional layout and device are strided and the CPU.
wick_status_t wick_check_placement(const char* op, const int32_t* layout, const int32_t* device);

// Widens the rank and sizes in `shape`, which starts as all zeros, so that `sizes` broadcast to
// them.
wick_status_t wick_check_broadcast(const char* op, const int64_t* sizes, int rank,
                                   wick_tensor_t* shape);

// That `tensor` is float16, bfloat16, float32 or float64.
wick_status_t wick_check_floating(const char* op, const wick_tensor_t* tensor);

// That no element of a strided `tensor` would be written twice.
wick_status_t wick_check_writable(const char* op, const char* what, const wick_tensor_t* tensor);

// That `bias` is NULL or holds `count` values of `dtype`.
wick_status_t wick_check_bias(const char* op, const wick_tensor_t* bias, wick_dtype_t dtype,
                              int64_t count);

// Checks a float32 layer's weight and bias, and gives row-major versions of them.
wick_status_t wick_dense_parameters(const char* op, const wick_tensor_t* weight,
                                    const wick_tensor_t* bias, wick_tensor_t** out_weight,
                                    wick_tensor_t** out_bias);

// Checks `epilogue` against the result that it follows, and gives its residual row-major.
wick_status_t wick_dense_residual(const char* op, const wick_epilogue_t* epilogue,
                                  const wick_tensor_t* result, wick_tensor_t** out_residual);

#endif  // WICK_SHIM_OPS_CHECKS_H_
