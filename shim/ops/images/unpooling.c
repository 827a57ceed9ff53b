#include "backends/aten_lite/images/images.h"
#include "shim/core/copy.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/images/layout.h"

static wick_status_t unpool(const char* op, int axes, const wick_tensor_t* input,
                            const wick_tensor_t* indices, wick_ints_t sizes, bool channels_last,
                            wick_tensor_t** out_result) {
  wick_tensor_t shape;
  WICK_TRY(wick_resized_image(op, input, axes, sizes, &shape));
  WICK_TRY(wick_check_operand(op, "the indices", indices, WICK_INT64, -1));
  WICK_REQUIRE(wick_tensor_same_sizes(indices, input), "%s: indices of %s; the input is %s", op,
               wick_shape_text(indices).text, wick_shape_text(input).text);
  WICK_SCOPED wick_tensor_t* values = NULL;
  WICK_SCOPED wick_tensor_t* places = NULL;
  WICK_SCOPED wick_tensor_t* result = NULL;
  WICK_TRY(wick_tensor_contiguous(input, &values));
  WICK_TRY(wick_tensor_contiguous(indices, &places));
  WICK_TRY(wick_tensor_empty(input->dtype, shape.sizes, NULL, shape.rank, &result));
  if (wick_tensor_numel(result) > 0) {
    const wick_tensor_t planes = wick_image_planes(values, axes);
    const wick_tensor_t out = wick_image_planes(result, axes);
    WICK_TRY(wick_lite_unpool(op, &planes, wick_tensor_data(places), &out));
  }
  return wick_image_result(result, input->dtype, channels_last, out_result);
}

wick_status_t wick_aten_max_unpool2d(const wick_tensor_t* self, const wick_tensor_t* indices,
                                     wick_ints_t output_size, wick_tensor_t** out_tensor) {
  const bool channels_last = self->rank == 4 && wick_suggests_channels_last(self);
  return unpool("max_unpool2d", 2, self, indices, output_size, channels_last, out_tensor);
}

// The stride and the padding are checked, but the indices alone say where each value goes.
wick_status_t wick_aten_max_unpool3d(const wick_tensor_t* self, const wick_tensor_t* indices,
                                     wick_ints_t output_size, wick_ints_t stride,
                                     wick_ints_t padding, wick_tensor_t** out_tensor) {
  static const char op[] = "max_unpool3d";
  WICK_REQUIRE(stride.count == 3 && padding.count == 3,
               "%s: %" PRId64 " strides and %" PRId64 " paddings; there must be 3 of each", op,
               stride.count, padding.count);
  for (int axis = 0; axis < 3; axis++) {
    WICK_REQUIRE(stride.values[axis] > 0, "%s: stride %" PRId64 "; it must be positive", op,
                 stride.values[axis]);
  }
  return unpool(op, 3, self, indices, output_size, false, out_tensor);
}
