#include "shim/core/copy.h"
#include "shim/core/view.h"
#include "shim/ops/checks.h"
#include "shim/ops/cpu.h"

static const char op[] = "attention";

static wick_status_t check_sizes(wick_dtype_t dtype, const wick_tensor_t* query,
                                 const wick_tensor_t* key, const wick_tensor_t* value) {
  WICK_TRY(wick_check_operand(op, "the query", query, dtype, 4));
  WICK_TRY(wick_check_operand(op, "the key", key, dtype, 4));
  WICK_TRY(wick_check_operand(op, "the value", value, dtype, 4));
  const int64_t* q = query->sizes;
  const int64_t* k = key->sizes;
  const int64_t* v = value->sizes;
  WICK_REQUIRE(k[0] == v[0] && k[1] == v[1] && k[2] == v[2],
               "%s: keys of %s and values of %s; only their last sizes may differ", op,
               wick_shape_text(key).text, wick_shape_text(value).text);
  WICK_REQUIRE(q[0] == k[0] && q[3] == k[3] && (k[1] ? q[1] % k[1] == 0 : q[1] == 0),
               "%s: queries of %s and keys of %s; batch and features must match, and the keys' "
               "heads must divide the queries'",
               op, wick_shape_text(query).text, wick_shape_text(key).text);
  return WICK_OK;
}

static wick_status_t attend(wick_dtype_t dtype, __typeof__(wick_lite_attention)* kernel,
                            const wick_tensor_t* query, const wick_tensor_t* key,
                            const wick_tensor_t* value, const wick_attention_t* options,
                            wick_tensor_t** out_result) {
  *out_result = NULL;
  WICK_TRY(check_sizes(dtype, query, key, value));
  wick_attention_t checked = *options;
  wick_tensor_t mask;
  if (options->mask) {
    const wick_dtype_t mask_dtype = options->mask->dtype == WICK_BOOL ? WICK_BOOL : dtype;
    WICK_TRY(wick_check_operand(op, "the mask", options->mask, mask_dtype, -1));
    wick_tensor_t scores = *query;
    scores.sizes[3] = key->sizes[2];
    WICK_REQUIRE(wick_view_expand(options->mask, scores.sizes, 4, &mask),
                 "%s: a mask of %s; it must broadcast to %s", op,
                 wick_shape_text(options->mask).text, wick_shape_text(&scores).text);
    checked.mask = &mask;
  }

  const int64_t sizes[] = {query->sizes[0], query->sizes[2], query->sizes[1], value->sizes[3]};
  WICK_SCOPED wick_tensor_t* result = NULL;
  WICK_TRY(wick_tensor_empty(dtype, sizes, NULL, 4, &result));
  const wick_tensor_t out = wick_view_move(result, 2, 1);
  if (wick_tensor_numel(result) == 0 || key->sizes[2] == 0) {
    wick_tensor_zero(result);
  } else {
    WICK_TRY(kernel(query, key, value, &checked, &out));
  }
  *out_result = wick_move(&result);
  return WICK_OK;
}

wick_status_t wick_op_attention(const wick_tensor_t* query, const wick_tensor_t* key,
                                const wick_tensor_t* value, const wick_attention_t* options,
                                wick_tensor_t** out_result) {
  return attend(WICK_FLOAT32, WICK_CPU(attention), query, key, value, options, out_result);
}

wick_status_t wick_op_attention_float64(const wick_tensor_t* query, const wick_tensor_t* key,
                                        const wick_tensor_t* value, const wick_attention_t* options,
                                        wick_tensor_t** out_result) {
  return attend(WICK_FLOAT64, wick_lite_attention, query, key, value, options, out_result);
}
