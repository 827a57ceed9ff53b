// A transposed convolution, one output row at a time. Each tap adds the product of an input row to
// every stride-th pixel, so nothing is multiplied by the zeros between them. The bias comes last,
// which makes the order of the sum ATen's.

#include <math.h>

#include "backends/xnnpack/convolution.h"
#include "backends/xnnpack/image.h"
#include "backends/xnnpack/panel.h"
#include "backends/xnnpack/tasks.h"

static size_t panel_stride(const product_t* product) { return (product->a.columns + 1) * NR; }

// Adds the tap at `column` of the window's `row_index`.
static void add_tap(const convolution_t* layer, const float* row, size_t row_index, int64_t column,
                    float* out) {
  const wick_window_t* window = layer->window;
  const product_t* product = &layer->product;
  // Input pixel x lands on x * stride + shift.
  const int64_t stride = window->stride[WIDTH_AXIS];
  const int64_t shift = column * window->dilation[WIDTH_AXIS] - window->padding[WIDTH_AXIS];
  const int64_t first = shift < 0 ? (-shift - 1) / stride + 1 : 0;
  const int64_t room = layer->out_sizes[3] - shift;
  const int64_t fitting = room > 0 ? (room - 1) / stride + 1 : 0;
  const int64_t end = fitting < layer->input_sizes[3] ? fitting : layer->input_sizes[3];
  if (first >= end) return;

  const size_t tap = row_index * (size_t)window->kernel[WIDTH_AXIS] + (size_t)column;
  panel_t panel = {.a_stride = (size_t)layer->input_sizes[CHANNEL_DIMENSION],
                   .rows = (size_t)(end - first),
                   .out_stride = end - first > 1 ? (size_t)stride * product->out_stride : 0};
  for (size_t channel = 0; channel < layer->channels; channel += MOST_DEPTH) {
    panel.a = row + (size_t)first * panel.a_stride + channel;
    panel.depth = smaller(MOST_DEPTH, layer->channels - channel);
    const float* weights = product->packed + (1 + tap * layer->channels + channel) * NR;
    for (size_t j = 0; j < product->n; j += NR) {
      panel.weights = weights + j / NR * panel_stride(product);
      panel.next_weights = j + NR < product->n ? panel.weights + panel_stride(product) : NULL;
      panel.addend = panel.out = out + (size_t)(first * stride + shift) * product->out_stride + j;
      panel.columns = smaller(NR, product->n - j);
      ISA(multiply_panel)(&panel);
    }
  }
}

static void finish_row(const product_t* product, size_t first, size_t width) {
  // With no terms, a product is its bias and its epilogue.
  for (size_t j = 0; j < product->n; j += NR) {
    panel_t panel = {.a = product->packed,
                     .rows = width,
                     .weights = product->packed,
                     .bias = product->packed + j / NR * panel_stride(product),
                     .addend = product->out + first + j,
                     .out = product->out + first + j,
                     .out_stride = product->out_stride,
                     .columns = smaller(NR, product->n - j)};
    ISA(multiply_panel)(&panel);
  }
  finish_t finish = ISA(plan_finish)(NULL, false);
  finish.pass = product->finish ? product->finish->pass
                                : (wick_epilogue_t){.min = -INFINITY, .max = INFINITY};
  finish.residual = product->residual;
  finish.has_pass = product->finish || product->residual;
  ISA(finish)(&finish, product->out, first, width, product->n, product->out_stride);
}

static void make_row(const void* context, size_t thread, size_t index) {
  (void)thread;
  const convolution_t* layer = context;
  const product_t* product = &layer->product;
  const size_t width = (size_t)layer->out_sizes[3];
  const size_t first = index * width * product->out_stride;
  float* out = product->out + first;
  for (size_t x = 0; x < width; x++) {
    memset(out + x * product->out_stride, 0, product->n * sizeof(float));
  }
  int64_t pixel[WICK_AXES + 1];
  locate_pixel(index * width, layer->out_sizes, pixel);
  for (size_t i = 0; i < window_rows(layer->window); i++) {
    const float* row = input_row(layer->input, layer->input_sizes, layer->window, pixel, i);
    for (int64_t column = 0; row && column < layer->window->kernel[WIDTH_AXIS]; column++) {
      add_tap(layer, row, i, column, out);
    }
  }
  finish_row(product, first, width);
}

void ISA(convolve_transposed)(const convolution_t* layer) {
  const product_t* product = &layer->product;
  share_tasks(product->a.rows / (size_t)layer->out_sizes[3],
              (uint64_t)product->a.rows * product->n * layer->channels, make_row, layer);
}
