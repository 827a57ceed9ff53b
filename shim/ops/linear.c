#include "shim/core/copy.h"
#include "shim/core/view.h"
#include "shim/ops/checks.h"
#include "shim/ops/cpu.h"

wick_status_t wick_op_pack_linear(const wick_tensor_t* weight, const wick_tensor_t* bias,
                                  wick_tensor_t** out_packed) {
  *out_packed = NULL;
  WICK_TRY(wick_check_operand("linear", "the weight", weight, WICK_FLOAT32, 2));
  WICK_SCOPED wick_tensor_t* dense_weight = NULL;
  WICK_SCOPED wick_tensor_t* dense_bias = NULL;
  WICK_TRY(wick_dense_parameters("linear", weight, bias, &dense_weight, &dense_bias));
  return WICK_CPU(pack_linear)(dense_weight, dense_bias, out_packed);
}

wick_status_t wick_op_linear(const wick_tensor_t* input, const wick_tensor_t* weight,
                             const wick_tensor_t* bias, const wick_epilogue_t* epilogue,
                             wick_tensor_t** out_result) {
  *out_result = NULL;
  WICK_TRY(wick_check_operand("linear", "the input", input, WICK_FLOAT32, -1));
  WICK_SCOPED wick_tensor_t* packed = NULL;
  WICK_TRY(weight->packed ? wick_tensor_alias(weight, &packed)
                          : wick_op_pack_linear(weight, bias, &packed));
  WICK_REQUIRE(packed->dtype == WICK_FLOAT32, "linear: the weight was not packed for it");
  WICK_REQUIRE(packed->rank == 2, "linear: the weight has rank %d; it must be 2", packed->rank);
  const int64_t n = packed->sizes[0];
  const int64_t k = packed->sizes[1];
  const int last = input->rank - 1;
  WICK_REQUIRE(last >= 0 && input->sizes[last] == k,
               "linear: an input of %s; its last size must be %" PRId64,
               wick_shape_text(input).text, k);

  wick_tensor_t shape = *input;
  shape.sizes[last] = n;
  WICK_SCOPED wick_tensor_t* result = NULL;
  WICK_SCOPED wick_tensor_t* residual = NULL;
  WICK_SCOPED wick_tensor_t* dense = NULL;
  WICK_TRY(wick_tensor_empty(WICK_FLOAT32, shape.sizes, NULL, shape.rank, &result));
  WICK_TRY(wick_dense_residual("linear", epilogue, result, &residual));
  if (wick_tensor_numel(result) > 0) {
    WICK_TRY(wick_tensor_contiguous(input, &dense));
    const int64_t m = wick_tensor_numel(result) / n;
    const wick_tensor_t rows = wick_view_reshape(dense, (const int64_t[]){m, k}, 2);
    const wick_tensor_t out = wick_view_reshape(result, (const int64_t[]){m, n}, 2);
    const wick_epilogue_t checked = {residual, epilogue->activation, epilogue->min, epilogue->max};
    WICK_TRY(WICK_CPU(linear)(&rows, packed, &checked, &out));
  }
  *out_result = wick_move(&result);
  return WICK_OK;
}
