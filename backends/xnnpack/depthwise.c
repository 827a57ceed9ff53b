// The microkernels take 9 or 25 taps, so a window is padded to one of those, and a larger one takes
// several passes. Taps go column by column: neighbouring windows can then share their pointers.

#include "backends/xnnpack/depthwise.h"

#include "backends/xnnpack/gemm.h"
#include "backends/xnnpack/image.h"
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

// Fills the pointers for one row of output. Each pixel's begin `step` after the one before's.
static void point_at_row(const wick_tensor_t* input, const wick_window_t* window,
                         const float* const* rows, const float* zeros, size_t width, size_t step,
                         const float** pointers) {
  const size_t row_count = window_rows(window);
  const size_t taps = window_taps(window);
  const size_t columns = taps / row_count;
  const size_t shared_columns = step < taps ? columns - step / row_count : 0;
  const size_t channels = (size_t)window->groups;
  for (size_t x = 0; x < width; x++, pointers += step) {
    for (size_t column = x ? shared_columns : 0; column < columns; column++) {
      const int64_t source =
          wick_window_source(window, WIDTH_AXIS, (int64_t)x, (int64_t)column, input->sizes[3]);
      for (size_t row = 0; row < row_count; row++) {
        pointers[column * row_count + row] =
            source < 0 || !rows[row] ? zeros : rows[row] + (size_t)source * channels;
      }
    }
  }
}

wick_status_t ISA(depthwise)(const wick_tensor_t* input, const wick_tensor_t* packed,
                             const wick_window_t* window, const wick_epilogue_t* epilogue,
                             const wick_tensor_t* out) {
  const size_t channels = (size_t)window->groups;
  const size_t width = (size_t)out->sizes[3];
  const size_t row_length = width * channels;
  const size_t per_pass = taps_per_pass(window);
  const size_t padded = padded_taps(window);
  const bool overlaps = padded == window_taps(window) && !window->transposed &&
                        window->dilation[WIDTH_AXIS] == 1 &&
                        window->stride[WIDTH_AXIS] < window->kernel[WIDTH_AXIS];
  const size_t step = overlaps ? (size_t)window->stride[WIDTH_AXIS] * window_rows(window) : padded;
  const uint64_t pointer_count = (uint64_t)width * step + padded;

  WICK_SCOPED wick_tensor_t* image = NULL;
  WICK_TRY(with_slack(input, &image));
  WICK_SCOPED_BLOCK float* zeros = allocate_zeros(channels);
  WICK_SCOPED_BLOCK float* partial = wick_block_allocate(row_length, sizeof(float));
  WICK_SCOPED_BLOCK const float** rows = wick_block_allocate(window_rows(window), sizeof *rows);
  WICK_SCOPED_BLOCK const float** pointers = wick_block_allocate(pointer_count, sizeof *pointers);
  if (!zeros || !partial || !rows || !pointers) return WICK_OUT_OF_MEMORY;
  for (size_t i = 0; i < pointer_count; i++) pointers[i] = zeros;

  const finish_t finish = ISA(plan_finish)(epilogue, padded > per_pass);
  float* data = wick_tensor_data(out);
  const size_t count = (size_t)wick_tensor_numel(out);
  const int64_t row_grid[] = {out->sizes[0], out->sizes[1], out->sizes[2], 1};
  int64_t pixel[WICK_AXES + 1] = {0};
  for (size_t first = 0; first < count; first += row_length, wick_next_pixel(pixel, row_grid)) {
    find_rows(image, window, pixel, rows);
    point_at_row(image, window, rows, zeros, width, step, pointers);
    const float* weights = wick_tensor_data(packed);
    for (size_t tap = 0; tap < padded; tap += per_pass, weights += weights_per_pass(window)) {
      (per_pass == 9 ? DEPTHWISE_9 : DEPTHWISE_25)(
          channels, width, pointers + tap, weights, tap ? partial : data + first,
          (intptr_t)(step * sizeof *pointers), 0, 0, zeros, &finish.clamp);
      if (tap == 0) continue;
      for (size_t i = 0; i < row_length; i++) data[first + i] += partial[i];
    }
    ISA(finish)(&finish, data, first, 1, row_length, row_length);
  }
  return WICK_OK;
}
