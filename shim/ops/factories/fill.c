#include "shim/ops/factories/fill.h"

#include <math.h>

#include "backends/aten_lite/element.h"
#include "shim/core/copy.h"
#include "shim/ops/aten.h"

enum { MAX_ELEMENT_BYTES = 16 };

static bool is_unsigned(wick_dtype_t dtype) {
  return dtype == WICK_UINT8 || dtype == WICK_UINT16 || dtype == WICK_UINT32 ||
         dtype == WICK_UINT64;
}

static wick_element_t to_element(double value, wick_dtype_t dtype) {
  // The largest 64-bit integers round up to a power of two when the shim passes them as doubles.
  if (dtype == WICK_INT64 && value == 0x1p63)
    return (wick_element_t){WICK_SIGNED, INT64_MAX, value, 0};
  if (dtype == WICK_UINT64 && value == 0x1p64)
    return (wick_element_t){WICK_UNSIGNED, UINT64_MAX, value, 0};
  return (wick_element_t){WICK_REAL, 0, value, 0};
}

static bool fits(double value, wick_dtype_t dtype) {
  if (wick_dtype_kind(dtype) == WICK_KIND_INTEGER) {
    const double span = ldexp(1.0, 8 * (int)wick_dtype_bytes(dtype));
    // PyTorch lets a negative integer wrap round to an unsigned one.
    if (is_unsigned(dtype)) return fabs(value) <= span - 1 && value >= -0x1p63;
    return value >= -span / 2 && value <= span / 2 - 1;
  }
  _Alignas(double) char stored[MAX_ELEMENT_BYTES];
  wick_element_store(dtype, stored, to_element(value, dtype));
  return !isfinite(value) || isfinite(wick_element_load(dtype, stored).real);
}

wick_status_t wick_check_fits(const char* op, double value, wick_dtype_t dtype) {
  WICK_REQUIRE(fits(value, dtype), "%s: the value %g; it must fit in %s", op, value,
               wick_dtype_name(dtype));
  return WICK_OK;
}

wick_status_t wick_op_fill(const char* op, const wick_tensor_t* tensor, double value) {
  WICK_TRY(wick_check_fits(op, value, tensor->dtype));
  _Alignas(double) char stored[MAX_ELEMENT_BYTES];
  wick_element_store(tensor->dtype, stored, to_element(value, tensor->dtype));
  wick_storage_t storage = {.data = stored, .bytes = sizeof stored};
  wick_tensor_t source = {.storage = &storage, .dtype = tensor->dtype, .rank = tensor->rank};
  wick_tensor_t target = *tensor;
  for (int d = 0; d < target.rank; d++) {
    // A broadcast dimension, however long, has one element to write.
    if (target.strides[d] == 0 && target.sizes[d] > 1) target.sizes[d] = 1;
    source.sizes[d] = target.sizes[d];
  }
  wick_tensor_copy(&target, &source);
  return WICK_OK;
}

wick_status_t wick_aten_fill_scalar_in_place(wick_tensor_t* self, double value) {
  return wick_op_fill("fill_", self, value);
}
