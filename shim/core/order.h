// The order in which a tensor's dimensions lie in memory, as PyTorch judges it.

#ifndef WICK_SHIM_CORE_ORDER_H_
#define WICK_SHIM_CORE_ORDER_H_

#include "shim/core/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  int dimensions[WICK_MAX_RANK];  // Outermost first.
} wick_order_t;

wick_order_t wick_order_of(const wick_tensor_t* tensor);

// A view whose row-major order is `order`.
wick_tensor_t wick_view_in_order(const wick_tensor_t* base, const wick_order_t* order);

// A dense tensor of `like`'s sizes, laid out in `order`, or with NULL as `like` is.
wick_status_t wick_tensor_empty_in_order(const wick_tensor_t* like, wick_dtype_t dtype,
                                         const wick_order_t* order, wick_tensor_t** out_tensor);

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_CORE_ORDER_H_
