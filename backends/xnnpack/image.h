// What convolution and pooling share.

#ifndef WICK_BACKENDS_XNNPACK_IMAGE_H_
#define WICK_BACKENDS_XNNPACK_IMAGE_H_

#include <string.h>

#include "backends/xnnpack/microkernels.h"
#include "shim/core/copy.h"

enum { WIDTH_AXIS = WICK_AXES - 1, CHANNEL_DIMENSION = WICK_AXES + 1 };

static inline size_t window_rows(const wick_window_t* window) {
  return (size_t)(window->kernel[0] * window->kernel[1]);
}

static inline size_t window_taps(const wick_window_t* window) {
  return window_rows(window) * (size_t)window->kernel[WIDTH_AXIS];
}

// Fills `rows` with the start of each input row under the window of the output row at `pixel`,
// or NULL for one in the padding.
static inline void find_rows(const wick_tensor_t* input, const wick_window_t* window,
                             const int64_t* pixel, const float** rows) {
  const float* data = wick_tensor_data(input);
  const int64_t* sizes = input->sizes;
  for (int64_t i = 0; i < window->kernel[0]; i++) {
    const int64_t z = wick_window_source(window, 0, pixel[1], i, sizes[1]);
    for (int64_t j = 0; j < window->kernel[1]; j++) {
      const int64_t y = wick_window_source(window, 1, pixel[2], j, sizes[2]);
      const int64_t row = (pixel[0] * sizes[1] + z) * sizes[2] + y;
      *rows++ = z < 0 || y < 0 ? NULL : data + row * sizes[3] * sizes[CHANNEL_DIMENSION];
    }
  }
}

// Stands in for the padding. It is NULL if memory has run out.
static inline float* allocate_zeros(size_t count) {
  float* zeros = wick_block_allocate(count, sizeof(float));
  if (zeros) memset(zeros, 0, count * sizeof(float));
  return zeros;
}

// For microkernels that read past the end of their input, where a caller's buffer may just end.
static inline wick_status_t with_slack(const wick_tensor_t* tensor, wick_tensor_t** out_tensor) {
  return tensor->storage->owns_data ? wick_tensor_alias(tensor, out_tensor)
                                    : wick_tensor_clone(tensor, out_tensor);
}

#endif  // WICK_BACKENDS_XNNPACK_IMAGE_H_
