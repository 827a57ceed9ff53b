// What the operators that give values and their indices share.

#ifndef WICK_SHIM_OPS_SORTING_PICKING_H_
#define WICK_SHIM_OPS_SORTING_PICKING_H_

#include "backends/aten_lite/sorting/picks.h"

// That the elements have an order.
wick_status_t wick_check_ordered(const char* op, const wick_tensor_t* tensor);

// The results have `*length` elements along `dim`, which is no more than `self` has. With NULL
// they have as many.
wick_status_t wick_op_pick(const char* op, const wick_tensor_t* self, int64_t dim,
                           const int64_t* length, wick_pick_t pick, wick_tensor_t** out_values,
                           wick_tensor_t** out_indices);

// One element of each lane.
wick_status_t wick_op_pick_one(const char* op, const wick_tensor_t* self, int64_t dim, bool keepdim,
                               wick_pick_t pick, wick_tensor_t** out_values,
                               wick_tensor_t** out_indices);

#endif  // WICK_SHIM_OPS_SORTING_PICKING_H_
