#include <math.h>

#include "backends/aten_lite/floats.h"
#include "backends/aten_lite/images/images.h"

// Folds `at` into the range from `low` to `low + span`, as mirrors at both ends would.
static double reflect(double at, double low, double span) {
  if (span == 0.0) return 0.0;
  const double within_period = fmod(fabs(at - low), 2.0 * span);
  return low + (within_period < span ? within_period : 2.0 * span - within_period);
}

// Turns a coordinate from -1 to 1 into pixels. Each step is rounded as ATen rounds it, since a tie
// between two pixels turns on that.
static double to_pixels(wick_floats_t grid, int64_t index, int64_t size,
                        const wick_sampling_t* sampling) {
  const double last = (double)(size - 1);
  const double shifted = wick_floats_round(grid, wick_floats_get(grid, index) + 1.0);
  double at = sampling->align_corners
                  ? shifted / 2.0 * last
                  : (wick_floats_round(grid, shifted * (double)size) - 1.0) / 2.0;
  at = wick_floats_round(grid, at);
  if (sampling->padding == WICK_PAD_ZEROS) return at;
  if (sampling->padding == WICK_PAD_REFLECTION) {
    at = sampling->align_corners ? reflect(at, 0.0, last) : reflect(at, -0.5, (double)size);
  }
  // NaN goes to the far edge, as in ATen.
  return fmax(fmin(at, last), 0.0);
}

enum { CORNERS = 1 << WICK_AXES };

// The pixels of a plane that one output mixes.
typedef struct {
  int count;
  int64_t index[CORNERS];
  double weight[CORNERS];
} mixture_t;

static mixture_t mixture_at(const double* at, const int64_t* sizes, bool nearest) {
  mixture_t mixture = {0};
  for (int corner = 0; corner < (nearest ? 1 : CORNERS); corner++) {
    int64_t index = 0;
    double weight = 1.0;
    int axis = 0;
    for (; axis < WICK_AXES; axis++) {
      const double pixel = nearest ? rint(at[axis]) : floor(at[axis]) + (corner >> axis & 1);
      if (!(pixel >= 0.0 && pixel < (double)sizes[axis])) break;
      index = index * sizes[axis] + (int64_t)pixel;
      if (!nearest) weight *= 1.0 - fabs(at[axis] - pixel);
    }
    if (axis < WICK_AXES) continue;
    mixture.index[mixture.count] = index;
    mixture.weight[mixture.count++] = weight;
  }
  return mixture;
}

void wick_lite_sample_grid(const wick_tensor_t* input, const wick_tensor_t* grid,
                           const wick_sampling_t* sampling, const wick_tensor_t* out) {
  const wick_floats_t values = wick_floats(input);
  const wick_floats_t coordinates = wick_floats(grid);
  const wick_floats_t results = wick_floats(out);
  const int64_t* sizes = input->sizes + 2;
  const int64_t channels = input->sizes[1];
  const int64_t pixels = sizes[0] * sizes[1] * sizes[2];
  const int64_t points = out->sizes[2] * out->sizes[3] * out->sizes[4];
  for (int64_t point = 0; point < out->sizes[0] * points; point++) {
    double at[WICK_AXES];
    for (int axis = 0; axis < WICK_AXES; axis++) {
      at[axis] = to_pixels(coordinates, (point + 1) * WICK_AXES - 1 - axis, sizes[axis], sampling);
    }
    const mixture_t mixture = mixture_at(at, sizes, sampling->nearest);
    for (int64_t channel = 0; channel < channels; channel++) {
      const int64_t plane = point / points * channels + channel;
      double sum = 0.0;
      for (int i = 0; i < mixture.count; i++) {
        sum += mixture.weight[i] * wick_floats_get(values, plane * pixels + mixture.index[i]);
      }
      wick_floats_set(results, plane * points + point % points, sum);
    }
  }
}
