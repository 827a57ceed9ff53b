#include "shim/core/order.h"

wick_order_t wick_order_of(const wick_tensor_t* tensor) {
  wick_order_t order = {{0}};
  int* dimensions = order.dimensions;
  for (int placed = tensor->rank - 1; placed >= 0; placed--) {
    int at = placed;
    dimensions[at] = placed;
    for (int next = placed + 1; next < tensor->rank; next++) {
      const int other = dimensions[next];
      const int64_t own_stride = tensor->strides[placed];
      const int64_t other_stride = tensor->strides[other];
      // A broadcast dimension says nothing about the order, and keeps its place.
      if (own_stride == 0 || other_stride == 0) continue;
      if (own_stride > other_stride) break;
      if (own_stride == other_stride && tensor->sizes[placed] >= tensor->sizes[other]) continue;
      dimensions[at] = other;
      dimensions[next] = placed;
      at = next;
    }
  }
  return order;
}

wick_tensor_t wick_view_in_order(const wick_tensor_t* base, const wick_order_t* order) {
  wick_tensor_t view = *base;
  for (int d = 0; d < base->rank; d++) {
    view.sizes[d] = base->sizes[order->dimensions[d]];
    view.strides[d] = base->strides[order->dimensions[d]];
  }
  return view;
}

wick_status_t wick_tensor_empty_in_order(const wick_tensor_t* like, wick_dtype_t dtype,
                                         const wick_order_t* order, wick_tensor_t** out_tensor) {
  const wick_order_t chosen = order ? *order : wick_order_of(like);
  int64_t strides[WICK_MAX_RANK];
  int64_t stride = 1;
  for (int d = like->rank - 1; d >= 0; d--) {
    const int dimension = chosen.dimensions[d];
    strides[dimension] = stride;
    if (like->sizes[dimension]) stride *= like->sizes[dimension];
  }
  return wick_tensor_empty(dtype, like->sizes, strides, like->rank, out_tensor);
}
