// Convolution as an indirect matrix product: for each tap the microkernel is given a pointer to the
// input pixel, or to zeros, so no patch is ever copied.

#include "backends/xnnpack/depthwise.h"
#include "backends/xnnpack/gemm.h"
#include "backends/xnnpack/image.h"
#include "shim/core/view.h"

wick_status_t ISA(pack_convolution)(const wick_tensor_t* weight, const wick_tensor_t* bias,
                                    const wick_window_t* window, wick_tensor_t** out_packed) {
  const float* biases = bias ? wick_tensor_data(bias) : NULL;
  if (is_depthwise(weight, window)) return ISA(pack_depthwise)(weight, biases, window, out_packed);

  const size_t n = (size_t)(weight->sizes[0] / window->groups);
  const size_t k = window_taps(window) * (size_t)weight->sizes[weight->rank - 1];
  const int64_t per_group = packed_count((int64_t)k, (int64_t)n, NR);
  WICK_TRY(wick_tensor_empty_packed(weight, per_group * window->groups, out_packed));
  const float* filters = wick_tensor_data(weight);
  float* packed = wick_tensor_data(*out_packed);
  for (size_t group = 0; group < (size_t)window->groups; group++, packed += per_group) {
    const matrix_t matrix = {filters + group * n * k, k, n, 1, k};
    ISA(pack)(matrix, biases ? biases + group * n : NULL, NR, packed);
  }
  return WICK_OK;
}

static bool is_pointwise(const wick_tensor_t* input, const wick_window_t* window,
                         const wick_tensor_t* out) {
  bool pointwise = window->groups == 1;
  for (int axis = 0; axis < WICK_AXES; axis++) {
    pointwise &= window->kernel[axis] == 1 && window->stride[axis] == 1 &&
                 window->padding[axis] == 0 && input->sizes[axis + 1] == out->sizes[axis + 1];
  }
  return pointwise;
}

// Hands out the output's pixels, MR at a time, as pointers for the microkernel.
typedef struct {
  const wick_tensor_t* input;
  const wick_window_t* window;
  const int64_t* out_sizes;
  const float* zeros;
  const float** rows;      // The input rows under `pixel`'s row.
  const float** pointers;  // [taps][MR]
  int64_t pixel[WICK_AXES + 1];
} tiler_t;

// Whether each row of each of the next windows is one run of memory. It can then be one long tap,
// which matters most to a first layer with its three channels.
static bool rows_are_runs(const tiler_t* tiler, size_t count) {
  const wick_window_t* window = tiler->window;
  if (window->transposed || window->groups > 1 || window->dilation[WIDTH_AXIS] > 1) return false;
  const int64_t width = tiler->out_sizes[3];
  const bool wraps = tiler->pixel[3] + (int64_t)count > width;
  const int64_t leftmost = wraps ? 0 : tiler->pixel[3];
  const int64_t rightmost = (wraps ? width : leftmost + (int64_t)count) - 1;
  const int64_t last_tap = window->kernel[WIDTH_AXIS] - 1;
  return wick_window_source(window, WIDTH_AXIS, leftmost, 0, tiler->input->sizes[3]) >= 0 &&
         wick_window_source(window, WIDTH_AXIS, rightmost, last_tap, tiler->input->sizes[3]) >= 0;
}

// Points at the next `count` pixels' windows. Returns how many taps each has.
static size_t next_tile(tiler_t* tiler, size_t count) {
  const wick_window_t* window = tiler->window;
  const size_t channels = (size_t)tiler->input->sizes[CHANNEL_DIMENSION];
  const size_t rows = window_rows(window);
  const size_t columns = rows_are_runs(tiler, count) ? 1 : (size_t)window->kernel[WIDTH_AXIS];
  for (size_t i = 0; i < count; i++, wick_next_pixel(tiler->pixel, tiler->out_sizes)) {
    if (tiler->pixel[3] == 0) find_rows(tiler->input, window, tiler->pixel, tiler->rows);
    for (size_t column = 0; column < columns; column++) {
      const int64_t x = wick_window_source(window, WIDTH_AXIS, tiler->pixel[3], (int64_t)column,
                                           tiler->input->sizes[3]);
      for (size_t row = 0; row < rows; row++) {
        tiler->pointers[(row * columns + column) * MR + i] =
            x < 0 || !tiler->rows[row] ? tiler->zeros : tiler->rows[row] + (size_t)x * channels;
      }
    }
  }
  // The microkernel computes MR rows even when it stores fewer.
  for (size_t i = count; i < MR; i++) {
    for (size_t tap = 0; tap < rows * columns; tap++) tiler->pointers[tap * MR + i] = tiler->zeros;
  }
  return rows * columns;
}

wick_status_t ISA(convolution)(const wick_tensor_t* input, const wick_tensor_t* packed,
                               const wick_window_t* window, const wick_epilogue_t* epilogue,
                               const wick_tensor_t* out) {
  if (is_depthwise(packed, window)) return ISA(depthwise)(input, packed, window, epilogue, out);

  const size_t out_channels = (size_t)out->sizes[CHANNEL_DIMENSION];
  const size_t pixels = (size_t)wick_tensor_numel(out) / out_channels;
  const size_t channels = (size_t)(input->sizes[CHANNEL_DIMENSION] / window->groups);
  const finish_t finish = ISA(plan_finish)(epilogue, false);
  const float* weights = wick_tensor_data(packed);
  float* data = wick_tensor_data(out);
  if (is_pointwise(input, window, out)) {
    const matrix_t a = {wick_tensor_data(input), pixels, channels, channels, 1};
    ISA(gemm)(a, weights, out_channels, &finish, data, out_channels);
    return WICK_OK;
  }

  WICK_SCOPED_BLOCK float* zeros = allocate_zeros(channels * (size_t)window->kernel[WIDTH_AXIS]);
  WICK_SCOPED_BLOCK const float** rows = wick_block_allocate(window_rows(window), sizeof *rows);
  WICK_SCOPED_BLOCK const float** pointers =
      wick_block_allocate(window_taps(window), MR * sizeof *pointers);
  if (!zeros || !rows || !pointers) return WICK_OUT_OF_MEMORY;

  const size_t n = out_channels / (size_t)window->groups;
  const size_t k = window_taps(window) * channels;
  const size_t block = column_block(k);
  for (size_t group = 0; group < (size_t)window->groups; group++) {
    for (size_t column = 0; column < n; column += block) {
      const size_t columns = smaller(block, n - column);
      tiler_t tiler = {input, window, out->sizes, zeros, rows, pointers, {0}};
      for (size_t pixel = 0; pixel < pixels; pixel += MR) {
        const size_t count = smaller(MR, pixels - pixel);
        const size_t taps = next_tile(&tiler, count);
        const size_t first = pixel * out_channels + group * n + column;
        INDIRECT_GEMM(count, columns, k / taps * sizeof(float), taps * MR * sizeof *pointers,
                      pointers, weights + column * (k + 1), data + first,
                      out_channels * sizeof(float), NR * sizeof(float),
                      group * channels * sizeof(float), zeros, &finish.clamp);
        ISA(finish)(&finish, data, first, count, columns, out_channels);
      }
    }
    weights += packed_count((int64_t)k, (int64_t)n, NR);
  }
  return WICK_OK;
}
