#include <math.h>

#include "backends/aten_lite/aten_lite.h"
#include "backends/aten_lite/taps.h"

// Takes the maximum when `average` is NULL.
static void pool(const wick_tensor_t* input, const wick_window_t* window,
                 const wick_average_t* average, const wick_tensor_t* out) {
  const int64_t channels = out->sizes[WICK_AXES + 1];
  const float* image = wick_tensor_data(input);
  float* results = wick_tensor_data(out);
  for (int64_t pixel[WICK_AXES + 1] = {0}; pixel[0] < out->sizes[0];
       wick_next_pixel(pixel, out->sizes), results += channels) {
    for (int64_t c = 0; c < channels; c++) results[c] = average ? 0.0F : -INFINITY;
    for (int64_t tap = 0; tap < tap_count(window); tap++) {
      const int64_t source = tap_source(input, window, pixel, tap);
      for (int64_t c = 0; source >= 0 && c < channels; c++) {
        const float value = image[source + c];
        if (average) {
          results[c] += value;
        } else if (value > results[c] || isnan(value)) {
          results[c] = value;
        }
      }
    }
    if (!average) continue;
    const float divisor = (float)wick_average_divisor(average, window, pixel + 1, input->sizes + 1);
    for (int64_t c = 0; c < channels; c++) results[c] /= divisor;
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
