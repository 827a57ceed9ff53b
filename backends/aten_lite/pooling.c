#include <math.h>

#include "backends/aten_lite/aten_lite.h"
#include "backends/aten_lite/sums.h"
#include "backends/aten_lite/taps.h"

// Gives `width` channels of one pixel, from the one that `image` points to. Takes the maximum when
// `average` is NULL.
static void pool_tile(const wick_tensor_t* input, const float* image, const wick_window_t* window,
                      const wick_average_t* average, const int64_t* pixel, int64_t width,
                      float* results) {
  double totals[WICK_SUM_TILE];
  for (int64_t c = 0; c < width; c++) totals[c] = average ? 0.0 : -INFINITY;
  for (int64_t tap = 0; tap < tap_count(window); tap++) {
    const int64_t source = tap_source(input, window, pixel, tap);
    for (int64_t c = 0; source >= 0 && c < width; c++) {
      const double value = image[source + c];
      if (average) {
        totals[c] += value;
      } else if (value > totals[c] || isnan(value)) {
        totals[c] = value;
      }
    }
  }
  const int64_t divisor =
      average ? wick_average_divisor(average, window, pixel + 1, input->sizes + 1) : 1;
  for (int64_t c = 0; c < width; c++) results[c] = (float)(totals[c] / (double)divisor);
}

static void pool(const wick_tensor_t* input, const wick_window_t* window,
                 const wick_average_t* average, const wick_tensor_t* out) {
  const int64_t channels = out->sizes[WICK_AXES + 1];
  const float* image = wick_tensor_data(input);
  float* results = wick_tensor_data(out);
  for (int64_t pixel[WICK_AXES + 1] = {0}; pixel[0] < out->sizes[0];
       wick_next_pixel(pixel, out->sizes), results += channels) {
    for (int64_t first = 0; first < channels; first += WICK_SUM_TILE) {
      pool_tile(input, image + first, window, average, pixel, wick_tile_width(first, channels),
                results + first);
    }
  }
}

wick_status_t wick_lite_max_pool(const wick_tensor_t* input, const wick_window_t* window,
                                 const wick_tensor_t* out) {
  pool(input, window, NULL, out);
  return WICK_OK;
}

wick_status_t wick_lite_average_pool(const wick_tensor_t* input, const wick_window_t* window,
                                     const wick_average_t* average, const wick_tensor_t* out) {
  pool(input, window, average, out);
  return WICK_OK;
}
