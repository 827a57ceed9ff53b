#include <string.h>

#include "shim/ops/checks.h"
#include "shim/ops/linalg/batch.h"

// Both results are working copies.
static wick_status_t factor(const wick_batch_t* batch, const wick_tensor_t* a,
                            wick_tensor_t** out_packed, wick_tensor_t** out_tau) {
  WICK_TRY(wick_batch_load(batch, a, out_packed));
  WICK_TRY(wick_batch_zeros(batch, batch->working, 1, &batch->shorter, out_tau));
  for (size_t i = 0; i < wick_batch_count(batch, *out_tau); i++) {
    wick_lite_qr(wick_batch_matrix(batch, *out_packed, i), wick_batch_vector(batch, *out_tau, i));
  }
  return WICK_OK;
}

static wick_status_t form_q(const wick_batch_t* batch, const wick_tensor_t* packed,
                            const wick_tensor_t* tau, int64_t columns, wick_tensor_t** out_q) {
  WICK_TRY(wick_batch_matrices(batch, batch->rows, columns, out_q));
  for (size_t i = 0; i < wick_batch_count(batch, *out_q); i++) {
    wick_lite_form_q(wick_batch_matrix(batch, packed, i), wick_batch_vector(batch, tau, i),
                     wick_batch_matrix(batch, *out_q, i));
  }
  return wick_batch_narrow(batch, out_q);
}

static wick_status_t load_tau(const wick_batch_t* batch, const wick_tensor_t* tau, int64_t count,
                              wick_tensor_t** out_working) {
  WICK_TRY(wick_check_operand(batch->op, "tau", tau, batch->dtype, -1));
  WICK_TRY(wick_batch_check_vectors(batch, "tau", tau, count));
  return wick_op_dense(tau, batch->working, out_working);
}

wick_status_t wick_aten_geqrf(const wick_tensor_t* self, wick_tensor_t** out_a,
                              wick_tensor_t** out_tau) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of("geqrf", self, &batch));
  WICK_TRY(factor(&batch, self, out_a, out_tau));
  WICK_TRY(wick_batch_narrow(&batch, out_a));
  return wick_batch_narrow(&batch, out_tau);
}

wick_status_t wick_aten_linalg_qr(const wick_tensor_t* A, const char* mode, wick_tensor_t** out_Q,
                                  wick_tensor_t** out_R) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of("linalg.qr", A, &batch));
  const bool complete = !strcmp(mode, "complete"), only_r = !strcmp(mode, "r");
  WICK_REQUIRE(complete || only_r || !strcmp(mode, "reduced"),
               "%s: mode '%s'; it must be 'reduced', 'complete' or 'r'", batch.op, mode);
  const int64_t inner = complete ? batch.rows : batch.shorter;
  WICK_SCOPED wick_tensor_t* packed = NULL;
  WICK_SCOPED wick_tensor_t* tau = NULL;
  WICK_TRY(factor(&batch, A, &packed, &tau));
  WICK_TRY(only_r ? wick_batch_absent(&batch, out_Q) : form_q(&batch, packed, tau, inner, out_Q));

  wick_tensor_t top = *packed;
  top.sizes[top.rank - 2] = inner;
  WICK_TRY(wick_batch_load(&batch, &top, out_R));
  for (size_t i = 0; i < wick_batch_count(&batch, *out_R); i++) {
    wick_matrix_keep_lower(wick_matrix_transposed(wick_batch_matrix(&batch, *out_R, i)));
  }
  return wick_batch_narrow(&batch, out_R);
}

wick_status_t wick_aten_linalg_householder_product(const wick_tensor_t* input,
                                                   const wick_tensor_t* tau,
                                                   wick_tensor_t** out_tensor) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of("linalg.householder_product", input, &batch));
  const int64_t count = tau->rank ? tau->sizes[tau->rank - 1] : 0;
  WICK_REQUIRE(batch.rows >= batch.columns && batch.columns >= count,
               "%s: sizes %s and %" PRId64 " reflectors; it needs rows >= columns >= reflectors",
               batch.op, wick_shape_text(input).text, count);
  WICK_SCOPED wick_tensor_t* packed = NULL;
  WICK_SCOPED wick_tensor_t* factors = NULL;
  WICK_TRY(load_tau(&batch, tau, count, &factors));
  WICK_TRY(wick_batch_load(&batch, input, &packed));
  return form_q(&batch, packed, factors, batch.columns, out_tensor);
}

wick_status_t wick_aten_ormqr(const wick_tensor_t* self, const wick_tensor_t* input2,
                              const wick_tensor_t* input3, bool left, bool transpose,
                              wick_tensor_t** out_tensor) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of("ormqr", self, &batch));
  wick_tensor_t other_batch = *input3;
  other_batch.rank -= 2;
  WICK_REQUIRE(wick_tensor_same_sizes(&batch.shape, &other_batch),
               "%s: sizes %s and %s; all but the last two must match", batch.op,
               wick_shape_text(self).text, wick_shape_text(input3).text);
  WICK_SCOPED wick_tensor_t* packed = NULL;
  WICK_SCOPED wick_tensor_t* tau = NULL;
  WICK_TRY(load_tau(&batch, input2, batch.shorter, &tau));
  WICK_TRY(wick_batch_join(&batch, input3, left, out_tensor));
  WICK_TRY(wick_batch_load(&batch, self, &packed));
  for (size_t i = 0; i < wick_batch_count(&batch, *out_tensor); i++) {
    wick_lite_apply_q(wick_batch_matrix(&batch, packed, i), wick_batch_vector(&batch, tau, i), left,
                      transpose, wick_batch_matrix(&batch, *out_tensor, i));
  }
  return wick_batch_narrow(&batch, out_tensor);
}
