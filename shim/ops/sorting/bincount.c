#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/factories/fill.h"
#include "shim/ops/indexing/operands.h"

static wick_status_t count_bins(const wick_tensor_t* bins, int64_t minlength, int64_t* out_count) {
  const int64_t* values = wick_tensor_data(bins);
  *out_count = minlength;
  for (int64_t i = 0; i < bins->sizes[0]; i++) {
    WICK_REQUIRE(values[i] >= 0 && values[i] < INT64_MAX,
                 "bincount: the input holds %" PRId64 "; that is no bin", values[i]);
    if (values[i] >= *out_count) *out_count = values[i] + 1;
  }
  return WICK_OK;
}

wick_status_t wick_aten_bincount(const wick_tensor_t* self, const wick_tensor_t* weights,
                                 int64_t minlength, wick_tensor_t** out_tensor) {
  WICK_REQUIRE(wick_dtype_kind(self->dtype) == WICK_KIND_INTEGER && self->rank == 1,
               "bincount: an input of %s %s; it must be a vector of integers",
               wick_dtype_name(self->dtype), wick_shape_text(self).text);
  WICK_REQUIRE(minlength >= 0, "bincount: minlength %" PRId64 "; it must not be negative",
               minlength);
  if (self->sizes[0] == 0) return wick_make_zeros(WICK_INT64, &minlength, 1, out_tensor);
  WICK_REQUIRE(!weights || wick_tensor_same_sizes(weights, self),
               "bincount: weights of %s; the input is %s", wick_shape_text(weights).text,
               wick_shape_text(self).text);
  WICK_SCOPED wick_tensor_t* bins = NULL;
  int64_t count;
  WICK_TRY(wick_op_dense(self, WICK_INT64, &bins));
  WICK_TRY(count_bins(bins, minlength, &count));

  if (!weights) {
    WICK_TRY(wick_make_zeros(WICK_INT64, &count, 1, out_tensor));
    const int64_t* values = wick_tensor_data(bins);
    int64_t* counts = wick_tensor_data(*out_tensor);
    for (int64_t i = 0; i < bins->sizes[0]; i++) counts[values[i]]++;
    return WICK_OK;
  }
  const wick_dtype_t dtype = weights->dtype == WICK_FLOAT32 ? WICK_FLOAT32 : WICK_FLOAT64;
  WICK_SCOPED wick_tensor_t* addends = NULL;
  WICK_TRY(wick_op_dense(weights, dtype, &addends));
  WICK_TRY(wick_make_zeros(dtype, &count, 1, out_tensor));
  // The bins are the steps.
  wick_selection_t selection = {**out_tensor, *bins};
  selection.base.sizes[0] = bins->sizes[0];
  selection.base.strides[0] = 0;
  wick_lite_scatter_fold(&selection, addends, WICK_REDUCE_SUM);
  return WICK_OK;
}
