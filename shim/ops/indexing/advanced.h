// Advanced indexing: the elements that tensor[indices] names.

#ifndef WICK_SHIM_OPS_INDEXING_ADVANCED_H_
#define WICK_SHIM_OPS_INDEXING_ADVANCED_H_

#include "backends/aten_lite/indexing/selection.h"

// Integer indices and masks, with NULL for a dimension that is taken whole.
typedef struct {
  const wick_tensor_t* at[WICK_MAX_RANK];
  int count;
} wick_indices_t;

// Empties `indices`, and checks that `count` of them fit.
wick_status_t wick_indices_make(const char* op, int64_t count, wick_indices_t* indices);

// The selection borrows from `tensor` and from `*out_steps`, which the caller releases even after
// a failure.
wick_status_t wick_select(const char* op, const wick_tensor_t* tensor,
                          const wick_indices_t* indices, wick_selection_t* out_selection,
                          wick_tensor_t** out_steps);

// self[indices].
wick_status_t wick_op_index(const char* op, const wick_tensor_t* self,
                            const wick_indices_t* indices, wick_tensor_t** out_tensor);

// out = self; out[indices] = values, or += with `accumulate`. `out` may be `self`.
wick_status_t wick_op_index_put(const wick_tensor_t* out, const wick_tensor_t* self,
                                const wick_indices_t* indices, const wick_tensor_t* values,
                                bool accumulate);

#endif  // WICK_SHIM_OPS_INDEXING_ADVANCED_H_
