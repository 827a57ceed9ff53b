#ifndef WICK_BACKENDS_ATEN_LITE_TAPS_H_
#define WICK_BACKENDS_ATEN_LITE_TAPS_H_

#include "backends/layers.h"

static inline int64_t tap_count(const wick_window_t* window) {
  return window->kernel[0] * window->kernel[1] * window->kernel[2];
}

// The index in a row-major image of the first channel that `tap` of the output `pixel` reads, or
// -1 in the padding.
static inline int64_t tap_source(const wick_tensor_t* input, const wick_window_t* window,
                                 const int64_t* pixel, int64_t tap) {
  const int64_t* kernel = window->kernel;
  const int64_t taps[] = {tap / kernel[2] / kernel[1], tap / kernel[2] % kernel[1],
                          tap % kernel[2]};
  int64_t index = pixel[0];
  for (int axis = 0; axis < WICK_AXES; axis++) {
    const int64_t size = input->sizes[axis + 1];
    const int64_t source = wick_window_source(window, axis, pixel[axis + 1], taps[axis], size);
    if (source < 0) return -1;
    index = index * size + source;
  }
  return index * input->sizes[WICK_AXES + 1];
}

#endif  // WICK_BACKENDS_ATEN_LITE_TAPS_H_
