#include "shim/core/copy.h"
#include "shim/core/order.h"
#include "shim/ops/checks.h"

wick_status_t wick_op_clone_strided(const wick_tensor_t* source, const int64_t* strides,
                                    wick_tensor_t** out_clone) {
  *out_clone = NULL;
  WICK_TRY(wick_check_operand("clone", "the source", source, source->dtype, -1));
  WICK_TRY(wick_tensor_empty(source->dtype, source->sizes, strides, source->rank, out_clone));
  wick_tensor_copy(*out_clone, source);
  return WICK_OK;
}

wick_status_t wick_op_clone(const wick_tensor_t* source, wick_tensor_t** out_clone) {
  *out_clone = NULL;
  WICK_TRY(wick_check_operand("clone", "the source", source, source->dtype, -1));
  WICK_TRY(wick_tensor_empty_in_order(source, source->dtype, NULL, out_clone));
  wick_tensor_copy(*out_clone, source);
  return WICK_OK;
}
