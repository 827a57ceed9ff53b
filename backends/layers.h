// The float32 kernels that every CPU backend has. shim/ops has checked their arguments, allocated
// their outputs, and dealt with outputs that have no elements.

#ifndef WICK_BACKENDS_LAYERS_H_
#define WICK_BACKENDS_LAYERS_H_

#include "shim/core/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

// Stored bundles pass these numbers, so they never change.
typedef enum {
  WICK_IDENTITY = 0,
  WICK_GELU = 1,
  WICK_GELU_TANH = 2,
  WICK_SILU = 3,
  WICK_HARDSWISH = 4,
} wick_activation_t;

// What follows a layer while its output is still in cache:
// clamp(activation(y + residual), min, max).
typedef struct {
  const wick_tensor_t* residual;  // NULL, or row-major with the output's sizes.
  wick_activation_t activation;
  float min;
  float max;
} wick_epilogue_t;

// Windows have three axes: depth, height and width. Smaller ones are padded in front with 1s.
enum { WICK_AXES = 3 };

typedef struct {
  int64_t kernel[WICK_AXES];
  int64_t stride[WICK_AXES];
  int64_t padding[WICK_AXES];
  int64_t dilation[WICK_AXES];
  int64_t groups;
  bool transposed;
} wick_window_t;

// Where along `axis` an output position's `tap` reads an input of `size`; -1 in the padding.
static inline int64_t wick_window_source(const wick_window_t* window, int axis, int64_t position,
                                         int64_t tap, int64_t size) {
  const int64_t shift = tap * window->dilation[axis] - window->padding[axis];
  int64_t source = position * window->stride[axis] + shift;
  if (window->transposed) {
    if ((position - shift) % window->stride[axis]) return -1;
    source = (position - shift) / window->stride[axis];
  }
  return source >= 0 && source < size ? source : -1;
}

typedef struct {
  bool count_padding;
  int64_t divisor;  // 0 to divide by the count.
} wick_average_t;

// What an average over the window at `position` divides by. A window that hangs over the far
// padding, as ceil_mode allows, does not count what hangs over.
static inline int64_t wick_average_divisor(const wick_average_t* average,
                                           const wick_window_t* window, const int64_t* position,
                                           const int64_t* sizes) {
  if (average->divisor) return average->divisor;
  int64_t count = 1;
  for (int axis = 0; axis < WICK_AXES; axis++) {
    const int64_t margin = average->count_padding ? window->padding[axis] : 0;
    const int64_t start = position[axis] * window->stride[axis] - window->padding[axis];
    const int64_t end = start + window->kernel[axis];
    count *= (end < sizes[axis] + margin ? end : sizes[axis] + margin) -
             (start > -margin ? start : -margin);
  }
  return count;
}

// Steps [batch, depth, height, width] to the next pixel of an image with those `sizes`.
static inline void wick_next_pixel(int64_t* pixel, const int64_t* sizes) {
  for (int d = WICK_AXES; d >= 0; d--) {
    if (++pixel[d] < sizes[d] || d == 0) return;
    pixel[d] = 0;
  }
}

typedef struct {
  const wick_tensor_t* mask;  // NULL, or bool or float32 [batch, heads, queries, keys].
  bool causal;
  double scale;
  // NULL, or [batch, heads, queries, 1], to be filled with the logsumexp of each query's scores.
  const wick_tensor_t* log_sums;
} wick_attention_t;

// X(name, parameters, arguments). Each returns a status. Images are row-major
// [batch, depth, height, width, channels], and a bias is NULL or row-major.
#define WICK_LAYERS(X)                                                                             \
  /* [batch, m, k] by [batch, k, n], with any strides, into a row-major `out`. */                  \
  X(matmul, (const wick_tensor_t* a, const wick_tensor_t* b, const wick_tensor_t* out),            \
    (a, b, out))                                                                                   \
  /* `weight` is row-major [n, k]. */                                                              \
  X(pack_linear,                                                                                   \
    (const wick_tensor_t* weight, const wick_tensor_t* bias, wick_tensor_t** out_packed),          \
    (weight, bias, out_packed))                                                                    \
  /* Row-major [m, k] into row-major [m, n]. */                                                    \
  X(linear,                                                                                        \
    (const wick_tensor_t* input, const wick_tensor_t* packed, const wick_epilogue_t* epilogue,     \
     const wick_tensor_t* out),                                                                    \
    (input, packed, epilogue, out))                                                                \
  /* `weight` is row-major [output channels, the kernel's axes, input channels of a group]. */     \
  X(pack_convolution,                                                                              \
    (const wick_tensor_t* weight, const wick_tensor_t* bias, const wick_window_t* window,          \
     wick_tensor_t** out_packed),                                                                  \
    (weight, bias, window, out_packed))                                                            \
  X(convolution,                                                                                   \
    (const wick_tensor_t* input, const wick_tensor_t* packed, const wick_window_t* window,         \
     const wick_epilogue_t* epilogue, const wick_tensor_t* out),                                   \
    (input, packed, window, epilogue, out))                                                        \
  X(max_pool, (const wick_tensor_t* input, const wick_window_t* window, const wick_tensor_t* out), \
    (input, window, out))                                                                          \
  X(average_pool,                                                                                  \
    (const wick_tensor_t* input, const wick_window_t* window, const wick_average_t* average,       \
     const wick_tensor_t* out),                                                                    \
    (input, window, average, out))                                                                 \
  /* All are [batch, heads, tokens, features], with any strides, but `out` has features dense. */  \
  /* Consecutive query heads may share one head of keys and values. */                             \
  X(attention,                                                                                     \
    (const wick_tensor_t* query, const wick_tensor_t* key, const wick_tensor_t* value,             \
     const wick_attention_t* options, const wick_tensor_t* out),                                   \
    (query, key, value, options, out))

#ifdef __cplusplus
}
#endif

#endif  // WICK_BACKENDS_LAYERS_H_
