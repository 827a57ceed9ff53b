#include "shim/ops/linalg/batch.h"

wick_status_t wick_aten_linalg_cholesky_ex(const wick_tensor_t* self, bool upper, bool check_errors,
                                           wick_tensor_t** out_L, wick_tensor_t** out_info) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of_squares("linalg.cholesky", self, &batch));
  // The upper factor is the transpose of the transpose's lower one.
  const wick_tensor_t source = upper ? wick_batch_transposed(self) : *self;
  WICK_TRY(wick_batch_load(&batch, &source, out_L));
  WICK_TRY(wick_batch_zeros(&batch, WICK_INT32, 0, NULL, out_info));
  int32_t* info = wick_tensor_data(*out_info);
  for (size_t i = 0; i < wick_batch_count(&batch, *out_L); i++) {
    info[i] = wick_lite_cholesky(wick_batch_matrix(&batch, *out_L, i));
  }
  if (check_errors) WICK_TRY(wick_aten_linalg_check_errors(*out_info, batch.op, self->rank == 2));
  if (upper) **out_L = wick_batch_transposed(*out_L);
  return wick_batch_narrow(&batch, out_L);
}

wick_status_t wick_aten_cholesky_solve(const wick_tensor_t* self, const wick_tensor_t* input2,
                                       bool upper, wick_tensor_t** out_tensor) {
  wick_batch_t batch;
  WICK_SCOPED wick_tensor_t* factors = NULL;
  WICK_TRY(wick_batch_of_squares("cholesky_solve", input2, &batch));
  WICK_TRY(wick_batch_join(&batch, self, true, out_tensor));
  WICK_TRY(wick_batch_load(&batch, input2, &factors));
  for (size_t i = 0; i < wick_batch_count(&batch, *out_tensor); i++) {
    wick_lite_cholesky_solve(wick_batch_matrix(&batch, factors, i), upper,
                             wick_batch_matrix(&batch, *out_tensor, i));
  }
  return wick_batch_narrow(&batch, out_tensor);
}

wick_status_t wick_aten_cholesky_inverse(const wick_tensor_t* self, bool upper,
                                         wick_tensor_t** out_tensor) {
  wick_batch_t batch;
  WICK_SCOPED wick_tensor_t* factors = NULL;
  WICK_TRY(wick_batch_of_squares("cholesky_inverse", self, &batch));
  WICK_TRY(wick_batch_load(&batch, self, &factors));
  WICK_TRY(wick_batch_matrices(&batch, batch.rows, batch.rows, out_tensor));
  for (size_t i = 0; i < wick_batch_count(&batch, *out_tensor); i++) {
    const wick_matrix_t factor = wick_batch_matrix(&batch, factors, i);
    const wick_matrix_t inverse = wick_batch_matrix(&batch, *out_tensor, i);
    for (size_t k = 0; k < factor.rows; k++) {
      WICK_REQUIRE(wick_matrix_get(factor, k, k) != 0,
                   "%s: diagonal element %zu is zero; the matrix must not be singular", batch.op,
                   k + 1);
    }
    wick_vector_fill(wick_matrix_diagonal(inverse), 1);
    wick_lite_cholesky_solve(factor, upper, inverse);
    wick_matrix_mirror_lower(inverse, true);
  }
  return wick_batch_narrow(&batch, out_tensor);
}
