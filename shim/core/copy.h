// Moving elements without converting them.

#ifndef WICK_SHIM_CORE_COPY_H_
#define WICK_SHIM_CORE_COPY_H_

#include "shim/core/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

// The two have the same dtype and sizes, and are either the same view or do not overlap.
void wick_tensor_copy(const wick_tensor_t* target, const wick_tensor_t* source);
void wick_tensor_zero(const wick_tensor_t* target);

// A row-major copy.
wick_status_t wick_tensor_clone(const wick_tensor_t* source, wick_tensor_t** out_clone);
// An alias if `source` is row-major, and otherwise a copy that is.
wick_status_t wick_tensor_contiguous(const wick_tensor_t* source, wick_tensor_t** out_contiguous);

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_CORE_COPY_H_
