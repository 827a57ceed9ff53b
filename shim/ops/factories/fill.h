#ifndef WICK_SHIM_OPS_FACTORIES_FILL_H_
#define WICK_SHIM_OPS_FACTORIES_FILL_H_

#include "shim/core/tensor.h"

// That a Scalar converts to `dtype` without overflow.
wick_status_t wick_check_fits(const char* op, double value, wick_dtype_t dtype);
// Tensor.fill_, which makes that check.
wick_status_t wick_op_fill(const char* op, const wick_tensor_t* tensor, double value);

#endif  // WICK_SHIM_OPS_FACTORIES_FILL_H_
