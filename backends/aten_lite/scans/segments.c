#include "backends/aten_lite/scans/segments.h"

#include <math.h>

#include "backends/aten_lite/element.h"
#include "backends/aten_lite/lanes.h"

static double identity(wick_reduction_t reduction) {
  if (reduction == WICK_REDUCE_MAX) return -INFINITY;
  if (reduction == WICK_REDUCE_MIN) return INFINITY;
  return reduction == WICK_REDUCE_PRODUCT ? 1.0 : 0.0;
}

static void store(wick_dtype_t dtype, void* address, double value) {
  wick_element_store(dtype, address, wick_real_element(value));
}

void wick_lite_reduce_segments(const wick_tensor_t* out, const wick_tensor_t* in, int dimension,
                               const int64_t* offsets, wick_reduction_t reduction,
                               const double* initial) {
  const wick_dtype_t dtype = out->dtype;
  const size_t bytes = wick_dtype_bytes(dtype);
  const wick_lanes_t lanes = wick_lanes(out, dimension);
  const size_t in_length = wick_lanes(in, dimension).length;
  const char* in_data = wick_tensor_data(in);
  char* total = wick_tensor_data(out);
  for (size_t segment = 0; segment < lanes.outer * lanes.length; segment++) {
    const size_t block = segment / lanes.length;
    const size_t first = (size_t)offsets[segment + block];
    const size_t end = (size_t)offsets[segment + block + 1];
    for (size_t j = 0; j < lanes.inner; j++, total += bytes) {
      store(dtype, total, initial ? *initial : identity(reduction));
      for (size_t i = first; i < end; i++) {
        const size_t at = (block * in_length + i) * lanes.inner + j;
        wick_lite_fold(reduction, dtype, total, in_data + at * bytes);
      }
      // The mean of nothing is 0 / 0, unless there is an initial value.
      if (reduction == WICK_REDUCE_MEAN && (first < end || (first == end && !initial))) {
        store(dtype, total, wick_element_load(dtype, total).real / (double)(end - first));
      }
    }
  }
}
