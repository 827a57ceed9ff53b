// Binary search.

#ifndef WICK_BACKENDS_ATEN_LITE_SORTING_SEARCH_H_
#define WICK_BACKENDS_ATEN_LITE_SORTING_SEARCH_H_

#include "shim/core/tensor.h"

// Writes to `out`, which is int64, where each of `values` belongs in its row of `sequence`. A
// sequence of one row serves all values. `sorter` is NULL, or holds each row's order, in range.
// All are row-major, and the values have the sequence's dtype.
void wick_lite_search(const wick_tensor_t* out, const wick_tensor_t* sequence,
                      const int64_t* sorter, const wick_tensor_t* values, bool right);

#endif  // WICK_BACKENDS_ATEN_LITE_SORTING_SEARCH_H_
