// The microkernels take 9 or 25 taps, so a window is padded to one of those, and a larger one takes
// several passes. Taps go column by column: neighbouring windows can then share their pointers.

#include "backends/xnnpack/depthwise.h"

#include "backends/xnnpack/epilogue.h"
#include "backends/xnnpack/image.h"
#include "backends/xnnpack/packing.h"
#include "backends/xnnpack/tasks.h"
#include "shim/core/allocator.h"

static size_t taps_per_pass(const wick_window_t* window) {
  return window_taps(window) <= 9 ? 9 : 25;
}

static size_t padded_taps(const wick_window_t* window) {
  return wick_round_up(window_taps(window), taps_per_pass(window));
}

static size_t weights_per_pass(const wick_window_t* window) {
  return (size_t)packed_count((int64_t)taps_per_pass(window), window->groups, CR);
}

wick_status_t ISA(pack_depthwise)(const wick_tensor_t* weight, const float* bias,
                                  const wick_window_t* window, wick_tensor_t** out_packed) {
  const size_t channels = (size_t)window->groups;
  const size_t taps = window_taps(window);
  const size_t rows = window_rows(window);
  const size_t padded = padded_taps(window);
  WICK_SCOPED_BLOCK float* filters = allocate_zeros(channels * padded);
  if (!filters) return WICK_OUT_OF_MEMORY;
  const float* source = wick_tensor_data(weight);
  for (size_t channel = 0; channel < channels; channel++) {
    for (size_t row = 0; row < rows; row++) {
      for (size_t tap = row; tap < taps; tap += rows) filters[channel * padded + tap] = *source++;
    }
  }

  const size_t per_pass = taps_per_pass(window);
  const size_t passes = padded / per_pass;
  WICK_TRY(
      wick_tensor_empty_packed(weight, (int64_t)(passes * weights_per_pass(window)), out_packed));
  float* packed = wick_tensor_data(*out_packed);
  for (size_t pass = 0; pass < passes; pass++) {
    const matrix_t part = {filters + pass * per_pass, per_pass, channels, 1, padded};
    ISA(pack)(part, pass == 0 ? bias : NULL, CR, packed + pass * weights_per_pass(window));
  }
  return WICK_OK;
}

typedef struct {
  const wick_tensor_t* input;
  const wick_window_t* window;
  const wick_tensor_t* out;
  const float* weights;
  finish_t finish;
  const float* zeros;
  size_t step;  // From one pixel's pointers to the next's.
  size_t rows;
  size_t task_rows;
  // For each thread: the input rows under the window, those that the taps point into, and the taps.
  const float** pointers;
  size_t pointer_count;
  float* partials;  // An output row for each thread, if there are several passes.
} plan_t;

static void point_at_rows(const plan_t* plan, const float* const* rows, const float** taps) {
  const wick_window_t* window = plan->window;
  const size_t row_count = window_rows(window);
  const size_t columns = (size_t)window->kernel[WIDTH_AXIS];
  const size_t shared_columns =
      plan->step < window_taps(window) ? columns - plan->step / row_count : 0;
  const size_t channels = (size_t)window->groups;
  for (int64_t x = 0; x < plan->out->sizes[3]; x++, taps += plan->step) {
    for (size_t column = x ? shared_columns : 0; column < columns; column++) {
      const int64_t source =
          wick_window_source(window, WIDTH_AXIS, x, (int64_t)column, plan->input->sizes[3]);
      for (size_t row = 0; row < row_count; row++) {
        taps[column * row_count + row] =
            source < 0 || !rows[row] ? plan->zeros : rows[row] + (size_t)source * channels;
      }
    }
  }
}

// Whether `rows` are `earlier` moved on by one number of bytes, which a microkernel can add itself.
static bool find_shift(const float* const* rows, const float* const* earlier, size_t count,
                       size_t* out_shift) {
  bool found = false;
  for (size_t i = 0; i < count; i++) {
    if (!rows[i] != !earlier[i]) return false;
    if (!rows[i]) continue;
    const size_t shift = (uintptr_t)rows[i] - (uintptr_t)earlier[i];
    if (found && shift != *out_shift) return false;
    *out_shift = shift;
    found = true;
  }
  return found;
}

static void make_row(const plan_t* plan, const float** taps, size_t shift, size_t first,
                     float* partial) {
  const wick_window_t* window = plan->window;
  const size_t channels = (size_t)window->groups;
  const size_t width = (size_t)plan->out->sizes[3];
  const size_t per_pass = taps_per_pass(window);
  float* data = wick_tensor_data(plan->out);
  const float* weights = plan->weights;
  for (size_t tap = 0; tap < window_taps(window); tap += per_pass) {
    (per_pass == 9 ? DEPTHWISE_9 : DEPTHWISE_25)(
        channels, width, taps + tap, weights, tap ? partial : data + first,
        (intptr_t)(plan->step * sizeof *taps), 0, shift, plan->zeros, &plan->finish.clamp);
    weights += weights_per_pass(window);
    for (size_t i = 0; tap && i < width * channels; i++) data[first + i] += partial[i];
  }
  ISA(finish)(&plan->finish, data, first, 1, width * channels, width * channels);
}

static void make_rows(const void* context, size_t thread, size_t index) {
  const plan_t* plan = context;
  const size_t row_count = window_rows(plan->window);
  const size_t width = (size_t)plan->out->sizes[3];
  const size_t length = width * (size_t)plan->window->groups;
  const float** rows = plan->pointers + thread * plan->pointer_count;
  const float** pointed_at = rows + row_count;
  const float** taps = pointed_at + row_count;
  float* partial = plan->partials ? plan->partials + thread * length : NULL;
  const size_t end = smaller(plan->rows, (index + 1) * plan->task_rows);
  for (size_t row = index * plan->task_rows; row < end; row++) {
    int64_t pixel[WICK_AXES + 1];
    locate_pixel(row * width, plan->out->sizes, pixel);
    find_rows(plan->input, plan->window, pixel, rows);
    size_t shift = 0;
    if (!find_shift(rows, pointed_at, row_count, &shift)) {
      shift = 0;
      point_at_rows(plan, rows, taps);
      for (size_t i = 0; i < row_count; i++) pointed_at[i] = rows[i];
    }
    make_row(plan, taps, shift, row * length, partial);
  }
}

wick_status_t ISA(depthwise)(const wick_tensor_t* input, const wick_tensor_t* packed,
                             const wick_window_t* window, const wick_epilogue_t* epilogue,
                             const wick_tensor_t* out) {
  const size_t channels = (size_t)window->groups;
  const size_t width = (size_t)out->sizes[3];
  const size_t padded = padded_taps(window);
  const bool has_passes = padded > taps_per_pass(window);
  const bool overlaps = padded == window_taps(window) && !window->transposed &&
                        window->dilation[WIDTH_AXIS] == 1 &&
                        window->stride[WIDTH_AXIS] < window->kernel[WIDTH_AXIS];
  const size_t step = overlaps ? (size_t)window->stride[WIDTH_AXIS] * window_rows(window) : padded;
  const uint64_t pointer_count = 2 * window_rows(window) + (uint64_t)width * step + padded;
  const size_t threads = wick_thread_count();

  WICK_SCOPED wick_tensor_t* image = NULL;
  WICK_TRY(with_slack(input, &image));
  WICK_SCOPED_BLOCK float* zeros = allocate_zeros(channels);
  WICK_SCOPED_BLOCK float* partials =
      wick_block_allocate(has_passes ? width * channels : 0, threads * sizeof(float));
  WICK_SCOPED_BLOCK const float** pointers =
      wick_block_allocate(pointer_count, threads * sizeof *pointers);
  if (!zeros || !partials || !pointers) return WICK_OUT_OF_MEMORY;
  for (size_t thread = 0; thread < threads; thread++) {
    for (size_t i = 0; i < pointer_count; i++) {
      pointers[thread * pointer_count + i] = i < 2 * window_rows(window) ? NULL : zeros;
    }
  }

  const size_t count = (size_t)wick_tensor_numel(out);
  const size_t rows = count / (width * channels);
  const plan_t plan = {.input = image,
                       .window = window,
                       .out = out,
                       .weights = wick_tensor_data(packed),
                       .finish = ISA(plan_finish)(epilogue, has_passes),
                       .zeros = zeros,
                       .step = step,
                       .rows = rows,
                       .task_rows = divide_up(rows, threads * TASKS_PER_THREAD),
                       .pointers = pointers,
                       .pointer_count = (size_t)pointer_count,
                       .partials = has_passes ? partials : NULL};
  share_tasks(divide_up(rows, plan.task_rows), (uint64_t)count * padded, make_rows, &plan);
  return WICK_OK;
}
