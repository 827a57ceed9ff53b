// Packing here only joins the scales and the weight, in that order.

#include "backends/aten_lite/quantized/layers.h"

#include <string.h>

#include "backends/aten_lite/small_float.h"
#include "backends/aten_lite/taps.h"
#include "shim/core/view.h"

static wick_status_t join(const wick_tensor_t* weight, const wick_tensor_t* scales,
                          size_t scale_bytes, wick_tensor_t** out_packed) {
  const size_t first = (size_t)wick_tensor_numel(scales) * scale_bytes;
  const size_t second = (size_t)wick_tensor_numel(weight);
  WICK_TRY(wick_empty_quantized(weight, (int64_t)first + (int64_t)second, out_packed));
  char* packed = wick_tensor_data(*out_packed);
  memcpy(packed, wick_tensor_data(scales), first);
  memcpy(packed + first, wick_tensor_data(weight), second);
  return WICK_OK;
}

wick_status_t wick_lite_pack_int8(const wick_tensor_t* weight, const wick_tensor_t* scales,
                                  wick_tensor_t** out_packed) {
  return join(weight, scales, sizeof(float), out_packed);
}

wick_status_t wick_lite_pack_int8_blocks(const wick_tensor_t* weight, const wick_tensor_t* scales,
                                         wick_tensor_t** out_packed) {
  return join(weight, scales, sizeof(float), out_packed);
}

wick_status_t wick_lite_pack_int4(const wick_tensor_t* weight, const wick_tensor_t* scales,
                                  wick_tensor_t** out_packed) {
  return join(weight, scales, sizeof(uint16_t), out_packed);
}

static wick_grid_t fit_grid(const float* values, int64_t count, int steps) {
  float least = 0.0F;
  float most = 0.0F;
  for (int64_t i = 0; i < count; i++) {
    least = fminf(least, values[i]);
    most = fmaxf(most, values[i]);
  }
  return wick_fit_grid(least, most, steps);
}

// Returns the grid's step, or NaN if a value has no place on it.
static float round_to_grid(const float* values, int64_t count, wick_grid_t grid, int16_t* out) {
  const float per_step = 1.0F / grid.step;
  for (int64_t i = 0; i < count; i++) {
    const float steps = values[i] * per_step;
    if (isnan(steps)) grid.step = NAN;
    out[i] = (int16_t)(isnan(steps) ? 0.0F : fminf(fmaxf(rintf(steps), grid.low), grid.high));
  }
  return isfinite(grid.step) ? grid.step : NAN;
}

static int32_t window_sum(const wick_tensor_t* input, const int16_t* image,
                          const wick_window_t* window, const int64_t* pixel, const int8_t* filter) {
  const int64_t channels = input->sizes[WICK_AXES + 1];
  int32_t sum = 0;
  for (int64_t tap = 0; tap < tap_count(window); tap++, filter += channels) {
    const int64_t source = tap_source(input, window, pixel, tap);
    for (int64_t c = 0; source >= 0 && c < channels; c++) sum += image[source + c] * filter[c];
  }
  return sum;
}

wick_status_t wick_lite_int8_convolution(const wick_tensor_t* input, wick_grid_t grid,
                                         const wick_tensor_t* packed, const wick_window_t* window,
                                         const wick_tail_t* tail, const wick_tensor_t* out) {
  const int64_t count = wick_tensor_numel(input) / input->sizes[0];
  WICK_SCOPED_BLOCK int16_t* image = wick_block_allocate((uint64_t)count, sizeof *image);
  if (!image) return WICK_OUT_OF_MEMORY;
  const int64_t filters = packed->sizes[0];
  const int64_t terms = tap_count(window) * input->sizes[WICK_AXES + 1];
  const float* scales = wick_tensor_data(packed);
  const int8_t* weight = (const int8_t*)(scales + filters);
  float* y = wick_tensor_data(out);
  for (int64_t i = 0; i < input->sizes[0]; i++) {
    const float* x = (const float*)wick_tensor_data(input) + i * count;
    const float step = round_to_grid(
        x, count, grid.step == 0.0F ? fit_grid(x, count, (int)(grid.high - grid.low)) : grid,
        image);
    for (int64_t pixel[WICK_AXES + 1] = {0}; pixel[0] == 0; wick_next_pixel(pixel, out->sizes)) {
      for (int64_t f = 0; f < filters; f++) {
        const int32_t sum = window_sum(input, image, window, pixel, weight + f * terms);
        *y++ = (float)sum * scales[f] * step + (tail->bias ? tail->bias[f] : 0.0F);
      }
    }
  }
  wick_lite_finish(&tail->epilogue, out);
  return WICK_OK;
}

wick_status_t wick_lite_int8_linear(const wick_tensor_t* input, wick_grid_t grid,
                                    const wick_tensor_t* packed, const wick_tail_t* tail,
                                    const wick_tensor_t* out) {
  const wick_window_t point = {.kernel = {1, 1, 1}, .stride = {1, 1, 1}, .dilation = {1, 1, 1}};
  const int64_t m = input->sizes[0];
  const wick_tensor_t images =
      wick_view_reshape(input, (const int64_t[]){m, 1, 1, 1, input->sizes[1]}, WICK_AXES + 2);
  const wick_tensor_t results =
      wick_view_reshape(out, (const int64_t[]){m, 1, 1, 1, out->sizes[1]}, WICK_AXES + 2);
  return wick_lite_int8_convolution(&images, grid, packed, &point, tail, &results);
}

// Adds to each of `totals` one pixel's channels times that filter's. Filters are `terms` apart.
static void add_blocks(const float* x, int64_t channels, const int8_t* weight, int64_t terms,
                       float* totals, int64_t filters) {
  for (int64_t first = 0; first < channels; first += WICK_BLOCK_CHANNELS) {
    const int64_t left = channels - first;
    const int64_t count = left < WICK_BLOCK_CHANNELS ? left : WICK_BLOCK_CHANNELS;
    int16_t rounded[WICK_BLOCK_CHANNELS];
    const float step =
        round_to_grid(x + first, count, fit_grid(x + first, count, WICK_BLOCK_STEPS), rounded);
    for (int64_t f = 0; f < filters; f++) {
      int32_t sum = 0;
      for (int64_t c = 0; c < count; c++) sum += rounded[c] * weight[f * terms + first + c];
      totals[f] += (float)sum * step;
    }
  }
}

wick_status_t wick_lite_int8_block_convolution(const wick_tensor_t* input,
                                               const wick_tensor_t* packed,
                                               const wick_window_t* window, const wick_tail_t* tail,
                                               const wick_tensor_t* out) {
  const int64_t filters = packed->sizes[0];
  const int64_t channels = input->sizes[WICK_AXES + 1];
  const int64_t taps = tap_count(window);
  const float* scales = wick_tensor_data(packed);
  const int8_t* weight = (const int8_t*)(scales + filters);
  const float* x = wick_tensor_data(input);
  float* y = wick_tensor_data(out);
  for (int64_t pixel[WICK_AXES + 1] = {0}; pixel[0] < out->sizes[0];
       wick_next_pixel(pixel, out->sizes), y += filters) {
    memset(y, 0, (size_t)filters * sizeof *y);
    for (int64_t tap = 0; tap < taps; tap++) {
      const int64_t source = tap_source(input, window, pixel, tap);
      if (source < 0) continue;
      add_blocks(x + source, channels, weight + tap * channels, taps * channels, y, filters);
    }
    for (int64_t f = 0; f < filters; f++)
      y[f] = y[f] * scales[f] + (tail->bias ? tail->bias[f] : 0.0F);
  }
  wick_lite_finish(&tail->epilogue, out);
  return WICK_OK;
}

wick_status_t wick_lite_int4_linear(const wick_tensor_t* input, const wick_tensor_t* packed,
                                    const wick_tail_t* tail, const wick_tensor_t* out) {
  const int64_t n = out->sizes[1];
  const int64_t groups = input->sizes[1] / WICK_INT4_GROUP;
  const uint16_t* scales = wick_tensor_data(packed);
  const uint8_t* weight = (const uint8_t*)(scales + n * groups);
  const float* x = wick_tensor_data(input);
  float* y = wick_tensor_data(out);
  for (int64_t i = 0; i < out->sizes[0]; i++, y += n) {
    for (int64_t j = 0; j < n; j++) y[j] = tail->bias ? tail->bias[j] : 0.0F;
    for (int64_t g = 0; g < groups; g++, x += WICK_INT4_GROUP) {
      float largest = 0.0F;
      for (int p = 0; p < WICK_INT4_GROUP; p++) largest = fmaxf(largest, fabsf(x[p]));
      const wick_grid_t grid = {wick_int4_input_step(largest), -WICK_INT4_INPUT_STEPS,
                                WICK_INT4_INPUT_STEPS};
      int16_t rounded[WICK_INT4_GROUP];
      const float step = round_to_grid(x, WICK_INT4_GROUP, grid, rounded);
      for (int64_t j = 0; j < n; j++) {
        const int64_t group = j * groups + g;
        int32_t sum = 0;
        for (int p = 0; p < WICK_INT4_GROUP; p++) {
          sum += rounded[p] * wick_int4_at(weight, group * WICK_INT4_GROUP + p);
        }
        y[j] += (float)sum * (wick_small_float_decode(WICK_BFLOAT16, scales[group]) * step);
      }
    }
  }
  wick_lite_finish(&tail->epilogue, out);
  return WICK_OK;
}
