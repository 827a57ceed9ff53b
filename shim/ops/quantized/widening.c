#include "backends/aten_lite/quantized/layers.h"
#include "shim/core/copy.h"
#include "shim/core/view.h"
#include "shim/ops/checks.h"
#include "shim/ops/quantized/layers.h"

static const char op[] = "widen";

wick_status_t wick_op_widen_float16(const wick_tensor_t* weight, wick_tensor_t** out_weight) {
  *out_weight = NULL;
  WICK_TRY(wick_check_operand(op, "the weight", weight, WICK_FLOAT16, -1));
  WICK_SCOPED wick_tensor_t* dense = NULL;
  WICK_TRY(wick_tensor_contiguous(weight, &dense));
  WICK_TRY(wick_tensor_empty(WICK_FLOAT32, weight->sizes, NULL, weight->rank, out_weight));
  wick_lite_widen_float16(dense, *out_weight);
  return WICK_OK;
}

wick_status_t wick_op_widen_integers(const wick_tensor_t* weight, const wick_tensor_t* table,
                                     wick_tensor_t** out_weight, wick_tensor_t** out_bias) {
  *out_weight = *out_bias = NULL;
  WICK_REQUIRE(weight, "%s: there is no weight", op);
  const bool in_halves = weight->dtype == WICK_UINT8;
  WICK_TRY(wick_check_operand(op, "the weight", weight, in_halves ? WICK_UINT8 : WICK_INT8, -1));
  WICK_TRY(wick_check_operand(op, "the table", table, WICK_FLOAT32, 2));
  WICK_SCOPED wick_tensor_t* dense_weight = NULL;
  WICK_SCOPED wick_tensor_t* dense_table = NULL;
  WICK_TRY(wick_tensor_contiguous(weight, &dense_weight));
  WICK_TRY(wick_tensor_contiguous(table, &dense_table));
  const int64_t count = wick_tensor_numel(weight) * (in_halves ? 2 : 1);
  const int64_t groups = table->sizes[1] / 2;
  WICK_REQUIRE(weight->rank >= 2 && count > 0 && table->sizes[0] == weight->sizes[0] &&
                   table->sizes[1] % 2 == 1 && groups > 0 && count / weight->sizes[0] % groups == 0,
               "%s: a weight of %s with a table of %s; they must have equal groups for each output",
               op, wick_shape_text(weight).text, wick_shape_text(table).text);

  wick_tensor_t shape = *weight;
  if (in_halves) shape.sizes[shape.rank - 1] *= 2;
  WICK_TRY(wick_tensor_empty(WICK_FLOAT32, shape.sizes, NULL, shape.rank, out_weight));
  wick_lite_widen_integers(dense_weight, dense_table, *out_weight);
  const wick_tensor_t biases = wick_view_select(table, 1, 0);
  return wick_tensor_clone(&biases, out_bias);
}
