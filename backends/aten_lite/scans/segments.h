// Reductions over runs of elements along a dimension.

#ifndef WICK_BACKENDS_ATEN_LITE_SCANS_SEGMENTS_H_
#define WICK_BACKENDS_ATEN_LITE_SCANS_SEGMENTS_H_

#include "backends/aten_lite/indexing/reduction.h"

// `out` and `in` are row-major, of one floating dtype. For each position in the dimensions before
// `dimension`, `offsets` has one value more than `out` has segments, none past the end of `in`.
// `initial` may be NULL.
void wick_lite_reduce_segments(const wick_tensor_t* out, const wick_tensor_t* in, int dimension,
                               const int64_t* offsets, wick_reduction_t reduction,
                               const double* initial);

#endif  // WICK_BACKENDS_ATEN_LITE_SCANS_SEGMENTS_H_
