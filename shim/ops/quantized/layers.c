#include "shim/ops/quantized/layers.h"

#include "backends/aten_lite/quantized/layers.h"
#include "shim/core/copy.h"
#include "shim/core/view.h"
#include "shim/ops/checks.h"
#include "shim/ops/cpu.h"
#include "shim/ops/window.h"

#ifdef WICK_CPU_XNNPACK
#include "backends/xnnpack/quantized/quantized_backend.h"
#endif

// A packed weight's dtype tells which layers it is for.
static const wick_dtype_t for_int8 = WICK_INT8;
static const wick_dtype_t for_int8_blocks = WICK_INT16;
static const wick_dtype_t for_int4 = WICK_UINT8;

// A layer's operands, row-major.
typedef struct {
  wick_tensor_t* input;
  wick_tensor_t* bias;
  wick_tensor_t* residual;
  wick_tensor_t* result;
  wick_tail_t tail;
} operands_t;

static void release_operands(operands_t* operands) {
  wick_tensor_release(operands->result);
  wick_tensor_release(operands->residual);
  wick_tensor_release(operands->bias);
  wick_tensor_release(operands->input);
}
#define SCOPED_OPERANDS __attribute__((cleanup(release_operands))) operands_t

// The result is there already.
static wick_status_t take_operands(const char* op, const wick_tensor_t* input,
                                   const wick_tensor_t* bias, const wick_epilogue_t* epilogue,
                                   operands_t* operands) {
  const wick_tensor_t* result = operands->result;
  WICK_TRY(wick_check_bias(op, bias, WICK_FLOAT32, result->sizes[result->rank - 1]));
  WICK_TRY(wick_dense_residual(op, epilogue, result, &operands->residual));
  if (bias) WICK_TRY(wick_tensor_contiguous(bias, &operands->bias));
  operands->tail = (wick_tail_t){bias ? wick_tensor_data(operands->bias) : NULL, *epilogue};
  operands->tail.epilogue.residual = operands->residual;
  return wick_tensor_contiguous(input, &operands->input);
}

static wick_status_t check_packed(const char* op, const wick_tensor_t* packed, wick_dtype_t dtype) {
  WICK_REQUIRE(packed && packed->packed && packed->dtype == dtype,
               "%s: the weight was not packed for it", op);
  return WICK_OK;
}

static wick_status_t check_grid(const char* op, wick_grid_t grid) {
  WICK_REQUIRE(grid.step == 0.0F || (grid.step >= FLT_MIN && grid.step <= FLT_MAX),
               "%s: the step must be 0, or a normal positive float", op);
  WICK_REQUIRE(grid.low <= 0.0F && grid.high >= 0.0F && grid.low < grid.high &&
                   grid.high - grid.low <= (float)WICK_INT8_MAX_STEPS,
               "%s: the bounds must take in 0, and be from 1 to %d apart", op, WICK_INT8_MAX_STEPS);
  return WICK_OK;
}

static wick_status_t prepare_linear(const char* op, const wick_tensor_t* input,
                                    const wick_tensor_t* packed, wick_dtype_t dtype,
                                    const wick_tensor_t* bias, const wick_epilogue_t* epilogue,
                                    operands_t* operands) {
  WICK_TRY(wick_check_operand(op, "the input", input, WICK_FLOAT32, -1));
  WICK_TRY(check_packed(op, packed, dtype));
  WICK_REQUIRE(packed->rank == 2, "%s: the weight has rank %d; it must be 2", op, packed->rank);
  const int64_t k = packed->sizes[1] * (dtype == for_int4 ? 2 : 1);
  const int last = input->rank - 1;
  WICK_REQUIRE(last >= 0 && input->sizes[last] == k,
               "%s: an input of %s; its last size must be %" PRId64, op,
               wick_shape_text(input).text, k);
  wick_tensor_t shape = *input;
  shape.sizes[last] = packed->sizes[0];
  WICK_TRY(wick_tensor_empty(WICK_FLOAT32, shape.sizes, NULL, shape.rank, &operands->result));
  return take_operands(op, input, bias, epilogue, operands);
}

static wick_tensor_t as_rows(const wick_tensor_t* tensor) {
  const int64_t columns = tensor->sizes[tensor->rank - 1];
  return wick_view_reshape(tensor, (const int64_t[]){wick_tensor_numel(tensor) / columns, columns},
                           2);
}

static wick_status_t dense_int8(const char* op, const wick_tensor_t* weight,
                                const wick_tensor_t* scales, wick_tensor_t** out_weight,
                                wick_tensor_t** out_scales) {
  WICK_TRY(wick_check_operand(op, "the weight", weight, WICK_INT8, -1));
  WICK_TRY(wick_check_operand(op, "the scales", scales, WICK_FLOAT32, 1));
  const int64_t count = wick_tensor_numel(weight);
  WICK_REQUIRE(weight->rank >= 2 && count > 0 && weight->sizes[0] == scales->sizes[0] &&
                   count / weight->sizes[0] <= WICK_INT8_MAX_TERMS,
               "%s: a weight of %s with %" PRId64 " scales; each scale needs from 1 to %d weights",
               op, wick_shape_text(weight).text, scales->sizes[0], WICK_INT8_MAX_TERMS);
  WICK_TRY(wick_tensor_contiguous(weight, out_weight));
  return wick_tensor_contiguous(scales, out_scales);
}

static wick_status_t prepare_convolution(const char* op, const wick_tensor_t* input,
                                         const wick_tensor_t* packed, wick_dtype_t dtype,
                                         const wick_window_options_t* options,
                                         wick_window_t* out_window, wick_tensor_t** out_result) {
  WICK_TRY(check_packed(op, packed, dtype));
  WICK_TRY(wick_check_operand(op, "the input", input, WICK_FLOAT32, packed->rank));
  const int last = input->rank - 1;
  WICK_REQUIRE(input->sizes[last] == packed->sizes[last],
               "%s: %" PRId64 " input channels; the weight takes %" PRId64, op, input->sizes[last],
               packed->sizes[last]);
  wick_window_options_t with_kernel = *options;
  with_kernel.kernel = (wick_ints_t){packed->sizes + 1, packed->rank - 2};
  WICK_TRY(wick_window_make(op, &with_kernel, packed->rank, out_window));
  return wick_window_result(op, input, out_window, options, packed->sizes[0], out_result);
}

wick_status_t wick_op_pack_int8(const wick_tensor_t* weight, const wick_tensor_t* scales,
                                wick_tensor_t** out_packed) {
  *out_packed = NULL;
  WICK_SCOPED wick_tensor_t* dense_weight = NULL;
  WICK_SCOPED wick_tensor_t* dense_scales = NULL;
  WICK_TRY(dense_int8("pack_int8", weight, scales, &dense_weight, &dense_scales));
  WICK_TRY(WICK_CPU(pack_int8)(dense_weight, dense_scales, out_packed));
  (*out_packed)->dtype = for_int8;
  return WICK_OK;
}

wick_status_t wick_op_int8_linear(const wick_tensor_t* input, wick_grid_t grid,
                                  const wick_tensor_t* packed, const wick_tensor_t* bias,
                                  const wick_epilogue_t* epilogue, wick_tensor_t** out_result) {
  static const char op[] = "int8_linear";
  *out_result = NULL;
  SCOPED_OPERANDS operands = {0};
  WICK_TRY(check_grid(op, grid));
  WICK_TRY(prepare_linear(op, input, packed, for_int8, bias, epilogue, &operands));
  if (wick_tensor_numel(operands.result) > 0) {
    const wick_tensor_t rows = as_rows(operands.input);
    const wick_tensor_t out = as_rows(operands.result);
    WICK_TRY(WICK_CPU(int8_linear)(&rows, grid, packed, &operands.tail, &out));
  }
  *out_result = wick_move(&operands.result);
  return WICK_OK;
}

wick_status_t wick_op_int8_convolution(const wick_tensor_t* input, wick_grid_t grid,
                                       const wick_tensor_t* packed, const wick_tensor_t* bias,
                                       const wick_window_options_t* options,
                                       const wick_epilogue_t* epilogue,
                                       wick_tensor_t** out_result) {
  static const char op[] = "int8_convolution";
  *out_result = NULL;
  WICK_TRY(check_grid(op, grid));
  wick_window_t window;
  SCOPED_OPERANDS operands = {0};
  WICK_TRY(prepare_convolution(op, input, packed, for_int8, options, &window, &operands.result));
  WICK_TRY(take_operands(op, input, bias, epilogue, &operands));
  if (wick_tensor_numel(operands.result) > 0) {
    const wick_tensor_t image = wick_with_three_axes(operands.input);
    const wick_tensor_t out = wick_with_three_axes(operands.result);
    WICK_TRY(WICK_CPU(int8_convolution)(&image, grid, packed, &window, &operands.tail, &out));
  }
  *out_result = wick_move(&operands.result);
  return WICK_OK;
}

wick_status_t wick_op_pack_int8_blocks(const wick_tensor_t* weight, const wick_tensor_t* scales,
                                       wick_tensor_t** out_packed) {
  static const char op[] = "pack_int8_blocks";
  *out_packed = NULL;
  WICK_SCOPED wick_tensor_t* dense_weight = NULL;
  WICK_SCOPED wick_tensor_t* dense_scales = NULL;
  WICK_TRY(dense_int8(op, weight, scales, &dense_weight, &dense_scales));
  WICK_TRY(WICK_CPU(pack_int8_blocks)(dense_weight, dense_scales, out_packed));
  (*out_packed)->dtype = for_int8_blocks;
  return WICK_OK;
}

wick_status_t wick_op_int8_block_linear(const wick_tensor_t* input, const wick_tensor_t* packed,
                                        const wick_tensor_t* bias, const wick_epilogue_t* epilogue,
                                        wick_tensor_t** out_result) {
  static const wick_window_t point = {
      .kernel = {1, 1, 1}, .stride = {1, 1, 1}, .dilation = {1, 1, 1}};
  *out_result = NULL;
  SCOPED_OPERANDS operands = {0};
  WICK_TRY(prepare_linear("int8_block_linear", input, packed, for_int8_blocks, bias, epilogue,
                          &operands));
  if (wick_tensor_numel(operands.result) > 0) {
    const wick_tensor_t rows = as_rows(operands.input);
    const wick_tensor_t results = as_rows(operands.result);
    const wick_tensor_t image = wick_with_three_axes(&rows);
    const wick_tensor_t out = wick_with_three_axes(&results);
    WICK_TRY(WICK_CPU(int8_block_convolution)(&image, packed, &point, &operands.tail, &out));
  }
  *out_result = wick_move(&operands.result);
  return WICK_OK;
}

wick_status_t wick_op_int8_block_convolution(const wick_tensor_t* input,
                                             const wick_tensor_t* packed, const wick_tensor_t* bias,
                                             const wick_window_options_t* options,
                                             const wick_epilogue_t* epilogue,
                                             wick_tensor_t** out_result) {
  static const char op[] = "int8_block_convolution";
  *out_result = NULL;
  wick_window_t window;
  SCOPED_OPERANDS operands = {0};
  WICK_TRY(
      prepare_convolution(op, input, packed, for_int8_blocks, options, &window, &operands.result));
  WICK_TRY(take_operands(op, input, bias, epilogue, &operands));
  if (wick_tensor_numel(operands.result) > 0) {
    const wick_tensor_t image = wick_with_three_axes(operands.input);
    const wick_tensor_t out = wick_with_three_axes(operands.result);
    WICK_TRY(WICK_CPU(int8_block_convolution)(&image, packed, &window, &operands.tail, &out));
  }
  *out_result = wick_move(&operands.result);
  return WICK_OK;
}

wick_status_t wick_op_pack_int4(const wick_tensor_t* weight, const wick_tensor_t* scales,
                                wick_tensor_t** out_packed) {
  static const char op[] = "pack_int4";
  *out_packed = NULL;
  WICK_TRY(wick_check_operand(op, "the weight", weight, WICK_UINT8, 2));
  WICK_TRY(wick_check_operand(op, "the scales", scales, WICK_BFLOAT16, 2));
  const int64_t group_bytes = WICK_INT4_GROUP / 2;
  WICK_REQUIRE(wick_tensor_numel(weight) > 0 && weight->sizes[0] == scales->sizes[0] &&
                   weight->sizes[1] % group_bytes == 0 &&
                   weight->sizes[1] / group_bytes == scales->sizes[1],
               "%s: a weight of %s with scales of %s; each scale needs %" PRId64 " bytes", op,
               wick_shape_text(weight).text, wick_shape_text(scales).text, group_bytes);
  WICK_SCOPED wick_tensor_t* dense_weight = NULL;
  WICK_SCOPED wick_tensor_t* dense_scales = NULL;
  WICK_TRY(wick_tensor_contiguous(weight, &dense_weight));
  WICK_TRY(wick_tensor_contiguous(scales, &dense_scales));
  WICK_TRY(WICK_CPU(pack_int4)(dense_weight, dense_scales, out_packed));
  (*out_packed)->dtype = for_int4;
  return WICK_OK;
}

wick_status_t wick_op_int4_linear(const wick_tensor_t* input, const wick_tensor_t* packed,
                                  const wick_tensor_t* bias, const wick_epilogue_t* epilogue,
                                  wick_tensor_t** out_result) {
  *out_result = NULL;
  SCOPED_OPERANDS operands = {0};
  WICK_TRY(prepare_linear("int4_linear", input, packed, for_int4, bias, epilogue, &operands));
  if (wick_tensor_numel(operands.result) > 0) {
    const wick_tensor_t rows = as_rows(operands.input);
    const wick_tensor_t out = as_rows(operands.result);
    WICK_TRY(WICK_CPU(int4_linear)(&rows, packed, &operands.tail, &out));
  }
  *out_result = wick_move(&operands.result);
  return WICK_OK;
}
