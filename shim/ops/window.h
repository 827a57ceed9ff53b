// The geometry that convolution and pooling share. Images here are [batch, ..., channels].

#ifndef WICK_SHIM_OPS_WINDOW_H_
#define WICK_SHIM_OPS_WINDOW_H_

#include "shim/ops/ops.h"

// Sizes and attributes stop here, so that no sum of their products overflows.
enum { WICK_MAX_EXTENT = 1 << 30 };

// Checks `options` for an image of `rank`, and spells them out for all three axes.
wick_status_t wick_window_make(const char* op, const wick_window_options_t* options, int rank,
                               wick_window_t* out_window);

// The same for pooling, whose stride defaults to its kernel.
wick_status_t wick_pooling_window(const char* op, const wick_window_options_t* options, int rank,
                                  wick_window_t* out_window);

// Turns an input's `sizes` along its `axes` into the output's.
wick_status_t wick_window_sizes(const char* op, const wick_window_t* window,
                                const wick_window_options_t* options, int axes, int64_t* sizes);

// Allocates the row-major image that sliding `window` over `input` makes.
wick_status_t wick_window_result(const char* op, const wick_tensor_t* input,
                                 const wick_window_t* window, const wick_window_options_t* options,
                                 int64_t channels, wick_tensor_t** out_result);

// A row-major image as the backends take it, with three axes.
wick_tensor_t wick_with_three_axes(const wick_tensor_t* image);

#endif  // WICK_SHIM_OPS_WINDOW_H_
