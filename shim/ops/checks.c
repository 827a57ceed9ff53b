#include "shim/ops/checks.h"

#include "shim/core/copy.h"
#include "shim/core/view.h"

wick_status_t wick_check_operand(const char* op, const char* what, const wick_tensor_t* tensor,
                                 wick_dtype_t dtype, int rank) {
  WICK_TRY(wick_tensor_check(op, what, tensor));
  WICK_REQUIRE(tensor->dtype == dtype, "%s: %s has dtype %s; it must be %s", op, what,
               wick_dtype_name(tensor->dtype), wick_dtype_name(dtype));
  WICK_REQUIRE(rank < 0 || tensor->rank == rank, "%s: %s has rank %d; it must be %d", op, what,
               tensor->rank, rank);
  return WICK_OK;
}

wick_status_t wick_check_dimension(const char* op, int64_t dimension, int rank,
                                   int* out_dimension) {
  const int count = rank ? rank : 1;
  WICK_REQUIRE(dimension >= -count && dimension < count,
               "%s: dimension %" PRId64 "; it must be from %d to %d", op, dimension, -count,
               count - 1);
  *out_dimension = (int)(dimension < 0 ? dimension + count : dimension);
  return WICK_OK;
}

wick_status_t wick_check_distinct_dimensions(const char* op, wick_ints_t dimensions, int rank,
                                             int* out_dimensions) {
  bool seen[WICK_MAX_RANK] = {false};
  for (int64_t i = 0; i < dimensions.count; i++) {
    int dimension = 0;
    WICK_TRY(wick_check_dimension(op, dimensions.values[i], rank, &dimension));
    WICK_REQUIRE(!seen[dimension], "%s: dimension %d comes twice; each may come once", op,
                 dimension);
    seen[dimension] = true;
    out_dimensions[i] = dimension;
  }
  return WICK_OK;
}

wick_status_t wick_check_placement(const char* op, const int32_t* layout, const int32_t* device) {
  // PyTorch's code for each of the two is 0.
  if (layout && *layout != 0) {
    return WICK_FAIL(WICK_UNSUPPORTED, "%s: layout %d; Wick has only strided tensors", op, *layout);
  }
  if (device && *device != 0) {
    return WICK_FAIL(WICK_UNSUPPORTED, "%s: device type %d; this build has only the CPU", op,
                     *device);
  }
  return WICK_OK;
}

wick_status_t wick_check_broadcast(const char* op, const int64_t* sizes, int rank,
                                   wick_tensor_t* shape) {
  while (shape->rank < rank) *shape = wick_view_unsqueeze(shape, 0);
  int64_t* common = shape->sizes + shape->rank - rank;
  for (int d = 0; d < rank; d++) {
    WICK_REQUIRE(sizes[d] == common[d] || sizes[d] == 1 || common[d] == 1,
                 "%s: sizes %" PRId64 " and %" PRId64
                 " in dimension %d; they must match, or one must be 1",
                 op, common[d], sizes[d], d - rank);
    if (sizes[d] != 1) common[d] = sizes[d];
  }
  return WICK_OK;
}

wick_status_t wick_check_floating(const char* op, const wick_tensor_t* tensor) {
  const wick_dtype_t dtype = tensor->dtype;
  WICK_REQUIRE(wick_dtype_kind(dtype) == WICK_KIND_FLOATING && wick_dtype_bytes(dtype) > 1,
               "%s: dtype %s; it must be float16, bfloat16, float32 or float64", op,
               wick_dtype_name(dtype));
  return WICK_OK;
}

wick_status_t wick_check_writable(const char* op, const char* what, const wick_tensor_t* tensor) {
  const int dimension = wick_tensor_repeating_dimension(tensor);
  WICK_REQUIRE(dimension < 0,
               "%s: %s has stride 0 in dimension %d; its elements must not share memory", op, what,
               dimension);
  return WICK_OK;
}

wick_status_t wick_check_bias(const char* op, const wick_tensor_t* bias, wick_dtype_t dtype,
                              int64_t count) {
  if (!bias) return WICK_OK;
  WICK_TRY(wick_check_operand(op, "the bias", bias, dtype, 1));
  WICK_REQUIRE(bias->sizes[0] == count, "%s: a bias of %" PRId64 "; there are %" PRId64 " outputs",
               op, bias->sizes[0], count);
  return WICK_OK;
}

wick_status_t wick_dense_parameters(const char* op, const wick_tensor_t* weight,
                                    const wick_tensor_t* bias, wick_tensor_t** out_weight,
                                    wick_tensor_t** out_bias) {
  WICK_TRY(wick_check_operand(op, "the weight", weight, WICK_FLOAT32, -1));
  WICK_TRY(wick_check_bias(op, bias, WICK_FLOAT32, weight->sizes[0]));
  WICK_TRY(wick_tensor_contiguous(weight, out_weight));
  return bias ? wick_tensor_contiguous(bias, out_bias) : WICK_OK;
}

wick_status_t wick_dense_residual(const char* op, const wick_epilogue_t* epilogue,
                                  const wick_tensor_t* result, wick_tensor_t** out_residual) {
  WICK_REQUIRE((unsigned)epilogue->activation <= WICK_HARDSWISH, "%s: activation %d is unknown", op,
               (int)epilogue->activation);
  WICK_REQUIRE(epilogue->min <= epilogue->max, "%s: the clamp's bounds are out of order", op);
  const wick_tensor_t* residual = epilogue->residual;
  if (!residual) return WICK_OK;
  WICK_TRY(wick_check_operand(op, "the residual", residual, WICK_FLOAT32, -1));
  WICK_REQUIRE(wick_tensor_same_sizes(residual, result), "%s: a residual of %s; the result is %s",
               op, wick_shape_text(residual).text, wick_shape_text(result).text);
  return wick_tensor_contiguous(residual, out_residual);
}
