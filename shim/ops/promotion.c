#include "shim/ops/promotion.h"

#include "backends/aten_lite/element.h"

wick_dtype_t wick_real_dtype(wick_dtype_t dtype) {
  if (dtype == WICK_COMPLEX32) return WICK_FLOAT16;
  if (dtype == WICK_COMPLEX64) return WICK_FLOAT32;
  return dtype == WICK_COMPLEX128 ? WICK_FLOAT64 : dtype;
}

wick_dtype_t wick_complex_dtype(wick_dtype_t dtype) {
  if (dtype == WICK_FLOAT16) return WICK_COMPLEX32;
  return dtype == WICK_FLOAT64 ? WICK_COMPLEX128 : WICK_COMPLEX64;
}

static bool is_float8(wick_dtype_t dtype) {
  return wick_dtype_kind(dtype) == WICK_KIND_FLOATING && wick_dtype_bytes(dtype) == 1;
}

static wick_dtype_t promote_reals(wick_dtype_t a, wick_dtype_t b) {
  if (a == b) return a;
  const wick_kind_t kind = wick_dtype_kind(a);
  if (kind != wick_dtype_kind(b)) return kind > wick_dtype_kind(b) ? a : b;
  const size_t bytes = wick_dtype_bytes(a);
  if (bytes != wick_dtype_bytes(b)) return bytes > wick_dtype_bytes(b) ? a : b;
  // Neither holds the other: uint8 and int8, or float16 and bfloat16.
  return kind == WICK_KIND_INTEGER ? WICK_INT16 : WICK_FLOAT32;
}

wick_status_t wick_promote(const char* op, wick_dtype_t a, wick_dtype_t b,
                           wick_dtype_t* out_dtype) {
  const bool floating =
      wick_dtype_kind(a) == WICK_KIND_FLOATING || wick_dtype_kind(b) == WICK_KIND_FLOATING;
  const bool apart = is_float8(a) || is_float8(b) ||
                     (!floating && (wick_is_wide_unsigned(a) || wick_is_wide_unsigned(b)));
  WICK_REQUIRE(a == b || !apart, "%s: dtypes %s and %s; they have no common dtype", op,
               wick_dtype_name(a), wick_dtype_name(b));
  const wick_dtype_t real = promote_reals(wick_real_dtype(a), wick_real_dtype(b));
  *out_dtype = wick_real_dtype(a) == a && wick_real_dtype(b) == b ? real : wick_complex_dtype(real);
  return WICK_OK;
}

wick_status_t wick_promote_weak(const char* op, wick_dtype_t strong, wick_dtype_t weak,
                                wick_dtype_t* out_dtype) {
  const wick_kind_t kind = wick_dtype_kind(strong);
  if (wick_dtype_kind(weak) <= kind) {
    *out_dtype = strong;
  } else if (wick_dtype_kind(weak) == WICK_KIND_COMPLEX) {
    *out_dtype = kind == WICK_KIND_FLOATING ? wick_complex_dtype(strong) : weak;
  } else {
    return wick_promote(op, strong, weak, out_dtype);
  }
  return WICK_OK;
}

wick_status_t wick_result_dtype(const char* op, const wick_tensor_t* a, const wick_tensor_t* b,
                                wick_dtype_t* out_dtype) {
  if (a->rank && !b->rank) return wick_promote_weak(op, a->dtype, b->dtype, out_dtype);
  if (b->rank && !a->rank) return wick_promote_weak(op, b->dtype, a->dtype, out_dtype);
  return wick_promote(op, a->dtype, b->dtype, out_dtype);
}
