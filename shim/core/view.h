// Views by value. They borrow their base's storage, so they cannot fail and need no release.

#ifndef WICK_SHIM_CORE_VIEW_H_
#define WICK_SHIM_CORE_VIEW_H_

#include "shim/core/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

// Takes dimension `from` out and puts it back at `to`.
wick_tensor_t wick_view_move(const wick_tensor_t* base, int from, int to);
// The base's rank must be below WICK_MAX_RANK.
wick_tensor_t wick_view_unsqueeze(const wick_tensor_t* base, int dimension);
wick_tensor_t wick_view_select(const wick_tensor_t* base, int dimension, int64_t index);
// Other sizes, with the same product, for a contiguous base.
wick_tensor_t wick_view_reshape(const wick_tensor_t* base, const int64_t* sizes, int rank);

// Broadcasts `base` to `sizes`. Returns false if PyTorch's rules do not allow it.
bool wick_view_expand(const wick_tensor_t* base, const int64_t* sizes, int rank,
                      wick_tensor_t* out_view);

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_CORE_VIEW_H_
