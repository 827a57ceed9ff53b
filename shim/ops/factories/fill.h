#ifndef WICK_SHIM_OPS_FACTORIES_FILL_H_
#define WICK_SHIM_OPS_FACTORIES_FILL_H_

#include "shim/core/tensor.h"

// The shim passes every Scalar as a double. One that is whole, and within int64, is taken to have
// been an integer.
bool wick_is_whole(double value);

// That a Scalar converts to `dtype` without overflow.
wick_status_t wick_check_fits(const char* op, double value, wick_dtype_t dtype);
// Tensor.fill_, which makes that check.
wick_status_t wick_op_fill(const char* op, const wick_tensor_t* tensor, double value);

// Row-major zeros.
wick_status_t wick_make_zeros(wick_dtype_t dtype, const int64_t* sizes, int rank,
                              wick_tensor_t** out_tensor);

#endif  // WICK_SHIM_OPS_FACTORIES_FILL_H_
