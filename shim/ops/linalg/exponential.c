#include "shim/ops/linalg/batch.h"

wick_status_t wick_aten_linalg_matrix_exp(const wick_tensor_t* self, wick_tensor_t** out_tensor) {
  // It takes the 16-bit floats as well as the usual dtypes.
  wick_tensor_t checked = *self;
  if (self->dtype == WICK_FLOAT16 || self->dtype == WICK_BFLOAT16) checked.dtype = WICK_FLOAT32;
  wick_batch_t batch;
  WICK_TRY(wick_batch_of_squares("linalg.matrix_exp", &checked, &batch));
  batch.dtype = self->dtype;
  WICK_TRY(wick_batch_load(&batch, self, out_tensor));
  for (size_t i = 0; i < wick_batch_count(&batch, *out_tensor); i++) {
    WICK_TRY(wick_lite_matrix_exp(wick_batch_matrix(&batch, *out_tensor, i)));
  }
  return wick_batch_narrow(&batch, out_tensor);
}
