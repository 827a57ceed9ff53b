#include "shim/ops/window.h"

#include "shim/core/view.h"

static const int64_t limit = WICK_MAX_EXTENT;

static wick_status_t spell_out(const char* op, const char* what, wick_ints_t given, int axes,
                               int64_t least, int64_t* values) {
  WICK_REQUIRE(given.count == 0 || given.count == 1 || given.count == axes,
               "%s: %" PRId64 " values of %s; there must be 1 or %d", op, given.count, what, axes);
  for (int axis = 0; axis < WICK_AXES; axis++) {
    const int own = axis - (WICK_AXES - axes);
    const int64_t value = own < 0 || !given.count ? least : given.values[given.count > 1 ? own : 0];
    WICK_REQUIRE(value >= least && value <= limit,
                 "%s: %s %" PRId64 "; it must be from %" PRId64 " to %" PRId64, op, what, value,
                 least, limit);
    values[axis] = value;
  }
  return WICK_OK;
}

wick_status_t wick_window_make(const char* op, const wick_window_options_t* options, int rank,
                               wick_window_t* out_window) {
  const int axes = rank - 2;
  WICK_REQUIRE(axes >= 1 && axes <= WICK_AXES, "%s: rank %d; it must be from 3 to 5", op, rank);
  *out_window = (wick_window_t){.groups = options->groups, .transposed = options->transposed};
  WICK_TRY(spell_out(op, "kernel size", options->kernel, axes, 1, out_window->kernel));
  WICK_TRY(spell_out(op, "stride", options->stride, axes, 1, out_window->stride));
  WICK_TRY(spell_out(op, "padding", options->padding, axes, 0, out_window->padding));
  WICK_TRY(spell_out(op, "dilation", options->dilation, axes, 1, out_window->dilation));
  const int64_t* kernel = out_window->kernel;
  WICK_REQUIRE(kernel[0] * kernel[1] <= limit / kernel[2],
               "%s: the kernel has more than %" PRId64 " elements", op, limit);
  return WICK_OK;
}

wick_status_t wick_pooling_window(const char* op, const wick_window_options_t* options, int rank,
                                  wick_window_t* out_window) {
  wick_window_options_t with_stride = *options;
  if (options->stride.count == 0) with_stride.stride = options->kernel;
  WICK_TRY(wick_window_make(op, &with_stride, rank, out_window));
  for (int axis = 0; axis < WICK_AXES; axis++) {
    WICK_REQUIRE(out_window->padding[axis] <= out_window->kernel[axis] / 2,
                 "%s: padding %" PRId64 "; it must be at most half the kernel's %" PRId64, op,
                 out_window->padding[axis], out_window->kernel[axis]);
  }
  return WICK_OK;
}

static int64_t output_size(const wick_window_t* window, int axis, int64_t size, int64_t extra,
                           bool ceil_mode) {
  const int64_t stride = window->stride[axis];
  const int64_t padding = window->padding[axis];
  const int64_t span = window->dilation[axis] * (window->kernel[axis] - 1) + 1;
  if (window->transposed) return (size - 1) * stride - 2 * padding + span + extra;
  const int64_t room = size + 2 * padding - span + (ceil_mode ? stride - 1 : 0);
  if (room < 0) return 0;
  // The extra window of ceil_mode must start before the far padding.
  const int64_t last = room / stride;
  return ceil_mode && last * stride >= size + padding ? last : last + 1;
}

wick_status_t wick_window_sizes(const char* op, const wick_window_t* window,
                                const wick_window_options_t* options, int axes, int64_t* sizes) {
  int64_t extra[WICK_AXES];
  WICK_TRY(spell_out(op, "output padding", options->output_padding, axes, 0, extra));
  for (int d = 0; d < axes; d++) {
    const int axis = d + WICK_AXES - axes;
    const int64_t size = sizes[d];
    WICK_REQUIRE(size >= 1 && size <= limit,
                 "%s: size %" PRId64 " along axis %d; it must be from 1 to %" PRId64, op, size, d,
                 limit);
    WICK_REQUIRE(!window->transposed || extra[axis] < window->stride[axis] ||
                     extra[axis] < window->dilation[axis],
                 "%s: output padding %" PRId64 "; it must be below the stride or the dilation", op,
                 extra[axis]);
    sizes[d] = output_size(window, axis, size, extra[axis], options->ceil_mode);
    WICK_REQUIRE(sizes[d] >= 1,
                 "%s: size %" PRId64 " along axis %d is too small for a kernel of %" PRId64, op,
                 size, d, window->kernel[axis]);
  }
  return WICK_OK;
}

wick_status_t wick_window_result(const char* op, const wick_tensor_t* input,
                                 const wick_window_t* window, const wick_window_options_t* options,
                                 int64_t channels, wick_tensor_t** out_result) {
  wick_tensor_t shape = *input;
  shape.sizes[shape.rank - 1] = channels;
  WICK_TRY(wick_window_sizes(op, window, options, shape.rank - 2, shape.sizes + 1));
  return wick_tensor_empty(input->dtype, shape.sizes, NULL, shape.rank, out_result);
}

wick_tensor_t wick_with_three_axes(const wick_tensor_t* image) {
  wick_tensor_t view = *image;
  while (view.rank < WICK_AXES + 2) view = wick_view_unsqueeze(&view, 1);
  return view;
}
