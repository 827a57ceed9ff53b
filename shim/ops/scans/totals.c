// cumsum, cumprod and logcumsumexp.

#include "backends/aten_lite/aten_lite.h"
#include "backends/aten_lite/scans/scans.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"

static wick_status_t scan(const char* op, wick_scan_t* kernel, const wick_tensor_t* self,
                          int64_t dim, wick_dtype_t dtype, wick_tensor_t** out_tensor) {
  int dimension;
  WICK_TRY(wick_check_dimension(op, dim, self->rank, &dimension));
  WICK_REQUIRE(wick_dtype_kind(dtype) > WICK_KIND_BOOLEAN,
               "%s: dtype code %d; the result must hold numbers", op, dtype);
  const wick_dtype_t compute = wick_lite_compute_dtype(dtype);
  // The input is rounded to the result's dtype before anything is added up.
  WICK_SCOPED wick_tensor_t* rounded = NULL;
  WICK_SCOPED wick_tensor_t* input = NULL;
  WICK_SCOPED wick_tensor_t* totals = NULL;
  WICK_TRY(wick_op_dense(self, dtype, &rounded));
  WICK_TRY(wick_op_dense(rounded, compute, &input));
  WICK_TRY(wick_tensor_empty(compute, self->sizes, NULL, self->rank, &totals));
  kernel(totals, input, dimension);
  return wick_op_dense(totals, dtype, out_tensor);
}

static wick_dtype_t total_dtype(const wick_tensor_t* self, const int32_t* dtype) {
  if (dtype) return *dtype;
  return wick_dtype_kind(self->dtype) <= WICK_KIND_INTEGER ? WICK_INT64 : self->dtype;
}

wick_status_t wick_aten_cumsum(const wick_tensor_t* self, int64_t dim, const int32_t* dtype,
                               wick_tensor_t** out_tensor) {
  return scan("cumsum", wick_lite_cumsum, self, dim, total_dtype(self, dtype), out_tensor);
}

wick_status_t wick_aten_cumprod(const wick_tensor_t* self, int64_t dim, const int32_t* dtype,
                                wick_tensor_t** out_tensor) {
  return scan("cumprod", wick_lite_cumprod, self, dim, total_dtype(self, dtype), out_tensor);
}

wick_status_t wick_aten_logcumsumexp(const wick_tensor_t* self, int64_t dim,
                                     wick_tensor_t** out_tensor) {
  WICK_REQUIRE(wick_dtype_kind(self->dtype) >= WICK_KIND_FLOATING,
               "logcumsumexp: dtype %s; it must be floating or complex",
               wick_dtype_name(self->dtype));
  return scan("logcumsumexp", wick_lite_logcumsumexp, self, dim, self->dtype, out_tensor);
}
