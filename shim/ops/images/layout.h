// Images as ATen has them: [batch, channels, ...], where pooling may leave the batch out.

#ifndef WICK_SHIM_OPS_IMAGES_LAYOUT_H_
#define WICK_SHIM_OPS_IMAGES_LAYOUT_H_

#include "shim/ops/ops.h"

// That `image` has channels and `axes` more dimensions, with or without a batch, and that none of
// those axes is empty or so long that its positions' products overflow.
wick_status_t wick_check_image(const char* op, const wick_tensor_t* image, int axes);

// The image's shape, with `sizes` for its last `axes`.
wick_status_t wick_resized_image(const char* op, const wick_tensor_t* image, int axes,
                                 wick_ints_t sizes, wick_tensor_t* out_shape);

// A row-major image as [planes, depth, height, width].
wick_tensor_t wick_image_planes(const wick_tensor_t* image, int axes);

// Whether ATen takes the strides of this batch of 2-d or 3-d images for channels-last, in which
// case it gives results that layout, and generated code counts on it.
bool wick_suggests_channels_last(const wick_tensor_t* image);

// `computed` in `dtype`, with its channels last in memory or else row-major.
wick_status_t wick_image_result(const wick_tensor_t* computed, wick_dtype_t dtype,
                                bool channels_last, wick_tensor_t** out_result);

#endif  // WICK_SHIM_OPS_IMAGES_LAYOUT_H_
