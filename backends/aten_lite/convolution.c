#include "backends/aten_lite/aten_lite.h"
#include "backends/aten_lite/sums.h"
#include "backends/aten_lite/taps.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define CONVOLVE(dtype, T, Sum)                                                              \
  static void convolve_##T(const wick_tensor_t* input, const T* weight, const T* bias,       \
                           const wick_window_t* window, const wick_tensor_t* out) {          \
    const T* image = wick_tensor_data(input);                                                \
    const int64_t filters = out->sizes[WICK_AXES + 1];                                       \
    const int64_t per_group = filters / window->groups;                                      \
    const int64_t channels = input->sizes[WICK_AXES + 1] / window->groups;                   \
    const int64_t taps = tap_count(window);                                                  \
    T* results = wick_tensor_data(out);                                                      \
    for (int64_t pixel[WICK_AXES + 1] = {0}; pixel[0] < out->sizes[0];                       \
         wick_next_pixel(pixel, out->sizes)) {                                               \
      for (int64_t first = 0; first < filters; first += WICK_SUM_TILE) {                     \
        const int64_t width = wick_tile_width(first, filters);                               \
        Sum sums[WICK_SUM_TILE];                                                             \
        for (int64_t j = 0; j < width; j++) sums[j] = bias ? bias[first + j] : 0;            \
        for (int64_t tap = 0; tap < taps; tap++) {                                           \
          const int64_t source = tap_source(input, window, pixel, tap);                      \
          for (int64_t f = first; source >= 0 && f < first + width; f++) {                   \
            sums[f - first] += wick_dot_##T(image + source + f / per_group * channels,       \
                                            weight + (f * taps + tap) * channels, channels); \
          }                                                                                  \
        }                                                                                    \
        for (int64_t j = 0; j < width; j++) *results++ = (T)sums[j];                         \
      }                                                                                      \
    }                                                                                        \
  }
WICK_COMPUTE_TYPES(CONVOLVE)
// NOLINTEND(bugprone-macro-parentheses)

void wick_lite_convolve(const wick_tensor_t* input, const void* weight, const void* bias,
                        const wick_window_t* window, const wick_tensor_t* out) {
#define CALL(code, T, Sum) \
  if (out->dtype == (code)) convolve_##T(input, weight, bias, window, out);
  WICK_COMPUTE_TYPES(CALL)
}
