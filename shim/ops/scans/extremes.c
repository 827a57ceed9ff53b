// cummax, cummin and amax.

#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/sorting/picking.h"

wick_status_t wick_aten_cummax(const wick_tensor_t* self, int64_t dim, wick_tensor_t** out_values,
                               wick_tensor_t** out_indices) {
  const wick_pick_t pick = {.picker = wick_pick_running_greatest};
  return wick_op_pick("cummax", self, dim, NULL, pick, out_values, out_indices);
}

wick_status_t wick_aten_cummin(const wick_tensor_t* self, int64_t dim, wick_tensor_t** out_values,
                               wick_tensor_t** out_indices) {
  const wick_pick_t pick = {.picker = wick_pick_running_least};
  return wick_op_pick("cummin", self, dim, NULL, pick, out_values, out_indices);
}

wick_status_t wick_aten_amax(const wick_tensor_t* self, wick_ints_t dim, bool keepdim,
                             wick_tensor_t** out_tensor) {
  bool listed[WICK_MAX_RANK] = {false};
  for (int64_t i = 0; i < dim.count; i++) {
    int dimension;
    WICK_TRY(wick_check_dimension("amax", dim.values[i], self->rank, &dimension));
    WICK_REQUIRE(!listed[dimension], "amax: dimension %d is listed twice; once is the limit",
                 dimension);
    listed[dimension] = true;
  }
  // From the last, so that dropping a dimension leaves the others their numbers. An empty list
  // means all of them.
  const wick_pick_t pick = {.picker = wick_pick_greatest};
  for (int d = self->rank ? self->rank - 1 : 0; d >= 0; d--) {
    if (dim.count > 0 && !listed[d]) continue;
    WICK_SCOPED wick_tensor_t* so_far = wick_move(out_tensor);
    WICK_SCOPED wick_tensor_t* indices = NULL;
    WICK_TRY(
        wick_op_pick_one("amax", so_far ? so_far : self, d, keepdim, pick, out_tensor, &indices));
  }
  return WICK_OK;
}
