// The integer kernels that every CPU backend has. They take and give float32, and round their
// inputs themselves. shim/ops has done for them what it does for the layers in layers.h.

#ifndef WICK_BACKENDS_QUANTIZED_LAYERS_H_
#define WICK_BACKENDS_QUANTIZED_LAYERS_H_

#include <float.h>
#include <math.h>

#include "backends/layers.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  // The most steps that a grid may span, which allows for any difference of two bytes.
  WICK_INT8_MAX_STEPS = 510,
  // No sum of this many products of a step count and a weight overflows 32 bits.
  WICK_INT8_MAX_TERMS = 1 << 15,
  // The block layers fit a grid of these steps to each block of a pixel's channels.
  WICK_BLOCK_CHANNELS = 128,
  WICK_BLOCK_STEPS = 127,
  // Their weights come in runs along the channels, and each run is dealt into two hands, a pair at
  // a time. Neither a hand's positive weights nor its negative ones add up to more than the limit,
  // so its products fit in 16 bits.
  WICK_BLOCK_RUN = 16,
  WICK_BLOCK_HAND_LIMIT = INT16_MAX / WICK_BLOCK_STEPS,
  // The int4 weights that share a scale. Their inputs share one too, and become -127 to 127.
  WICK_INT4_GROUP = 32,
  WICK_INT4_INPUT_STEPS = 127,
};

// An input x stands for step * clamp(round(x * (1 / step)), low, high), where ties go to even.
// The bounds are whole numbers, with 0 between them, at most WICK_INT8_MAX_STEPS apart.
typedef struct {
  float step;  // 0 asks the kernel to fit a grid of as many steps to each image.
  float low;
  float high;
} wick_grid_t;

// The grid that spans `least` to `most`, which have 0 between them.
static inline wick_grid_t wick_fit_grid(float least, float most, int steps) {
  const float span = (most - least) / (float)steps;
  const float step = span < FLT_MIN ? FLT_MIN : span;
  // Adding 1.5 * 2^23 rounds, with no call on any target.
  const float steps_down = least * (1.0F / step);
  const float low = (steps_down + 12582912.0F) - 12582912.0F;
  return (wick_grid_t){step, low, low + (float)steps};
}

// The step for a group of an int4 layer's inputs, from their largest magnitude.
static inline float wick_int4_input_step(float largest) {
  const float step = largest / (float)WICK_INT4_INPUT_STEPS;
  return step < FLT_MIN ? FLT_MIN : step;
}

// What an integer layer does to its sums, once they are scaled.
typedef struct {
  const float* bias;  // NULL, or one for each output channel.
  wick_epilogue_t epilogue;
} wick_tail_t;

// Room for `bytes` that stand for `weight` in packed form.
static inline wick_status_t wick_empty_quantized(const wick_tensor_t* weight, int64_t bytes,
                                                 wick_tensor_t** out_packed) {
  return wick_tensor_empty_packed(weight, (bytes + 3) / 4, out_packed);
}

// X(name, parameters, arguments), as in layers.h. All tensors are row-major.
//
// Integers cannot hold NaN, so one NaN in a row of a linear layer's input, or in one image of a
// convolution's, makes all of its results NaN. So does an infinity, unless a given grid clamps it.
#define WICK_QUANTIZED_LAYERS(X)                                                                \
  /* `weight` is int8 [outputs, any axes, inputs], and `scales` is float32 [outputs]. */        \
  X(pack_int8,                                                                                  \
    (const wick_tensor_t* weight, const wick_tensor_t* scales, wick_tensor_t** out_packed),     \
    (weight, scales, out_packed))                                                               \
  /* [m, k] into [m, n]. Each row counts as an image. */                                        \
  X(int8_linear,                                                                                \
    (const wick_tensor_t* input, wick_grid_t grid, const wick_tensor_t* packed,                 \
     const wick_tail_t* tail, const wick_tensor_t* out),                                        \
    (input, grid, packed, tail, out))                                                           \
  /* The window has one group, and is not transposed. */                                        \
  X(int8_convolution,                                                                           \
    (const wick_tensor_t* input, wick_grid_t grid, const wick_tensor_t* packed,                 \
     const wick_window_t* window, const wick_tail_t* tail, const wick_tensor_t* out),           \
    (input, grid, packed, window, tail, out))                                                   \
  /* The same two, but NaN reaches only the windows that hold it. */                            \
  X(pack_int8_blocks,                                                                           \
    (const wick_tensor_t* weight, const wick_tensor_t* scales, wick_tensor_t** out_packed),     \
    (weight, scales, out_packed))                                                               \
  X(int8_block_convolution,                                                                     \
    (const wick_tensor_t* input, const wick_tensor_t* packed, const wick_window_t* window,      \
     const wick_tail_t* tail, const wick_tensor_t* out),                                        \
    (input, packed, window, tail, out))                                                         \
  /* `weight` is uint8 [n, k / 2], and holds each value plus 8, the earlier in the low half. */ \
  /* `scales` is bfloat16 [n, k / WICK_INT4_GROUP]. */                                          \
  X(pack_int4,                                                                                  \
    (const wick_tensor_t* weight, const wick_tensor_t* scales, wick_tensor_t** out_packed),     \
    (weight, scales, out_packed))                                                               \
  X(int4_linear,                                                                                \
    (const wick_tensor_t* input, const wick_tensor_t* packed, const wick_tail_t* tail,          \
     const wick_tensor_t* out),                                                                 \
    (input, packed, tail, out))

#ifdef __cplusplus
}
#endif

#endif  // WICK_BACKENDS_QUANTIZED_LAYERS_H_
