#include "backends/aten_lite/aten_lite.h"
#include "backends/aten_lite/compute_types.h"
#include "backends/aten_lite/taps.h"

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define CONVOLVE(dtype, T)                                                             \
  static void convolve_##T(const wick_tensor_t* input, const T* weight, const T* bias, \
                           const wick_window_t* window, const wick_tensor_t* out) {    \
    const T* image = wick_tensor_data(input);                                          \
    const int64_t filters = out->sizes[WICK_AXES + 1];                                 \
    const int64_t per_group = filters / window->groups;                                \
    const int64_t channels = input->sizes[WICK_AXES + 1] / window->groups;             \
    const int64_t taps = tap_count(window);                                            \
    T* sums = wick_tensor_data(out);                                                   \
    for (int64_t pixel[WICK_AXES + 1] = {0}; pixel[0] < out->sizes[0];                 \
         wick_next_pixel(pixel, out->sizes), sums += filters) {                        \
      for (int64_t f = 0; f < filters; f++) sums[f] = bias ? bias[f] : 0;              \
      for (int64_t tap = 0; tap < taps; tap++) {                                       \
        const int64_t source = tap_source(input, window, pixel, tap);                  \
        for (int64_t f = 0; source >= 0 && f < filters; f++) {                         \
          const T* values = image + source + f / per_group * channels;                 \
          const T* factors = weight + (f * taps + tap) * channels;                     \
          T sum = 0;                                                                   \
          for (int64_t c = 0; c < channels; c++) sum += values[c] * factors[c];        \
          sums[f] += sum;                                                              \
        }                                                                              \
      }                                                                                \
    }                                                                                  \
  }
WICK_COMPUTE_TYPES(CONVOLVE)
// NOLINTEND(bugprone-macro-parentheses)

void wick_lite_convolve(const wick_tensor_t* input, const void* weight, const void* bias,
                        const wick_window_t* window, const wick_tensor_t* out) {
#define CALL(code, T) \
  if (out->dtype == (code)) convolve_##T(input, weight, bias, window, out);
  WICK_COMPUTE_TYPES(CALL)
}
