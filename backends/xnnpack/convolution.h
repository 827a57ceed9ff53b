// The ways to compute a convolution that is not depthwise. All read one packed form: for each
// group, a matrix whose rows go by tap and then by input channel.

#ifndef WICK_BACKENDS_XNNPACK_CONVOLUTION_H_
#define WICK_BACKENDS_XNNPACK_CONVOLUTION_H_

#include "backends/xnnpack/gemm.h"

// One group's part. Pointers are at the group's first channel.
typedef struct {
  const wick_window_t* window;
  const float* input;
  const int64_t* input_sizes;
  const int64_t* out_sizes;
  size_t channels;    // The group's inputs.
  product_t product;  // Of the input's patches and the weights.
} convolution_t;

wick_status_t ISA(convolve_patches)(const convolution_t* layer);
void ISA(convolve_transposed)(const convolution_t* layer);

bool ISA(winograd_pays)(const convolution_t* layer);
// It would spread NaN and infinity to their neighbours. If it meets either it clears `*out_finite`,
// and the output has to be made another way.
wick_status_t ISA(convolve_winograd)(const convolution_t* layer, bool* out_finite);

#endif  // WICK_BACKENDS_XNNPACK_CONVOLUTION_H_
