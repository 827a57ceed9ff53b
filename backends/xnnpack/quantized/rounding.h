// The input of an int8 layer, rounded and padded.

#ifndef WICK_BACKENDS_XNNPACK_QUANTIZED_ROUNDING_H_
#define WICK_BACKENDS_XNNPACK_QUANTIZED_ROUNDING_H_

#include "backends/xnnpack/quantized/lanes.h"

// Row-major [batch, depth, height, width, channels], in steps from 0.
//
// With a dilation, a row holds its pixels in order of their remainder by it, so that the taps of a
// window are always next to each other.
typedef struct {
  int16_t* values;  // A block, which the caller releases.
  float* steps;     // For each image, in that block. It is NaN if the image has no answer.
  size_t sizes[WICK_AXES];
  size_t channels;
  size_t dilation;
} rounded_t;

// Where the pixel at `x` starts in its row.
static inline size_t rounded_column(const rounded_t* rounded, size_t x) {
  const size_t dilation = rounded->dilation;
  if (dilation > 1) x = x % dilation * (rounded->sizes[2] / dilation) + x / dilation;
  return x * rounded->channels;
}

// Where a row starts among the values.
static inline size_t rounded_row(const rounded_t* rounded, size_t image, size_t z, size_t y) {
  const size_t* sizes = rounded->sizes;
  return ((image * sizes[0] + z) * sizes[1] + y) * sizes[2] * rounded->channels;
}

// Pads `input` as `window` asks, and its height and width by `extra` more at their far ends.
wick_status_t ISA(round_input)(const wick_tensor_t* input, wick_grid_t grid,
                               const wick_window_t* window, size_t extra, rounded_t* out_rounded);

#endif  // WICK_BACKENDS_XNNPACK_QUANTIZED_ROUNDING_H_
