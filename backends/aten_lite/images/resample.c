#include <math.h>

#include "backends/aten_lite/constants.h"
#include "backends/aten_lite/floats.h"
#include "backends/aten_lite/images/images.h"

static double sinc(double x) {
  const double angle = x * WICK_PI;
  return x == 0.0 ? 1.0 : sin(angle) / angle;
}

static double response(wick_filter_t filter, double distance) {
  const double x = fabs(distance);
  if (x >= (double)filter) return 0.0;
  if (filter == WICK_TRIANGLE) return 1.0 - x;
  if (filter == WICK_LANCZOS) return sinc(x) * sinc(x / 3.0);
  // Keys' cubic with a = -0.5.
  return x < 1.0 ? (1.5 * x - 2.5) * x * x + 1.0 : -0.5 * (((x - 5.0) * x + 8.0) * x - 4.0);
}

typedef struct {
  wick_filter_t filter;
  double scale;
  bool single;      // Whether ATen places the windows in float32.
  int64_t inputs;   // Pixels along the dimension.
  int64_t first;    // The current window's first pixel,
  int64_t count;    // its length,
  double* weights;  // and its weights, which sum to 1.
} window_t;

static double placed(const window_t* window, double value) {
  return window->single ? (float)value : value;
}

static int64_t edge(const window_t* window, double at) {
  return (int64_t)fmin(fmax(placed(window, at) + 0.5, 0.0), (double)window->inputs);
}

static void move_to(window_t* window, int64_t position) {
  const double stretch = fmax(window->scale, 1.0);
  const double radius = placed(window, (double)window->filter * stretch);
  const double centre = placed(window, window->scale * ((double)position + 0.5));
  window->first = edge(window, centre - radius);
  window->count = edge(window, centre + radius) - window->first;
  const double inverse = 1.0 / stretch;
  double total = 0.0;
  for (int64_t i = 0; i < window->count; i++) {
    window->weights[i] =
        response(window->filter, ((double)(window->first + i) - centre + 0.5) * inverse);
    total += window->weights[i];
  }
  for (int64_t i = 0; total != 0.0 && i < window->count; i++) window->weights[i] /= total;
}

// ATen weighs bytes in fixed point, with as fine a unit as keeps every weight in an int16. Returns
// the integer that stands for 1.
static double fixed_point_one(window_t* window, int64_t outputs) {
  double heaviest = 0.0;
  for (int64_t position = 0; position < outputs; position++) {
    move_to(window, position);
    for (int64_t i = 0; i < window->count; i++) heaviest = fmax(heaviest, window->weights[i]);
  }
  double one = 1.0;
  for (int bits = 0; bits < 22 && heaviest * 2.0 * one + 0.5 < 0x1p15; bits++) one *= 2.0;
  return one;
}

static double weighted_sum(const window_t* window, wick_floats_t values, int64_t first,
                           int64_t step) {
  double sum = 0.0;
  for (int64_t i = 0; i < window->count; i++) {
    sum += window->weights[i] * wick_floats_get(values, first + i * step);
  }
  return sum;
}

// The weights are whole numbers here, so the sum is exact.
static uint8_t weighted_byte(const window_t* window, const uint8_t* bytes, int64_t first,
                             int64_t step, double one) {
  double sum = 0.0;
  for (int64_t i = 0; i < window->count; i++) sum += window->weights[i] * bytes[first + i * step];
  return (uint8_t)fmin(fmax(sum / one + 0.5, 0.0), 255.0);
}

wick_status_t wick_lite_resample(const wick_tensor_t* input, int dimension, wick_filter_t filter,
                                 double scale, const wick_tensor_t* out) {
  const int64_t inputs = input->sizes[dimension];
  const int64_t outputs = out->sizes[dimension];
  WICK_SCOPED_BLOCK double* weights = wick_block_allocate((uint64_t)inputs, sizeof(double));
  if (!weights) return WICK_OUT_OF_MEMORY;
  window_t window = {.filter = filter,
                     .single = input->dtype == WICK_FLOAT32,
                     .inputs = inputs,
                     .weights = weights};
  window.scale = placed(&window, scale);
  const bool in_bytes = input->dtype == WICK_UINT8;
  const double one = in_bytes ? fixed_point_one(&window, outputs) : 1.0;

  const wick_floats_t source = wick_floats(input);
  const wick_floats_t target = wick_floats(out);
  const int64_t inner = out->strides[dimension];
  const int64_t outer = wick_tensor_numel(out) / outputs / inner;
  for (int64_t position = 0; position < outputs; position++) {
    move_to(&window, position);
    for (int64_t i = 0; in_bytes && i < window.count; i++) weights[i] = round(weights[i] * one);
    for (int64_t line = 0; line < outer; line++) {
      const int64_t from = (line * inputs + window.first) * inner;
      const int64_t to = (line * outputs + position) * inner;
      for (int64_t i = 0; i < inner; i++) {
        if (in_bytes) {
          ((uint8_t*)target.data)[to + i] =
              weighted_byte(&window, source.data, from + i, inner, one);
        } else {
          wick_floats_set(target, to + i, weighted_sum(&window, source, from + i, inner));
        }
      }
    }
  }
  return WICK_OK;
}
