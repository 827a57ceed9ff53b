#include <math.h>

#include "backends/xnnpack/image.h"
#include "backends/xnnpack/tasks.h"
#include "backends/xnnpack/vector.h"

typedef struct {
  const wick_tensor_t* input;
  const wick_window_t* window;
  const wick_tensor_t* out;
  const wick_average_t* average;
  const float* zeros;
  const float** rows;  // The window's, for each thread.
} plan_t;

// Finds the input rows of the output row `index`, and returns that row.
static float* start_row(const plan_t* plan, size_t index, int64_t* pixel, const float** rows) {
  const int64_t* sizes = plan->out->sizes;
  locate_pixel(index * (size_t)sizes[3], sizes, pixel);
  find_rows(plan->input, plan->window, pixel, rows);
  return (float*)wick_tensor_data(plan->out) + index * (size_t)(sizes[3] * sizes[4]);
}

static wick_status_t pool_rows(plan_t plan, wick_task_t* task) {
  WICK_SCOPED_BLOCK const float** rows =
      wick_block_allocate(window_rows(plan.window) + APART, wick_thread_count() * sizeof *rows);
  if (!rows) return WICK_OUT_OF_MEMORY;
  plan.rows = rows;
  const int64_t* sizes = plan.out->sizes;
  const uint64_t work = (uint64_t)wick_tensor_numel(plan.out) * window_taps(plan.window);
  share_tasks((size_t)(sizes[0] * sizes[1] * sizes[2]), work, task, &plan);
  return WICK_OK;
}

// XNNPACK's max-pooling microkernels lose NaN, which PyTorch keeps, so this loop stands in.
// It takes in `taps` pixels, each `step` after the last.
static void keep_largest(float* best, const float* values, size_t taps, size_t step,
                         size_t channels, bool is_first) {
  size_t channel = 0;
  for (; channel + LANES <= channels; channel += LANES) {
    vector_t largest = is_first ? -INFINITY : load(best + channel);
#pragma clang loop unroll(disable)
    for (size_t tap = 0; tap < taps; tap++) {
      const vector_t value = load(values + tap * step + channel);
      // NOLINTNEXTLINE(misc-redundant-expression): it finds NaN.
      largest = choose(value != value, value, larger_of(largest, value));
    }
    store(best + channel, largest);
  }
#pragma clang loop vectorize(disable)
  for (; channel < channels; channel++) {
    float largest = is_first ? -INFINITY : best[channel];
    for (size_t tap = 0; tap < taps; tap++) {
      const float value = values[tap * step + channel];
      largest = isnan(value) || largest < value ? value : largest;
    }
    best[channel] = largest;
  }
}

static void max_row(const void* context, size_t thread, size_t index) {
  const plan_t* plan = context;
  const wick_window_t* window = plan->window;
  const size_t channels = (size_t)plan->out->sizes[CHANNEL_DIMENSION];
  const float** rows = plan->rows + thread * (window_rows(window) + APART);
  const int64_t dilation = window->dilation[WIDTH_AXIS];
  int64_t pixel[WICK_AXES + 1];
  float* best = start_row(plan, index, pixel, rows);
  for (int64_t x = 0; x < plan->out->sizes[3]; x++, best += channels) {
    int64_t left = x * window->stride[WIDTH_AXIS] - window->padding[WIDTH_AXIS];
    int64_t taps = window->kernel[WIDTH_AXIS];
    for (; taps && left < 0; taps--) left += dilation;
    while (taps && left + (taps - 1) * dilation >= plan->input->sizes[3]) taps--;
    bool is_first = true;
    for (size_t row = 0; taps && row < window_rows(window); row++) {
      if (!rows[row]) continue;
      keep_largest(best, rows[row] + (size_t)left * channels, (size_t)taps,
                   (size_t)dilation * channels, channels, is_first);
      is_first = false;
    }
    if (is_first) keep_largest(best, NULL, 0, 0, channels, true);
  }
}

wick_status_t ISA(max_pool)(const wick_tensor_t* input, const wick_window_t* window,
                            const wick_tensor_t* out) {
  return pool_rows((plan_t){.input = input, .window = window, .out = out}, max_row);
}

static void average_row(const void* context, size_t thread, size_t index) {
  const plan_t* plan = context;
  const wick_window_t* window = plan->window;
  const int64_t* sizes = plan->input->sizes;
  const size_t channels = (size_t)sizes[CHANNEL_DIMENSION];
  const float** rows = plan->rows + thread * (window_rows(window) + APART);
  int64_t pixel[WICK_AXES + 1];
  float* sum = start_row(plan, index, pixel, rows);
  // The microkernel adds to its output.
  memset(sum, 0, (size_t)plan->out->sizes[3] * channels * sizeof(float));
  for (; pixel[3] < plan->out->sizes[3]; pixel[3]++, sum += channels) {
    const int64_t start = pixel[3] * window->stride[WIDTH_AXIS] - window->padding[WIDTH_AXIS];
    const size_t left = (size_t)(start < 0 ? 0 : start);
    const size_t right = smaller((size_t)(start + window->kernel[WIDTH_AXIS]), (size_t)sizes[3]);
    const int64_t divisor = wick_average_divisor(plan->average, window, pixel + 1, sizes + 1);
    const struct xnn_f32_scale_params scale = {{1.0F / (float)divisor}};
    for (size_t row = 0; row < window_rows(window); row++) {
      if (!rows[row]) continue;
      SUM_ROWS(right - left, channels, rows[row] + left * channels, channels * sizeof(float),
               plan->zeros, sum, &scale);
    }
  }
}

wick_status_t ISA(average_pool)(const wick_tensor_t* input, const wick_window_t* window,
                                const wick_average_t* average, const wick_tensor_t* out) {
  WICK_SCOPED wick_tensor_t* image = NULL;
  WICK_TRY(with_slack(input, &image));
  WICK_SCOPED_BLOCK float* zeros = allocate_zeros((size_t)out->sizes[CHANNEL_DIMENSION]);
  if (!zeros) return WICK_OUT_OF_MEMORY;
  return pool_rows((plan_t){image, window, out, average, zeros, NULL}, average_row);
}
