#include "backends/aten_lite/indexing/reduction.h"

#include "backends/aten_lite/sorting/keys.h"

static wick_element_t add(wick_element_t a, wick_element_t b) {
  return (wick_element_t){a.form, a.integer + b.integer, a.real + b.real,
                          a.imaginary + b.imaginary};
}

static wick_element_t multiply(wick_element_t a, wick_element_t b, bool is_complex) {
  wick_element_t product = {a.form, a.integer * b.integer, a.real * b.real, 0.0};
  if (is_complex) {
    product.real -= a.imaginary * b.imaginary;
    product.imaginary = a.real * b.imaginary + a.imaginary * b.real;
  }
  return product;
}

static bool replaces(wick_reduction_t reduction, wick_dtype_t dtype, uint64_t held,
                     uint64_t given) {
  if (reduction == WICK_REDUCE_MAX) return given > held;
  return wick_key_is_nan(dtype, given) || (given < held && !wick_key_is_nan(dtype, held));
}

void wick_lite_fold(wick_reduction_t reduction, wick_dtype_t dtype, void* total,
                    const void* value) {
  if (reduction == WICK_REDUCE_MAX || reduction == WICK_REDUCE_MIN) {
    if (replaces(reduction, dtype, wick_key(dtype, total, 0), wick_key(dtype, value, 0))) {
      memcpy(total, value, wick_dtype_bytes(dtype));
    }
    return;
  }
  const wick_element_t a = wick_element_load(dtype, total);
  const wick_element_t b = wick_element_load(dtype, value);
  const bool is_complex = wick_dtype_kind(dtype) == WICK_KIND_COMPLEX;
  wick_element_store(dtype, total,
                     reduction == WICK_REDUCE_PRODUCT ? multiply(a, b, is_complex) : add(a, b));
}

// A count may have wrapped, but not in int64, so the quotient cannot overflow.
static int64_t floor_divide(int64_t sum, int64_t count) {
  return sum / count - (sum % count != 0 && (sum < 0) != (count < 0));
}

void wick_lite_divide_by_counts(const wick_tensor_t* sums, const wick_tensor_t* counts) {
  const wick_dtype_t dtype = sums->dtype;
  const size_t bytes = wick_dtype_bytes(dtype);
  const size_t end = (size_t)wick_tensor_numel(sums) * bytes;
  char* sum_data = wick_tensor_data(sums);
  const char* count_data = wick_tensor_data(counts);
  for (size_t at = 0; at < end; at += bytes) {
    wick_element_t sum = wick_element_load(dtype, sum_data + at);
    const wick_element_t count = wick_element_load(dtype, count_data + at);
    if (sum.form == WICK_REAL ? count.real == 0.0 : count.integer == 0) continue;
    if (sum.form == WICK_SIGNED) {
      sum.integer = (uint64_t)floor_divide((int64_t)sum.integer, (int64_t)count.integer);
    } else if (sum.form == WICK_UNSIGNED) {
      sum.integer /= count.integer;
    }
    sum.real /= count.real;
    sum.imaginary /= count.real;
    wick_element_store(dtype, sum_data + at, sum);
  }
}
