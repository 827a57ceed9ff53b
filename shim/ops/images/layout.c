#include "shim/ops/images/layout.h"

#include "shim/core/view.h"
#include "shim/ops/window.h"

static wick_status_t check_size(const char* op, int64_t size, int least) {
  WICK_REQUIRE(size >= least, "%s: an axis of size %" PRId64 "; it must be at least %d", op, size,
               least);
  if (size > WICK_MAX_EXTENT) {
    return WICK_FAIL(WICK_UNSUPPORTED, "%s: an axis of size %" PRId64 "; Wick stops at %d", op,
                     size, WICK_MAX_EXTENT);
  }
  return WICK_OK;
}

wick_status_t wick_check_image(const char* op, const wick_tensor_t* image, int axes) {
  WICK_REQUIRE(image->rank == axes + 1 || image->rank == axes + 2,
               "%s: an input of %s; its rank must be %d or %d", op, wick_shape_text(image).text,
               axes + 1, axes + 2);
  for (int d = image->rank - axes; d < image->rank; d++)
    WICK_TRY(check_size(op, image->sizes[d], 1));
  return WICK_OK;
}

wick_status_t wick_resized_image(const char* op, const wick_tensor_t* image, int axes,
                                 wick_ints_t sizes, wick_tensor_t* out_shape) {
  WICK_TRY(wick_check_image(op, image, axes));
  WICK_REQUIRE(sizes.count == axes, "%s: %" PRId64 " output sizes; there must be %d", op,
               sizes.count, axes);
  *out_shape = *image;
  for (int axis = 0; axis < axes; axis++) {
    WICK_TRY(check_size(op, sizes.values[axis], 0));
    out_shape->sizes[image->rank - axes + axis] = sizes.values[axis];
  }
  return WICK_OK;
}

wick_tensor_t wick_image_planes(const wick_tensor_t* image, int axes) {
  int64_t sizes[WICK_AXES + 1] = {1, 1, 1, 1};
  for (int d = 0; d < image->rank; d++) {
    const int from_end = image->rank - d;
    sizes[from_end > axes ? 0 : WICK_AXES + 1 - from_end] *= image->sizes[d];
  }
  return wick_view_reshape(image, sizes, WICK_AXES + 1);
}

// Each dimension, from the channels outwards, must step over all of those before it. Strides that
// fit both layouts, as when there is one channel of one pixel, count as row-major.
bool wick_suggests_channels_last(const wick_tensor_t* image) {
  if (image->rank < 4 || image->strides[1] == 0 || wick_tensor_numel(image) == 0) return false;
  const wick_tensor_t moved = wick_view_move(image, 1, image->rank - 1);
  uint64_t covered = 0;
  for (int d = moved.rank - 1; d >= 0; d--) {
    const uint64_t stride = (uint64_t)moved.strides[d];
    if (stride < covered || (d == 0 && covered == (uint64_t)image->strides[1])) return false;
    covered = stride * (uint64_t)moved.sizes[d];
  }
  return true;
}

wick_status_t wick_image_result(const wick_tensor_t* computed, wick_dtype_t dtype,
                                bool channels_last, wick_tensor_t** out_result) {
  const int last = computed->rank - 1;
  const wick_tensor_t in_order = wick_view_move(computed, 1, channels_last ? last : 1);
  WICK_SCOPED wick_tensor_t* dense = NULL;
  WICK_TRY(wick_op_dense(&in_order, dtype, &dense));
  // A dimension of size 1 may have come through with any stride, and the next layer reads them all.
  const wick_tensor_t regular = wick_view_reshape(dense, dense->sizes, dense->rank);
  const wick_tensor_t result = wick_view_move(&regular, channels_last ? last : 1, 1);
  return wick_tensor_alias(&result, out_result);
}
