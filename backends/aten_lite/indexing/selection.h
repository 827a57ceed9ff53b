// Reading and writing the elements that indices name. Every kind of index is first turned into
// checked steps, so the kernels that move elements cannot fail half way.

#ifndef WICK_BACKENDS_ATEN_LITE_INDEXING_SELECTION_H_
#define WICK_BACKENDS_ATEN_LITE_INDEXING_SELECTION_H_

#include "backends/aten_lite/indexing/reduction.h"

// Two views with the selection's sizes. Each selected element lies `steps` elements past its
// counterpart in `base`, which has a stride of 0 wherever an index does the moving.
typedef struct {
  wick_tensor_t base;
  wick_tensor_t steps;  // int64.
} wick_selection_t;

// The indexed dimension, and whether a negative index counts from its end.
typedef struct {
  int64_t size;
  int64_t stride;
  bool wraps;
} wick_indexed_t;

// steps += index * stride, for an int32 or int64 `index` with the sizes of `steps`. Returns false
// at the first index that is out of range.
bool wick_lite_add_steps(const wick_tensor_t* steps, const wick_tensor_t* index,
                         wick_indexed_t dimension, int64_t* out_bad_index);

// In these, `out` and `source` have the selection's sizes and dtype, and lie apart from it.
// Elements that are selected twice are written in row-major order.
void wick_lite_gather(const wick_tensor_t* out, const wick_selection_t* selection);
void wick_lite_scatter(const wick_selection_t* selection, const wick_tensor_t* source);
void wick_lite_scatter_fold(const wick_selection_t* selection, const wick_tensor_t* source,
                            wick_reduction_t reduction);

// Returns how many elements are not zero, and notes the row-major positions of the first `room`.
int64_t wick_lite_find_nonzero(const wick_tensor_t* in, int64_t* positions, int64_t room);

// Turns a row-major position among `rank` sizes into an index for each.
static inline void wick_unravel(int64_t position, const int64_t* sizes, int rank,
                                int64_t* indices) {
  for (int d = rank; d > 0; d--) {
    indices[d - 1] = position % sizes[d - 1];
    position /= sizes[d - 1];
  }
}

#endif  // WICK_BACKENDS_ATEN_LITE_INDEXING_SELECTION_H_
