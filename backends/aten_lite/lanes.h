// A row-major tensor seen as [outer, length, inner]. A lane is the `length` elements along one
// dimension, which lie `inner` elements apart.

#ifndef WICK_BACKENDS_ATEN_LITE_LANES_H_
#define WICK_BACKENDS_ATEN_LITE_LANES_H_

#include "shim/core/tensor.h"

typedef struct {
  size_t outer;
  size_t length;
  size_t inner;
} wick_lanes_t;

// A 0-d tensor is one lane of one element. An empty tensor has no lanes, whatever its other sizes.
static inline wick_lanes_t wick_lanes(const wick_tensor_t* dense, int dimension) {
  if (wick_tensor_numel(dense) == 0) return (wick_lanes_t){0, 0, 0};
  wick_lanes_t lanes = {1, 1, 1};
  for (int d = 0; d < dense->rank; d++) {
    size_t* part = d < dimension ? &lanes.outer : d == dimension ? &lanes.length : &lanes.inner;
    *part *= (size_t)dense->sizes[d];
  }
  return lanes;
}

static inline size_t wick_lane_count(wick_lanes_t lanes) { return lanes.outer * lanes.inner; }

// Where a lane begins, in elements.
static inline size_t wick_lane_start(wick_lanes_t lanes, size_t lane) {
  return lane / lanes.inner * lanes.length * lanes.inner + lane % lanes.inner;
}

// The size of a dimension that wick_check_dimension() has passed.
static inline int64_t wick_size_along(const wick_tensor_t* tensor, int dimension) {
  return tensor->rank ? tensor->sizes[dimension] : 1;
}

#endif  // WICK_BACKENDS_ATEN_LITE_LANES_H_
