#include "shim/core/copy.h"
#include "shim/ops/checks.h"
#include "shim/ops/cpu.h"
#include "shim/ops/window.h"

static wick_status_t prepare(const char* op, const wick_tensor_t* input,
                             const wick_window_options_t* options, wick_window_t* out_window,
                             wick_tensor_t** out_dense, wick_tensor_t** out_result) {
  WICK_TRY(wick_check_operand(op, "the input", input, WICK_FLOAT32, -1));
  WICK_REQUIRE(options->kernel.count, "%s: no kernel size; it has no default", op);
  WICK_TRY(wick_pooling_window(op, options, input->rank, out_window));
  WICK_TRY(wick_window_result(op, input, out_window, options, input->sizes[input->rank - 1],
                              out_result));
  return wick_tensor_contiguous(input, out_dense);
}

wick_status_t wick_op_max_pool(const wick_tensor_t* input, const wick_window_options_t* options,
                               wick_tensor_t** out_result) {
  *out_result = NULL;
  wick_window_t window;
  WICK_SCOPED wick_tensor_t* dense = NULL;
  WICK_SCOPED wick_tensor_t* result = NULL;
  WICK_TRY(prepare("max_pool", input, options, &window, &dense, &result));
  const wick_tensor_t image = wick_with_three_axes(dense);
  const wick_tensor_t out = wick_with_three_axes(result);
  if (wick_tensor_numel(result) > 0) WICK_TRY(WICK_CPU(max_pool)(&image, &window, &out));
  *out_result = wick_move(&result);
  return WICK_OK;
}

wick_status_t wick_op_average_pool(const wick_tensor_t* input, const wick_window_options_t* options,
                                   const wick_average_t* average, wick_tensor_t** out_result) {
  *out_result = NULL;
  wick_window_t window;
  WICK_SCOPED wick_tensor_t* dense = NULL;
  WICK_SCOPED wick_tensor_t* result = NULL;
  WICK_TRY(prepare("average_pool", input, options, &window, &dense, &result));
  const wick_tensor_t image = wick_with_three_axes(dense);
  const wick_tensor_t out = wick_with_three_axes(result);
  if (wick_tensor_numel(result) > 0)
    WICK_TRY(WICK_CPU(average_pool)(&image, &window, average, &out));
  *out_result = wick_move(&result);
  return WICK_OK;
}
