#include "backends/xnnpack/convolution.h"

#include "backends/xnnpack/depthwise.h"
#include "backends/xnnpack/image.h"

wick_status_t ISA(pack_convolution)(const wick_tensor_t* weight, const wick_tensor_t* bias,
                                    const wick_window_t* window, wick_tensor_t** out_packed) {
  const float* biases = bias ? wick_tensor_data(bias) : NULL;
  if (is_depthwise(weight, window)) return ISA(pack_depthwise)(weight, biases, window, out_packed);

  const size_t n = (size_t)(weight->sizes[0] / window->groups);
  const size_t k = window_taps(window) * (size_t)weight->sizes[weight->rank - 1];
  if (window->groups == 1) return ISA(pack_weight)(weight, bias, (int64_t)k, out_packed);
  const int64_t per_group = packed_count((int64_t)k, (int64_t)n);
  WICK_TRY(wick_tensor_empty_packed(weight, per_group * window->groups, out_packed));
  const float* filters = wick_tensor_data(weight);
  float* packed = wick_tensor_data(*out_packed);
  for (size_t group = 0; group < (size_t)window->groups; group++, packed += per_group) {
    const matrix_t matrix = {filters + group * n * k, k, n, 1, k};
    ISA(pack)(matrix, biases ? biases + group * n : NULL, packed);
  }
  return WICK_OK;
}

static bool is_pointwise(const convolution_t* layer) {
  const wick_window_t* window = layer->window;
  bool pointwise = true;
  for (int axis = 0; axis < WICK_AXES; axis++) {
    pointwise &= window->kernel[axis] == 1 && window->stride[axis] == 1 &&
                 window->padding[axis] == 0 &&
                 layer->input_sizes[axis + 1] == layer->out_sizes[axis + 1];
  }
  return pointwise;
}

static wick_status_t convolve_group(const convolution_t* layer) {
  if (is_pointwise(layer)) {
    product_t product = layer->product;
    product.a.data = layer->input;
    product.a.row_stride = (size_t)layer->input_sizes[CHANNEL_DIMENSION];
    return ISA(gemm)(&product);
  }
  if (layer->window->transposed) {
    ISA(convolve_transposed)(layer);
    return WICK_OK;
  }
  bool done = false;
  if (ISA(winograd_pays)(layer)) WICK_TRY(ISA(convolve_winograd)(layer, &done));
  return done ? WICK_OK : ISA(convolve_patches)(layer);
}

wick_status_t ISA(convolution)(const wick_tensor_t* input, const wick_tensor_t* packed,
                               const wick_window_t* window, const wick_epilogue_t* epilogue,
                               const wick_tensor_t* out) {
  if (is_depthwise(packed, window)) return ISA(depthwise)(input, packed, window, epilogue, out);

  const size_t out_channels = (size_t)out->sizes[CHANNEL_DIMENSION];
  const size_t channels = (size_t)(input->sizes[CHANNEL_DIMENSION] / window->groups);
  const size_t k = window_taps(window) * channels;
  const size_t n = out_channels / (size_t)window->groups;
  convolution_t whole = {
      .window = window,
      .input = wick_tensor_data(input),
      .input_sizes = input->sizes,
      .out_sizes = out->sizes,
      .channels = channels,
      .product = {.a = {.rows = (size_t)wick_tensor_numel(out) / out_channels, .columns = k},
                  .packed = wick_tensor_data(packed),
                  .n = n,
                  .out = wick_tensor_data(out),
                  .out_stride = out_channels},
  };
  finish_t finish;
  ISA(set_epilogue)(&whole.product, epilogue, &finish);
  for (size_t group = 0; group < (size_t)window->groups; group++) {
    convolution_t layer = whole;
    if (layer.input) layer.input += group * channels;
    layer.product.packed += group * (size_t)packed_count((int64_t)k, (int64_t)n);
    layer.product.out += group * n;
    if (layer.product.residual) layer.product.residual += group * n;
    WICK_TRY(convolve_group(&layer));
  }
  return WICK_OK;
}
