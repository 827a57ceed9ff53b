#include <math.h>

#include "backends/xnnpack/image.h"

// XNNPACK's max-pooling microkernels lose NaN, which PyTorch keeps, so this loop stands in.
static void keep_larger(float* restrict best, const float* restrict values, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const float larger = best[i] < values[i] ? values[i] : best[i];
    best[i] = isnan(values[i]) ? values[i] : larger;
  }
}

wick_status_t ISA(max_pool)(const wick_tensor_t* input, const wick_window_t* window,
                            const wick_tensor_t* out) {
  WICK_SCOPED_BLOCK const float** rows = wick_block_allocate(window_rows(window), sizeof *rows);
  if (!rows) return WICK_OUT_OF_MEMORY;
  const size_t channels = (size_t)out->sizes[CHANNEL_DIMENSION];
  float* best = wick_tensor_data(out);
  for (int64_t pixel[WICK_AXES + 1] = {0}; pixel[0] < out->sizes[0];
       wick_next_pixel(pixel, out->sizes), best += channels) {
    if (pixel[3] == 0) find_rows(input, window, pixel, rows);
    for (size_t i = 0; i < channels; i++) best[i] = -INFINITY;
    for (int64_t tap = 0; tap < window->kernel[WIDTH_AXIS]; tap++) {
      const int64_t x = wick_window_source(window, WIDTH_AXIS, pixel[3], tap, input->sizes[3]);
      for (size_t row = 0; x >= 0 && row < window_rows(window); row++) {
        if (rows[row]) keep_larger(best, rows[row] + (size_t)x * channels, channels);
      }
    }
  }
  return WICK_OK;
}

wick_status_t ISA(average_pool)(const wick_tensor_t* input, const wick_window_t* window,
                                const wick_average_t* average, const wick_tensor_t* out) {
  const size_t channels = (size_t)out->sizes[CHANNEL_DIMENSION];
  WICK_SCOPED wick_tensor_t* image = NULL;
  WICK_TRY(with_slack(input, &image));
  WICK_SCOPED_BLOCK float* zeros = allocate_zeros(channels);
  WICK_SCOPED_BLOCK const float** rows = wick_block_allocate(window_rows(window), sizeof *rows);
  if (!zeros || !rows) return WICK_OUT_OF_MEMORY;

  // The microkernel adds to its output.
  float* sum = wick_tensor_data(out);
  memset(sum, 0, (size_t)wick_tensor_numel(out) * sizeof(float));
  for (int64_t pixel[WICK_AXES + 1] = {0}; pixel[0] < out->sizes[0];
       wick_next_pixel(pixel, out->sizes), sum += channels) {
    if (pixel[3] == 0) find_rows(image, window, pixel, rows);
    const int64_t start = pixel[3] * window->stride[WIDTH_AXIS] - window->padding[WIDTH_AXIS];
    const size_t left = (size_t)(start < 0 ? 0 : start);
    const size_t right =
        smaller((size_t)(start + window->kernel[WIDTH_AXIS]), (size_t)image->sizes[3]);
    const int64_t divisor = wick_average_divisor(average, window, pixel + 1, image->sizes + 1);
    const struct xnn_f32_scale_params scale = {{1.0F / (float)divisor}};
    for (size_t row = 0; row < window_rows(window); row++) {
      if (!rows[row]) continue;
      SUM_ROWS(right - left, channels, rows[row] + left * channels, channels * sizeof(float), zeros,
               sum, &scale);
    }
  }
  return WICK_OK;
}
