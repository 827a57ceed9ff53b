// The linear layers that PyTorch wraps round FBGEMM: one with a float16 weight, and one in int8.
//
// PyTorch's packed weight is a pointer to an object, disguised as a tensor whose sizes mean
// nothing. Wick's has the sizes that generated code expects, over a storage that holds a header,
// then any bias, then the weight. So it may be passed on, but a copy of its elements is refused.

#include <math.h>
#include <string.h>

#include "backends/aten_lite/element.h"
#include "backends/aten_lite/quantized/quantized.h"
#include "shim/core/view.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"

typedef struct {
  char mark[8];
  int64_t sizes[2];  // The weight's: outputs and inputs.
  wick_quantization_t quantization;
} header_t;

typedef struct {
  char mark[8];
  wick_dtype_t dtype;
  bool has_bias;
} format_t;

static const format_t half_format = {"wickf16", WICK_FLOAT16, false};
static const format_t int8_format = {"wicki8", WICK_INT8, true};

// Views that borrow a packed weight's storage.
typedef struct {
  wick_tensor_t weight;
  wick_tensor_t bias;
  wick_quantization_t quantization;
} parts_t;

// Places the parts, in no storage as yet, and gives the bytes that they reach.
static wick_status_t lay_out(const format_t* format, const header_t* header, parts_t* out_parts,
                             size_t* out_bytes) {
  const int64_t biases = format->has_bias ? header->sizes[0] : 0;
  const int64_t bias_offset = sizeof(header_t) / sizeof(float);
  size_t bias_end = 0;
  size_t weight_end = 0;
  WICK_TRY(wick_tensor_reach(WICK_FLOAT32, &biases, NULL, 1, bias_offset, &bias_end));
  if (biases == 0) bias_end = sizeof(header_t);
  const int64_t offset = (int64_t)(bias_end / wick_dtype_bytes(format->dtype));
  WICK_TRY(wick_tensor_reach(format->dtype, header->sizes, NULL, 2, offset, &weight_end));
  *out_parts = (parts_t){
      .weight = wick_view_reshape(&(wick_tensor_t){.dtype = format->dtype, .offset = offset},
                                  header->sizes, 2),
      .bias = wick_view_reshape(&(wick_tensor_t){.dtype = WICK_FLOAT32, .offset = bias_offset},
                                &biases, 1),
      .quantization = header->quantization,
  };
  *out_bytes = weight_end > bias_end ? weight_end : bias_end;
  return WICK_OK;
}

// Makes a packed weight that looks like `disguise`. The caller fills in its parts.
static wick_status_t pack(const format_t* format, header_t header, const wick_tensor_t* disguise,
                          parts_t* out_parts, wick_tensor_t** out_packed) {
  size_t needed = 0;
  size_t visible = 0;
  WICK_TRY(lay_out(format, &header, out_parts, &needed));
  WICK_TRY(wick_tensor_reach(disguise->dtype, disguise->sizes, NULL, disguise->rank, 0, &visible));
  const int64_t bytes = (int64_t)(needed > visible ? needed : visible);
  WICK_SCOPED wick_tensor_t* whole = NULL;
  WICK_TRY(wick_tensor_empty(WICK_UINT8, &bytes, NULL, 1, &whole));
  memset(whole->storage->data + needed, 0, (size_t)bytes - needed);
  memcpy(header.mark, format->mark, sizeof header.mark);
  memcpy(whole->storage->data, &header, sizeof header);
  out_parts->weight.storage = out_parts->bias.storage = whole->storage;
  return wick_tensor_view(whole, disguise->dtype, disguise->sizes, NULL, disguise->rank, 0,
                          out_packed);
}

static wick_status_t unpack(const char* op, const format_t* format, const wick_tensor_t* packed,
                            const wick_tensor_t* input, int64_t outputs, parts_t* out_parts) {
  wick_storage_t* storage = packed->storage;
  header_t header = {0};
  if (storage->bytes >= sizeof header) memcpy(&header, storage->data, sizeof header);
  size_t bytes = 0;
  if (memcmp(header.mark, format->mark, sizeof header.mark) != 0 ||
      (uintptr_t)storage->data % sizeof(float) != 0 ||
      lay_out(format, &header, out_parts, &bytes) != WICK_OK || bytes > storage->bytes ||
      header.quantization.zero < INT8_MIN || header.quantization.zero > INT8_MAX) {
    return WICK_FAIL(WICK_UNSUPPORTED,
                     "%s: a weight that Wick did not pack; pack it inside the model's forward", op);
  }
  out_parts->weight.storage = out_parts->bias.storage = storage;
  WICK_TRY(wick_check_operand(op, "the input", input, WICK_FLOAT32, -1));
  WICK_REQUIRE(input->rank >= 2 && input->sizes[input->rank - 1] == header.sizes[1],
               "%s: an input of %s; it must have rows of %" PRId64, op, wick_shape_text(input).text,
               header.sizes[1]);
  WICK_REQUIRE(outputs == header.sizes[0], "%s: out_channel %" PRId64 "; the weight has %" PRId64,
               op, outputs, header.sizes[0]);
  return WICK_OK;
}

wick_status_t wick_aten_pack_half_weight(const wick_tensor_t* weight, wick_tensor_t** out_tensor) {
  WICK_TRY(
      wick_check_operand("fbgemm_pack_gemm_matrix_fp16", "the weight", weight, WICK_FLOAT32, 2));
  const header_t header = {.sizes = {weight->sizes[0], weight->sizes[1]}};
  const wick_tensor_t disguise = {.dtype = WICK_UINT8, .rank = 1, .sizes = {8}};
  parts_t parts;
  WICK_TRY(pack(&half_format, header, &disguise, &parts, out_tensor));
  WICK_TRY(wick_op_copy(&parts.weight, weight));
  // FBGEMM saturates, so an infinity becomes the finite float16 next to it.
  uint16_t* halves = wick_tensor_data(&parts.weight);
  const int64_t count = wick_tensor_numel(weight);
  for (int64_t i = 0; i < count; i++) {
    if ((halves[i] & 0x7FFF) == 0x7C00) halves[i]--;
  }
  return WICK_OK;
}

wick_status_t wick_aten_half_weight_linear(const wick_tensor_t* input, const wick_tensor_t* weight,
                                           const wick_tensor_t* bias, int64_t out_channel,
                                           wick_tensor_t** out_tensor) {
  static const char op[] = "fbgemm_linear_fp16_weight";
  parts_t parts;
  WICK_TRY(unpack(op, &half_format, weight, input, out_channel, &parts));
  WICK_SCOPED wick_tensor_t* widened = NULL;
  WICK_SCOPED wick_tensor_t* biases = NULL;
  WICK_TRY(wick_op_dense(&parts.weight, WICK_FLOAT32, &widened));
  if (bias) {
    WICK_TRY(wick_tensor_empty(WICK_FLOAT32, &out_channel, NULL, 1, &biases));
    WICK_REQUIRE(bias->rank == 1 && (bias->sizes[0] == 1 || bias->sizes[0] == out_channel),
                 "%s: a bias of %s; there are %" PRId64 " outputs", op, wick_shape_text(bias).text,
                 out_channel);
    WICK_TRY(wick_op_copy(biases, bias));
  }
  const wick_epilogue_t nothing = {.min = -INFINITY, .max = INFINITY};
  return wick_op_linear(input, widened, biases, &nothing, out_tensor);
}

// For the 256 integers from `lowest`.
static wick_status_t read_quantization(const char* op, const wick_tensor_t* scale,
                                       const wick_tensor_t* zero, int lowest,
                                       wick_quantization_t* out_quantization) {
  WICK_REQUIRE(wick_tensor_numel(scale) == 1 && wick_tensor_numel(zero) == 1,
               "%s: a scale of %s and a zero point of %s; each must be one value", op,
               wick_shape_text(scale).text, wick_shape_text(zero).text);
  const double point = trunc(wick_element_load(zero->dtype, wick_tensor_data(zero)).real);
  WICK_REQUIRE(point >= lowest && point <= lowest + 255,
               "%s: zero point %g; it must be from %d to %d", op, point, lowest, lowest + 255);
  out_quantization->scale = (float)wick_element_load(scale->dtype, wick_tensor_data(scale)).real;
  out_quantization->zero = (int32_t)point;
  return WICK_OK;
}

wick_status_t wick_aten_pack_quantized_linear(const wick_tensor_t* weight,
                                              const wick_tensor_t* weight_scale,
                                              const wick_tensor_t* weight_zero_point,
                                              const wick_tensor_t* bias,
                                              wick_tensor_t** out_tensor) {
  static const char op[] = "_wrapped_linear_prepack";
  WICK_TRY(wick_check_operand(op, "the weight", weight, WICK_FLOAT32, 2));
  WICK_SCOPED wick_tensor_t* dense_weight = NULL;
  WICK_SCOPED wick_tensor_t* dense_bias = NULL;
  WICK_TRY(wick_dense_parameters(op, weight, bias, &dense_weight, &dense_bias));
  header_t header = {.sizes = {weight->sizes[0], weight->sizes[1]}};
  WICK_TRY(read_quantization(op, weight_scale, weight_zero_point, INT8_MIN, &header.quantization));
  parts_t parts;
  WICK_TRY(pack(&int8_format, header, weight, &parts, out_tensor));
  wick_lite_quantize(dense_weight, header.quantization, &parts.weight);
  return wick_op_copy(&parts.bias, dense_bias);
}

wick_status_t wick_aten_quantized_linear(const wick_tensor_t* input,
                                         const wick_tensor_t* input_scale,
                                         const wick_tensor_t* input_zero_point,
                                         const wick_tensor_t* weight,
                                         const wick_tensor_t* output_scale,
                                         const wick_tensor_t* output_zero_point,
                                         int64_t out_channel, wick_tensor_t** out_tensor) {
  static const char op[] = "_wrapped_quantized_linear_prepacked";
  parts_t parts;
  wick_quantization_t of_input;
  wick_quantization_t of_output;
  WICK_TRY(unpack(op, &int8_format, weight, input, out_channel, &parts));
  WICK_TRY(read_quantization(op, input_scale, input_zero_point, 0, &of_input));
  WICK_TRY(read_quantization(op, output_scale, output_zero_point, 0, &of_output));
  wick_tensor_t shape = *input;
  shape.sizes[shape.rank - 1] = out_channel;
  WICK_TRY(wick_tensor_empty(WICK_FLOAT32, shape.sizes, NULL, shape.rank, out_tensor));
  if (wick_tensor_numel(*out_tensor) == 0) return WICK_OK;

  const int64_t m = wick_tensor_numel(*out_tensor) / out_channel;
  const wick_tensor_t out = wick_view_reshape(*out_tensor, (const int64_t[]){m, out_channel}, 2);
  WICK_SCOPED wick_tensor_t* dense = NULL;
  WICK_SCOPED wick_tensor_t* bytes = NULL;
  WICK_SCOPED wick_tensor_t* sums = NULL;
  WICK_TRY(wick_op_dense(input, WICK_FLOAT32, &dense));
  WICK_TRY(
      wick_tensor_empty(WICK_UINT8, (const int64_t[]){m, parts.weight.sizes[1]}, NULL, 2, &bytes));
  WICK_TRY(wick_tensor_empty(WICK_INT32, out.sizes, NULL, 2, &sums));
  wick_lite_quantize(dense, of_input, bytes);
  wick_lite_integer_product(bytes, of_input.zero, &parts.weight, parts.quantization.zero, sums);
  wick_lite_requantize(sums, of_input.scale * parts.quantization.scale,
                       wick_tensor_data(&parts.bias), of_output, &out);
  return WICK_OK;
}
