#include "shim/ops/random/fill.h"

#include <float.h>
#include <math.h>

#include "backends/aten_lite/element.h"
#include "shim/core/rows.h"
#include "shim/ops/checks.h"
#include "shim/ops/promotion.h"

wick_status_t wick_check_generator(const char* op, const void* generator) {
  if (!generator) return WICK_OK;
  return WICK_FAIL(WICK_UNSUPPORTED, "%s: a generator; Wick draws only from the model's own", op);
}

wick_status_t wick_check_number(const char* op, const wick_tensor_t* target) {
  const wick_kind_t kind = wick_dtype_kind(target->dtype);
  if (kind == WICK_KIND_FLOATING) return wick_check_floating(op, target);
  WICK_REQUIRE(kind != WICK_KIND_COMPLEX && !wick_is_wide_unsigned(target->dtype),
               "%s: dtype %s; it must be bool, uint8, a signed integer or floating", op,
               wick_dtype_name(target->dtype));
  return WICK_OK;
}

wick_status_t wick_check_between(const char* op, const char* what, const wick_tensor_t* tensor,
                                 double min, double max) {
  for (wick_rows_t rows = wick_rows(1, &tensor); rows.length; wick_rows_next(&rows)) {
    for (size_t i = 0; i < (size_t)rows.length; i++) {
      const double value =
          wick_element_load(tensor->dtype, rows.data[0] + i * rows.step_bytes[0]).real;
      WICK_REQUIRE(value >= min && value <= max, "%s: %s of %g; it must be from %g to %g", op, what,
                   value, min, max);
    }
  }
  return WICK_OK;
}

wick_status_t wick_real_parts(const char* op, const wick_tensor_t* tensor,
                              wick_tensor_t* out_view) {
  *out_view = *tensor;
  if (wick_dtype_kind(tensor->dtype) != WICK_KIND_COMPLEX) return WICK_OK;
  if (tensor->rank == WICK_MAX_RANK) {
    return WICK_FAIL(WICK_UNSUPPORTED, "%s: a complex tensor of rank %d; Wick stops below that", op,
                     tensor->rank);
  }
  out_view->dtype = wick_real_dtype(tensor->dtype);
  // Only the strides and offsets that reach an element are known to be small.
  const bool empty = wick_tensor_numel(tensor) == 0;
  for (int d = 0; d < tensor->rank; d++) {
    if (!empty && tensor->sizes[d] > 1) out_view->strides[d] *= 2;
  }
  if (!empty) out_view->offset *= 2;
  out_view->sizes[tensor->rank] = 2;
  out_view->strides[tensor->rank] = 1;
  out_view->rank++;
  return WICK_OK;
}

int wick_significant_bits(wick_dtype_t dtype) {
  if (wick_dtype_bytes(dtype) == 2) return dtype == WICK_FLOAT16 ? 11 : 8;
  return dtype == WICK_FLOAT32 ? FLT_MANT_DIG : DBL_MANT_DIG;
}

static double largest_real(wick_dtype_t dtype) {
  if (wick_dtype_bytes(dtype) == 2) return dtype == WICK_FLOAT16 ? 0x1.FFCp15 : 0x1.FEp127;
  return dtype == WICK_FLOAT32 ? FLT_MAX : DBL_MAX;
}

int64_t wick_largest_integer(wick_dtype_t dtype) {
  if (dtype == WICK_BOOL) return 1;
  if (dtype == WICK_FLOAT16) return (int64_t)largest_real(dtype);
  const size_t bits = 8 * wick_dtype_bytes(dtype);
  if (bits == 64 || wick_dtype_kind(dtype) != WICK_KIND_INTEGER) return INT64_MAX;
  return (INT64_C(1) << (bits - !wick_is_unsigned(dtype))) - 1;
}

static int64_t smallest_integer(wick_dtype_t dtype) {
  return wick_is_unsigned(dtype) ? 0 : -wick_largest_integer(dtype) - (dtype != WICK_FLOAT16);
}

wick_status_t wick_fill_uniform(const char* op, const wick_tensor_t* target, double from,
                                double to) {
  wick_tensor_t parts;
  WICK_TRY(wick_real_parts(op, target, &parts));
  WICK_TRY(wick_check_floating(op, &parts));
  const double largest = largest_real(parts.dtype);
  WICK_REQUIRE(from >= -largest && from <= to && to <= largest && to - from <= largest,
               "%s: bounds %g and %g; they must be in order, and %s must hold their difference", op,
               from, to, wick_dtype_name(parts.dtype));
  wick_lite_sample(&parts, wick_sample_uniform, (wick_draw_t){.a = from, .b = to}, NULL, NULL);
  return WICK_OK;
}

wick_status_t wick_fill_normal(const char* op, const wick_tensor_t* target, double mean,
                               double deviation) {
  WICK_REQUIRE(deviation >= 0.0, "%s: a deviation of %g; it must not be negative", op, deviation);
  if (wick_tensor_numel(target) == 0) return WICK_OK;
  wick_tensor_t parts;
  WICK_TRY(wick_real_parts(op, target, &parts));
  WICK_TRY(wick_check_floating(op, &parts));
  // A complex number's parts share its variance.
  wick_lite_normal(&parts, mean, parts.rank == target->rank ? deviation : deviation / sqrt(2.0));
  return WICK_OK;
}

// Moves a bound by `inward`, which is 1 or -1, until its neighbour inside the range no longer
// rounds to a value outside it. `slack` is how far that neighbour may round outward.
static int64_t narrowed(wick_dtype_t dtype, int64_t bound, int inward, int slack) {
  const int64_t inside = bound + inward;
  const double real =
      wick_rounded_to(dtype, dtype == WICK_FLOAT64 ? (double)inside : (float)inside);
  if (real >= 0x1p63) return bound;
  const int64_t rounded = (int64_t)real;
  if ((inside - rounded) * inward <= slack) return bound;
  const uint64_t magnitude = inside < 0 ? -(uint64_t)inside : (uint64_t)inside;
  const int64_t gap =
      INT64_C(1) << (64 - __builtin_clzll(magnitude) - wick_significant_bits(dtype));
  return inward > 0 && rounded > INT64_MAX - gap ? INT64_MAX : rounded + inward * gap;
}

wick_status_t wick_fill_integers(const char* op, const wick_tensor_t* target, int64_t from,
                                 int64_t to) {
  const wick_dtype_t dtype = target->dtype;
  if (!wick_is_wide_unsigned(dtype)) WICK_TRY(wick_check_number(op, target));
  WICK_REQUIRE(
      from < to && from >= smallest_integer(dtype) && to - 1 <= wick_largest_integer(dtype),
      "%s: bounds %" PRId64 " and %" PRId64 "; they must be in order, and fit in %s", op, from, to,
      wick_dtype_name(dtype));
  if (wick_dtype_kind(dtype) == WICK_KIND_FLOATING) {
    const int64_t low = narrowed(dtype, from, 1, 1);
    const int64_t high = narrowed(dtype, to, -1, 0);
    WICK_REQUIRE(low < high, "%s: bounds %" PRId64 " and %" PRId64 "; %s has no value between them",
                 op, from, to, wick_dtype_name(dtype));
    from = low;
    to = high;
  }
  const uint64_t range = (uint64_t)to - (uint64_t)from;
  const wick_draw_t draw = {.low = from, .range = range, .wide = range >= 1U << 28};
  wick_lite_sample(target, wick_sample_integer, draw, NULL, NULL);
  return WICK_OK;
}

wick_status_t wick_fill_bernoulli(const char* op, const wick_tensor_t* target, double p) {
  WICK_REQUIRE(p >= 0.0 && p <= 1.0, "%s: a probability of %g; it must be from 0 to 1", op, p);
  if (wick_tensor_numel(target) == 0) return WICK_OK;
  WICK_TRY(wick_check_number(op, target));
  WICK_TRY(wick_check_writable(op, "the target", target));
  wick_lite_sample(target, wick_sample_bernoulli, (wick_draw_t){.a = p, .wide = true}, NULL, NULL);
  return WICK_OK;
}
