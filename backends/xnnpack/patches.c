// Convolution as a product with the input's patches, of which only a cached block exists at a time.

#include "backends/xnnpack/convolution.h"
#include "backends/xnnpack/image.h"
#include "backends/xnnpack/vector.h"

// Copies `terms` of one row of the window, for `count` pixels of one output row from `x` on.
// `row` is the input row that it lies over.
static void gather_row(const convolution_t* layer, const float* row, int64_t x, size_t count,
                       span_t terms, float* target, size_t target_stride) {
  const wick_window_t* window = layer->window;
  const size_t channels = layer->channels;
  const size_t pixel_stride = (size_t)layer->input_sizes[CHANNEL_DIMENSION];
  const int64_t width = layer->input_sizes[3];
  const int64_t dilation = window->dilation[WIDTH_AXIS];
  const int64_t stride = window->stride[WIDTH_AXIS];
  // Where the taps are one run of memory, which matters most to a first layer's three channels.
  const bool joined = dilation == 1 && pixel_stride == channels;
  const int64_t last_whole = joined ? width - window->kernel[WIDTH_AXIS] : -1;

  int64_t left = x * stride - window->padding[WIDTH_AXIS];
  for (; count; count--, left += stride, target += target_stride) {
    if (left >= 0 && left <= last_whole) {
      copy_floats(target, row + (size_t)left * channels + terms.first, terms.count);
      continue;
    }
    size_t channel = terms.first % channels;
    int64_t source = left + (int64_t)(terms.first / channels) * dilation;
    for (size_t done = 0; done < terms.count; source += dilation, channel = 0) {
      const size_t run = smaller(channels - channel, terms.count - done);
      if (source >= 0 && source < width) {
        copy_floats(target + done, row + (size_t)source * pixel_stride + channel, run);
      } else {
        memset(target + done, 0, run * sizeof(float));
      }
      done += run;
    }
  }
}

static void gather_patches(const void* context, span_t pixels, span_t depth, float* block) {
  const convolution_t* layer = context;
  const wick_window_t* window = layer->window;
  const size_t row_terms = (size_t)window->kernel[WIDTH_AXIS] * layer->channels;
  for (size_t done = 0; done < pixels.count;) {
    int64_t pixel[WICK_AXES + 1];
    locate_pixel(pixels.first + done, layer->out_sizes, pixel);
    const size_t count = smaller(pixels.count - done, (size_t)(layer->out_sizes[3] - pixel[3]));
    for (size_t term = 0; term < depth.count;) {
      const size_t first = (depth.first + term) % row_terms;
      const span_t terms = {first, smaller(row_terms - first, depth.count - term)};
      const float* row = input_row(layer->input, layer->input_sizes, window, pixel,
                                   (depth.first + term) / row_terms);
      float* target = block + done * depth.count + term;
      if (row) {
        gather_row(layer, row, pixel[3], count, terms, target, depth.count);
      } else {
        for (size_t i = 0; i < count; i++) {
          memset(target + i * depth.count, 0, terms.count * sizeof(float));
        }
      }
      term += terms.count;
    }
    done += count;
  }
}

wick_status_t ISA(convolve_patches)(const convolution_t* layer) {
  product_t product = layer->product;
  product.gather = gather_patches;
  product.gather_context = layer;
  return ISA(gemm)(&product);
}
