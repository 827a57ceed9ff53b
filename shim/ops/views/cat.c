#include "backends/aten_lite/aten_lite.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/promotion.h"

// PyTorch lets a tensor of sizes [0] join tensors of any sizes.
static bool is_skipped(const wick_tensor_t* tensor) {
  return tensor->rank == 1 && tensor->sizes[0] == 0;
}

wick_status_t wick_aten_cat(wick_tensors_t tensors, int64_t dim, wick_tensor_t** out_tensor) {
  WICK_REQUIRE(tensors.count > 0, "cat: no tensors; it needs one or more");
  wick_dtype_t dtype = tensors.values[0]->dtype;
  wick_tensor_t shape = *tensors.values[0];
  for (int64_t i = 0; i < tensors.count; i++) {
    const wick_tensor_t* part = tensors.values[i];
    WICK_REQUIRE(part->rank > 0, "cat: tensor %" PRId64 " is 0-d; each needs a dimension", i);
    WICK_TRY(wick_promote("cat", dtype, part->dtype, &dtype));
    if (is_skipped(&shape)) shape = *part;
  }
  if (is_skipped(&shape)) return wick_tensor_empty(dtype, shape.sizes, NULL, 1, out_tensor);

  int dimension = 0;
  WICK_TRY(wick_check_dimension("cat", dim, shape.rank, &dimension));
  int64_t total = 0;
  for (int64_t i = 0; i < tensors.count; i++) {
    const wick_tensor_t* part = tensors.values[i];
    if (is_skipped(part)) continue;
    if (part->rank == shape.rank) shape.sizes[dimension] = part->sizes[dimension];
    WICK_REQUIRE(wick_tensor_same_sizes(part, &shape),
                 "cat: tensor %" PRId64 " has sizes %s; outside dimension %d they must match %s", i,
                 wick_shape_text(part).text, dimension, wick_shape_text(&shape).text);
    WICK_REQUIRE(!__builtin_add_overflow(total, part->sizes[dimension], &total),
                 "cat: the sizes in dimension %d overflow", dimension);
  }
  shape.sizes[dimension] = total;
  WICK_TRY(wick_tensor_empty(dtype, shape.sizes, NULL, shape.rank, out_tensor));

  wick_tensor_t place = **out_tensor;
  for (int64_t i = 0; i < tensors.count; i++) {
    const wick_tensor_t* part = tensors.values[i];
    if (is_skipped(part)) continue;
    place.sizes[dimension] = part->sizes[dimension];
    wick_lite_convert(&place, part);
    place.offset += part->sizes[dimension] * place.strides[dimension];
  }
  return WICK_OK;
}
