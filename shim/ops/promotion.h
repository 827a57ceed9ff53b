// PyTorch's rules for the dtype of a result.

#ifndef WICK_SHIM_OPS_PROMOTION_H_
#define WICK_SHIM_OPS_PROMOTION_H_

#include "shim/core/tensor.h"

// The dtype of a complex number's parts. Any other dtype stays as it is.
wick_dtype_t wick_real_dtype(wick_dtype_t dtype);
// The narrowest complex dtype whose parts hold a floating `dtype`.
wick_dtype_t wick_complex_dtype(wick_dtype_t dtype);

// torch.promote_types.
wick_status_t wick_promote(const char* op, wick_dtype_t a, wick_dtype_t b, wick_dtype_t* out_dtype);
// The dtype for `strong` and an operand that counts only if it is of a higher kind: a number beside
// a tensor, or a 0-d tensor beside one with dimensions.
wick_status_t wick_promote_weak(const char* op, wick_dtype_t strong, wick_dtype_t weak,
                                wick_dtype_t* out_dtype);
// torch.result_type.
wick_status_t wick_result_dtype(const char* op, const wick_tensor_t* a, const wick_tensor_t* b,
                                wick_dtype_t* out_dtype);

#endif  // WICK_SHIM_OPS_PROMOTION_H_
