#include "shim/ops/linalg/batch.h"

wick_status_t wick_aten_linalg_ldl_factor_ex(const wick_tensor_t* self, bool hermitian,
                                             bool check_errors, wick_tensor_t** out_LD,
                                             wick_tensor_t** out_pivots, wick_tensor_t** out_info) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of_squares("linalg.ldl_factor", self, &batch));
  WICK_TRY(wick_batch_load(&batch, self, out_LD));
  WICK_TRY(wick_batch_zeros(&batch, WICK_INT32, 1, &batch.rows, out_pivots));
  WICK_TRY(wick_batch_zeros(&batch, WICK_INT32, 0, NULL, out_info));
  int32_t* info = wick_tensor_data(*out_info);
  for (size_t i = 0; i < wick_batch_count(&batch, *out_LD); i++) {
    info[i] = wick_lite_ldl(wick_batch_matrix(&batch, *out_LD, i), hermitian,
                            wick_batch_item(&batch, *out_pivots, 1, i));
  }
  if (check_errors) WICK_TRY(wick_aten_linalg_check_errors(*out_info, batch.op, self->rank == 2));
  return wick_batch_narrow(&batch, out_LD);
}

static wick_status_t load_pivots(const wick_batch_t* batch, const wick_tensor_t* pivots,
                                 wick_tensor_t** out_dense) {
  WICK_REQUIRE(wick_dtype_kind(pivots->dtype) == WICK_KIND_INTEGER,
               "%s: pivots has dtype %s; it must hold integers", batch->op,
               wick_dtype_name(pivots->dtype));
  WICK_TRY(wick_batch_check_vectors(batch, "pivots", pivots, batch->rows));
  WICK_TRY(wick_op_dense(pivots, WICK_INT64, out_dense));
  const int64_t *values = wick_tensor_data(*out_dense), n = batch->rows;
  const size_t count = (size_t)wick_tensor_numel(pivots);
  bool half_a_block = false;
  for (size_t i = 0; i < count; i++) {
    WICK_REQUIRE(values[i] && values[i] >= -n && values[i] <= n,
                 "%s: a pivot of %" PRId64 "; its magnitude must be from 1 to %" PRId64, batch->op,
                 values[i], n);
    const bool broken = half_a_block && values[i] > 0;
    half_a_block = !half_a_block && values[i] < 0;
    WICK_REQUIRE(!broken && !(half_a_block && (i + 1) % (size_t)n == 0),
                 "%s: a lone negative pivot; they must come in pairs", batch->op);
  }
  return WICK_OK;
}

wick_status_t wick_aten_linalg_ldl_solve(const wick_tensor_t* LD, const wick_tensor_t* pivots,
                                         const wick_tensor_t* B, bool hermitian,
                                         wick_tensor_t** out_tensor) {
  wick_batch_t batch;
  WICK_SCOPED wick_tensor_t* factors = NULL;
  WICK_SCOPED wick_tensor_t* dense_pivots = NULL;
  WICK_TRY(wick_batch_of_squares("linalg.ldl_solve", LD, &batch));
  WICK_TRY(load_pivots(&batch, pivots, &dense_pivots));
  WICK_TRY(wick_batch_join(&batch, B, true, out_tensor));
  WICK_TRY(wick_batch_load(&batch, LD, &factors));
  for (size_t i = 0; i < wick_batch_count(&batch, *out_tensor); i++) {
    wick_lite_ldl_solve(wick_batch_matrix(&batch, factors, i),
                        wick_batch_item(&batch, dense_pivots, 1, i), hermitian,
                        wick_batch_matrix(&batch, *out_tensor, i));
  }
  return wick_batch_narrow(&batch, out_tensor);
}
