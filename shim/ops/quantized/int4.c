// Four-bit weights with inputs that are quantized as they come.
//
// The packed form is PyTorch's portable one, so a weight that PyTorch packed is read as it is: one
// float32 vector of the weight's bytes, then its scales, then any bias.

#include "backends/aten_lite/quantized/quantized.h"
#include "shim/core/view.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"

static wick_status_t check_block(const char* op, int64_t block, int64_t inputs, int64_t outputs) {
  WICK_REQUIRE(inputs > 0 && outputs >= 0 && outputs <= INT64_MAX / 2 / inputs,
               "%s: %" PRId64 " inputs and %" PRId64 " outputs; no weight has such sizes", op,
               inputs, outputs);
  WICK_REQUIRE(block == inputs || (block > 0 && block % 32 == 0 && inputs % block == 0),
               "%s: blocks of %" PRId64 " in %" PRId64
               " inputs; a block must be all of them, or a multiple of 32 that divides them",
               op, block, inputs);
  return WICK_OK;
}

wick_status_t wick_aten_dyn_quant_pack_4bit_weight(const wick_tensor_t* weights,
                                                   const wick_tensor_t* scales_zeros,
                                                   const wick_tensor_t* bias, int64_t block_size,
                                                   int64_t in_features, int64_t out_features,
                                                   wick_tensor_t** out_tensor) {
  static const char op[] = "_dyn_quant_pack_4bit_weight";
  WICK_TRY(wick_check_operand(op, "the weight", weights, WICK_UINT8, -1));
  WICK_TRY(check_block(op, block_size, in_features, out_features));
  const wick_tensor_t* parts[] = {weights, scales_zeros, bias};
  const int part_count = bias ? 3 : 2;
  int64_t total = 0;
  for (int i = 0; i < part_count; i++) {
    if (__builtin_add_overflow(total, wick_tensor_numel(parts[i]), &total)) total = INT64_MAX;
  }
  WICK_TRY(wick_tensor_empty(WICK_FLOAT32, &total, NULL, 1, out_tensor));
  wick_tensor_t place = **out_tensor;
  for (int i = 0; i < part_count; i++) {
    place = wick_view_reshape(&place, parts[i]->sizes, parts[i]->rank);
    WICK_TRY(wick_op_copy(&place, parts[i]));
    place.offset += wick_tensor_numel(parts[i]);
  }
  return WICK_OK;
}

// PyTorch's bfloat16 result drops the low bits, where a conversion would round.
static void truncate_to_bfloat16(const wick_tensor_t* floats) {
  uint8_t* bytes = wick_tensor_data(floats);
  const int64_t count = wick_tensor_numel(floats);
  for (int64_t i = 0; i < count; i++) bytes[4 * i] = bytes[4 * i + 1] = 0;
}

wick_status_t wick_aten_dyn_quant_matmul_4bit(const wick_tensor_t* inp,
                                              const wick_tensor_t* packed_weights,
                                              int64_t block_size, int64_t in_features,
                                              int64_t out_features, wick_tensor_t** out_tensor) {
  static const char op[] = "_dyn_quant_matmul_4bit";
  WICK_TRY(check_block(op, block_size, in_features, out_features));
  const bool narrow = inp->dtype == WICK_BFLOAT16 && block_size == in_features;
  WICK_TRY(wick_check_operand(op, "the input", inp, narrow ? WICK_BFLOAT16 : WICK_FLOAT32, 2));
  WICK_REQUIRE(inp->sizes[1] == in_features, "%s: an input of %s; its last size must be %" PRId64,
               op, wick_shape_text(inp).text, in_features);
  if (packed_weights->dtype == WICK_UINT8) {
    return WICK_FAIL(WICK_UNSUPPORTED,
                     "%s: a weight that was packed for KleidiAI; Wick reads the portable form", op);
  }
  if (in_features % 2) {
    return WICK_FAIL(WICK_UNSUPPORTED, "%s: %" PRId64 " inputs; Wick needs an even number", op,
                     in_features);
  }
  WICK_TRY(wick_check_operand(op, "the packed weight", packed_weights, WICK_FLOAT32, 1));
  const int64_t scales_at = out_features * (in_features / 2);
  const int64_t bias_at = scales_at + out_features * (in_features / block_size);
  const int64_t biases = packed_weights->sizes[0] - bias_at;
  WICK_REQUIRE(biases == 0 || biases == out_features,
               "%s: a packed weight of %" PRId64 " values; it must have %" PRId64 ", or %" PRId64
               " more with a bias",
               op, packed_weights->sizes[0], bias_at, out_features);

  WICK_SCOPED wick_tensor_t* input = NULL;
  WICK_SCOPED wick_tensor_t* packed = NULL;
  WICK_SCOPED wick_tensor_t* result = NULL;
  WICK_TRY(wick_tensor_empty(WICK_FLOAT32, (const int64_t[]){inp->sizes[0], out_features}, NULL, 2,
                             &result));
  if (wick_tensor_numel(result) > 0) {
    WICK_TRY(wick_op_dense(inp, WICK_FLOAT32, &input));
    WICK_TRY(wick_op_dense(packed_weights, WICK_FLOAT32, &packed));
    const float* data = wick_tensor_data(packed);
    const wick_int4_weight_t weight = {data, data + scales_at, biases ? data + bias_at : NULL,
                                       block_size};
    WICK_TRY(wick_lite_int4_weight_product(input, &weight, result));
  }
  if (narrow) truncate_to_bfloat16(result);
  return wick_op_dense(result, inp->dtype, out_tensor);
}
