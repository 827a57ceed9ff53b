// ATen's fused attention operators, over the attention layer.

#include <math.h>

#include "shim/core/copy.h"
#include "shim/core/order.h"
#include "shim/core/view.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/cpu.h"
#include "shim/ops/factories/fill.h"

static const char op[] = "scaled_dot_product_attention";

typedef struct {
  const wick_tensor_t* query;
  const wick_tensor_t* key;
  const wick_tensor_t* value;
  const wick_tensor_t* mask;
  double dropout;
  bool causal;
  const double* scale;
} request_t;

static wick_status_t check_request(const request_t* request) {
  const wick_dtype_t dtype = request->query->dtype;
  WICK_TRY(wick_check_floating(op, request->query));
  WICK_TRY(wick_check_operand(op, "the query", request->query, dtype, 4));
  WICK_TRY(wick_check_operand(op, "the key", request->key, dtype, 4));
  WICK_TRY(wick_check_operand(op, "the value", request->value, dtype, 4));
  if (request->mask && request->mask->dtype != WICK_FLOAT32) {
    WICK_TRY(wick_check_operand(op, "the mask", request->mask, dtype, -1));
  }
  WICK_REQUIRE(request->dropout == 0.0, "%s: dropout %g; on a CPU it must be 0", op,
               request->dropout);
  return WICK_OK;
}

// Gives [batch, heads, queries, features], with heads inside queries in memory. `log_sums` is
// [batch, heads, queries] in the compute dtype.
static wick_status_t attend(const request_t* request, const wick_tensor_t* log_sums,
                            wick_tensor_t** out_result) {
  const wick_dtype_t compute = log_sums->dtype;
  WICK_SCOPED wick_tensor_t* query = NULL;
  WICK_SCOPED wick_tensor_t* key = NULL;
  WICK_SCOPED wick_tensor_t* value = NULL;
  WICK_SCOPED wick_tensor_t* mask = NULL;
  WICK_TRY(wick_op_in_dtype(request->query, compute, &query));
  WICK_TRY(wick_op_in_dtype(request->key, compute, &key));
  WICK_TRY(wick_op_in_dtype(request->value, compute, &value));
  if (request->mask) WICK_TRY(wick_op_in_dtype(request->mask, compute, &mask));

  wick_tensor_zero(log_sums);
  const wick_tensor_t column = wick_view_unsqueeze(log_sums, 3);
  const wick_attention_t options = {
      .mask = mask,
      .causal = request->causal,
      .scale = request->scale ? *request->scale : 1.0 / sqrt((double)query->sizes[3]),
      .log_sums = &column,
  };
  WICK_SCOPED wick_tensor_t* computed = NULL;
  WICK_SCOPED wick_tensor_t* converted = NULL;
  WICK_TRY(compute == WICK_FLOAT64
               ? wick_op_attention_float64(query, key, value, &options, &computed)
               : wick_op_attention(query, key, value, &options, &computed));
  WICK_TRY(wick_op_dense(computed, request->query->dtype, &converted));
  const wick_tensor_t result = wick_view_move(converted, 2, 1);
  return wick_tensor_alias(&result, out_result);
}

// The flash operators lay their result out like the query, and generated code counts on it.
static wick_status_t flash(const request_t* request, const wick_tensor_t* log_sums,
                           wick_tensor_t** out_result) {
  const wick_tensor_t* query = request->query;
  WICK_REQUIRE(request->value->sizes[3] == query->sizes[3],
               "%s: queries of %s and values of %s; flash attention needs equal features", op,
               wick_shape_text(query).text, wick_shape_text(request->value).text);
  WICK_SCOPED wick_tensor_t* result = NULL;
  WICK_TRY(attend(request, log_sums, &result));
  const wick_order_t order = wick_order_of(query);
  const wick_tensor_t in_order = wick_view_in_order(result, &order);
  if (wick_tensor_is_contiguous(&in_order)) return wick_tensor_alias(result, out_result);
  WICK_TRY(wick_tensor_empty_in_order(query, query->dtype, &order, out_result));
  wick_tensor_copy(*out_result, result);
  return WICK_OK;
}

wick_status_t wick_aten_flash_attention_for_cpu(const wick_tensor_t* query,
                                                const wick_tensor_t* key,
                                                const wick_tensor_t* value, double dropout_p,
                                                bool is_causal, const wick_tensor_t* attn_mask,
                                                const double* scale, wick_tensor_t** out_output,
                                                wick_tensor_t** out_logsumexp) {
  const request_t request = {query, key, value, attn_mask, dropout_p, is_causal, scale};
  WICK_TRY(check_request(&request));
  WICK_REQUIRE(!attn_mask || attn_mask->rank == 2 || attn_mask->rank == 4,
               "%s: a mask of rank %d; it must be 2 or 4", op, attn_mask->rank);
  const wick_tensor_t by_query = wick_view_move(query, 2, 1);
  WICK_SCOPED wick_tensor_t* stored = NULL;
  WICK_TRY(
      wick_tensor_empty(wick_lite_compute_dtype(query->dtype), by_query.sizes, NULL, 3, &stored));
  const wick_tensor_t log_sums = wick_view_move(stored, 2, 1);
  WICK_TRY(flash(&request, &log_sums, out_output));
  return wick_tensor_alias(&log_sums, out_logsumexp);
}

// PyTorch has the next two for GPUs alone. Here they have the CPU operator's meaning, so a causal
// mask starts at the top left. The results that only a backward pass reads are zeros, or empty.

wick_status_t wick_aten_flash_attention(
    const wick_tensor_t* query, const wick_tensor_t* key, const wick_tensor_t* value,
    double dropout_p, bool is_causal, bool return_debug_mask, const double* scale,
    wick_tensor_t** out_output, wick_tensor_t** out_logsumexp, wick_tensor_t** out_cum_seq_q,
    wick_tensor_t** out_cum_seq_k, int64_t* out_max_q, int64_t* out_max_k,
    wick_tensor_t** out_rng_state, wick_tensor_t** out_unused, wick_tensor_t** out_debug_mask) {
  const request_t request = {query, key, value, NULL, dropout_p, is_causal, scale};
  WICK_TRY(check_request(&request));
  WICK_REQUIRE(!return_debug_mask, "%s: a debug mask was asked for; a CPU has none", op);
  WICK_TRY(wick_tensor_empty(wick_lite_compute_dtype(query->dtype), query->sizes, NULL, 3,
                             out_logsumexp));
  WICK_TRY(flash(&request, *out_logsumexp, out_output));
  WICK_TRY(wick_make_zeros(WICK_INT32, (const int64_t[]){0}, 1, out_cum_seq_q));
  WICK_TRY(wick_make_zeros(WICK_INT32, (const int64_t[]){0}, 1, out_cum_seq_k));
  if (out_max_q) *out_max_q = query->sizes[2];
  if (out_max_k) *out_max_k = key->sizes[2];
  WICK_TRY(wick_make_zeros(WICK_UINT64, (const int64_t[]){2}, 1, out_rng_state));
  WICK_TRY(wick_make_zeros(WICK_UINT64, NULL, 0, out_unused));
  return wick_make_zeros(query->dtype, (const int64_t[]){0}, 1, out_debug_mask);
}

wick_status_t wick_aten_efficient_attention(const wick_tensor_t* query, const wick_tensor_t* key,
                                            const wick_tensor_t* value,
                                            const wick_tensor_t* attn_bias, bool compute_log_sumexp,
                                            double dropout_p, bool is_causal, const double* scale,
                                            wick_tensor_t** out_output,
                                            wick_tensor_t** out_logsumexp, wick_tensor_t** out_seed,
                                            wick_tensor_t** out_offset) {
  const request_t request = {query, key, value, attn_bias, dropout_p, is_causal, scale};
  WICK_TRY(check_request(&request));
  WICK_SCOPED wick_tensor_t* log_sums = NULL;
  WICK_TRY(
      wick_tensor_empty(wick_lite_compute_dtype(query->dtype), query->sizes, NULL, 3, &log_sums));
  WICK_TRY(attend(&request, log_sums, out_output));

  // This operator pads the sums to a multiple of 32 queries.
  const uint64_t padded = ((uint64_t)query->sizes[2] + 31) / 32 * 32;
  const int64_t sizes[] = {query->sizes[0], query->sizes[1],
                           compute_log_sumexp ? (int64_t)padded : 0};
  WICK_TRY(wick_make_zeros(log_sums->dtype, sizes, 3, out_logsumexp));
  if (compute_log_sumexp) {
    wick_tensor_t filled = **out_logsumexp;
    filled.sizes[2] = query->sizes[2];
    wick_tensor_copy(&filled, log_sums);
  }
  WICK_TRY(wick_make_zeros(WICK_INT64, NULL, 0, out_seed));
  return wick_make_zeros(WICK_INT64, NULL, 0, out_offset);
}
