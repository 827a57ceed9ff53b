#include "backends/xnnpack/quantized/rounding.h"

#include "shim/core/allocator.h"
#include "shim/core/parallel.h"

enum { TASK_VALUES = 8192 };

// Its rows are those of all the padded images, one after another.
typedef struct {
  const wick_tensor_t* input;
  const int64_t* padding;
  const rounded_t* rounded;
  wick_grid_t* row_grids;  // For each row: its range, then its image's grid, then what it found.
  size_t rows;
  size_t task_rows;
} job_t;

// NULL for a row in the padding.
static const float* source_row(const job_t* job, size_t row) {
  const size_t* padded = job->rounded->sizes;
  const int64_t* sizes = job->input->sizes;
  const int64_t y = (int64_t)(row % padded[1]) - job->padding[1];
  const int64_t z = (int64_t)(row / padded[1] % padded[0]) - job->padding[0];
  const int64_t image = (int64_t)(row / padded[1] / padded[0]);
  if (y < 0 || y >= sizes[2] || z < 0 || z >= sizes[1]) return NULL;
  const float* data = wick_tensor_data(job->input);
  return data + ((image * sizes[1] + z) * sizes[2] + y) * sizes[3] * sizes[4];
}

static void find_ranges(const void* context, size_t thread, size_t index) {
  (void)thread;
  const job_t* job = context;
  const size_t count = (size_t)(job->input->sizes[3] * job->input->sizes[4]);
  const size_t end = smaller(job->rows, (index + 1) * job->task_rows);
  for (size_t row = index * job->task_rows; row < end; row++) {
    const float* source = source_row(job, row);
    const range_t range = find_range(source, source ? count : 0);
    job->row_grids[row] = (wick_grid_t){.low = range.least, .high = range.most};
  }
}

// A NaN is lost here, and found by round_values.
static wick_grid_t fit_to_ranges(const wick_grid_t* ranges, size_t count, int steps) {
  float least = 0.0F;
  float most = 0.0F;
  for (size_t i = 0; i < count; i++) {
    least = ranges[i].low < least ? ranges[i].low : least;
    most = ranges[i].high > most ? ranges[i].high : most;
  }
  return wick_fit_grid(least, most, steps);
}

// Returns whether it met NaN.
static bool round_values(const float* restrict values, size_t count, wick_grid_t grid,
                         int16_t* restrict out) {
  const float per_step = 1.0F / grid.step;
  int32_t met = 0;
  for (size_t i = 0; i < count; i++) {
    const float steps = values[i] * per_step;
    met |= isnan(steps) ? -1 : 0;
    out[i] = round_to_word(wick_clampf(steps, grid.low, grid.high));
  }
  return met != 0;
}

static void round_rows(const void* context, size_t thread, size_t index) {
  (void)thread;
  const job_t* job = context;
  const rounded_t* rounded = job->rounded;
  const size_t width = (size_t)job->input->sizes[3];
  const size_t run = rounded->dilation > 1 ? 1 : width;
  const size_t end = smaller(job->rows, (index + 1) * job->task_rows);
  for (size_t row = index * job->task_rows; row < end; row++) {
    const float* source = source_row(job, row);
    int16_t* target = rounded->values + row * rounded->sizes[2] * rounded->channels;
    if (!source || rounded->sizes[2] > width) {
      memset(target, 0, rounded->sizes[2] * rounded->channels * sizeof *target);
    }
    for (size_t x = 0; source && x < width; x += run) {
      if (round_values(source + x * rounded->channels, run * rounded->channels, job->row_grids[row],
                       target + rounded_column(rounded, x + (size_t)job->padding[2]))) {
        job->row_grids[row].step = NAN;
      }
    }
  }
}

static wick_status_t allocate(const wick_tensor_t* input, const wick_window_t* window, size_t extra,
                              rounded_t* rounded) {
  int64_t sizes[WICK_AXES + 2] = {input->sizes[0], 0, 0, 0, input->sizes[WICK_AXES + 1]};
  for (int axis = 0; axis < WICK_AXES; axis++) {
    sizes[axis + 1] =
        input->sizes[axis + 1] + 2 * window->padding[axis] + (axis ? (int64_t)extra : 0);
  }
  const int64_t dilation = window->kernel[2] > 1 ? window->dilation[2] : 1;
  sizes[3] = (sizes[3] + dilation - 1) / dilation * dilation;
  size_t bytes = 0;
  WICK_TRY(wick_tensor_reach(WICK_INT16, sizes, NULL, WICK_AXES + 2, 0, &bytes));
  // Kernels read whole vectors and pairs, and so a little past the last value.
  bytes = wick_round_up(bytes + sizeof(words_t), sizeof(float));
  char* block = wick_block_allocate(bytes + (uint64_t)sizes[0] * sizeof(float), 1);
  if (!block) return WICK_OUT_OF_MEMORY;
  *rounded = (rounded_t){.values = (int16_t*)block,
                         .steps = (float*)(block + bytes),
                         .sizes = {(size_t)sizes[1], (size_t)sizes[2], (size_t)sizes[3]},
                         .channels = (size_t)sizes[4],
                         .dilation = (size_t)dilation};
  return WICK_OK;
}

wick_status_t ISA(round_input)(const wick_tensor_t* input, wick_grid_t grid,
                               const wick_window_t* window, size_t extra, rounded_t* out_rounded) {
  WICK_TRY(allocate(input, window, extra, out_rounded));
  const size_t images = (size_t)input->sizes[0];
  const size_t height = out_rounded->sizes[0] * out_rounded->sizes[1];
  WICK_SCOPED_BLOCK wick_grid_t* grids = wick_block_allocate(images * height, sizeof *grids);
  if (!grids) {
    wick_block_release(out_rounded->values);
    return WICK_OUT_OF_MEMORY;
  }
  const job_t job = {
      .input = input,
      .padding = window->padding,
      .rounded = out_rounded,
      .row_grids = grids,
      .rows = images * height,
      .task_rows = divide_up(TASK_VALUES, out_rounded->sizes[2] * out_rounded->channels),
  };
  const size_t tasks = divide_up(job.rows, job.task_rows);
  if (grid.step == 0.0F) wick_parallel_for(tasks, find_ranges, &job);
  for (size_t image = 0; image < images; image++) {
    wick_grid_t* own = grids + image * height;
    const wick_grid_t chosen =
        grid.step == 0.0F ? fit_to_ranges(own, height, (int)(grid.high - grid.low)) : grid;
    for (size_t row = 0; row < height; row++) own[row] = chosen;
    out_rounded->steps[image] = isfinite(chosen.step) ? chosen.step : NAN;
  }
  wick_parallel_for(tasks, round_rows, &job);
  for (size_t image = 0; image < images; image++) {
    for (size_t row = image * height; row < (image + 1) * height; row++) {
      if (isnan(grids[row].step)) out_rounded->steps[image] = NAN;
    }
  }
  return WICK_OK;
}
