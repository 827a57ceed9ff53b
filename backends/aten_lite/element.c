#include "backends/aten_lite/element.h"

#include <math.h>

#include "backends/aten_lite/small_float.h"

static wick_element_t from_signed(int64_t value) {
  return (wick_element_t){WICK_SIGNED, (uint64_t)value, (double)value, 0.0};
}

static wick_element_t from_parts(double real, double imaginary) {
  return (wick_element_t){WICK_REAL, 0, real, imaginary};
}

wick_element_t wick_real_element(double value) { return from_parts(value, 0.0); }

wick_element_t wick_element_load(wick_dtype_t dtype, const void* address) {
  const uint8_t* byte = address;
  const uint16_t* halves = address;
  const float* floats = address;
  const double* doubles = address;
  switch (dtype) {
    case WICK_BOOL:
      return from_signed(*byte != 0);
    case WICK_UINT8:
      return from_signed(*byte);
    case WICK_UINT16:
      return from_signed(*halves);
    case WICK_UINT32:
      return from_signed(*(const uint32_t*)address);
    case WICK_UINT64: {
      const uint64_t value = *(const uint64_t*)address;
      return (wick_element_t){WICK_UNSIGNED, value, (double)value, 0.0};
    }
    case WICK_INT8:
      return from_signed(*(const int8_t*)address);
    case WICK_INT16:
      return from_signed(*(const int16_t*)address);
    case WICK_INT32:
      return from_signed(*(const int32_t*)address);
    case WICK_INT64:
      return from_signed(*(const int64_t*)address);
    case WICK_FLOAT16:
    case WICK_BFLOAT16:
      return from_parts(wick_small_float_decode(dtype, *halves), 0.0);
    case WICK_FLOAT32:
      return from_parts(*floats, 0.0);
    case WICK_FLOAT64:
      return from_parts(*doubles, 0.0);
    case WICK_COMPLEX32:
      return from_parts(wick_small_float_decode(WICK_FLOAT16, halves[0]),
                        wick_small_float_decode(WICK_FLOAT16, halves[1]));
    case WICK_COMPLEX64:
      return from_parts(floats[0], floats[1]);
    case WICK_COMPLEX128:
      return from_parts(doubles[0], doubles[1]);
    default:
      return from_parts(wick_small_float_decode(dtype, *byte), 0.0);
  }
}

// Narrower integers take the low bits. PyTorch leaves a float that is out of range undefined; it
// becomes what x86 makes of it.
static uint64_t to_integer(wick_element_t element) {
  if (element.form != WICK_REAL) return element.integer;
  if (element.real >= 0.0 && element.real < 0x1p64) return (uint64_t)element.real;
  if (element.real < 0.0 && element.real >= -0x1p63) return (uint64_t)(int64_t)element.real;
  return UINT64_C(1) << 63;
}

// Not by way of `real`, which would round a large integer twice.
static float to_float(wick_element_t element) {
  if (element.form == WICK_SIGNED) return (float)(int64_t)element.integer;
  return element.form == WICK_UNSIGNED ? (float)element.integer : (float)element.real;
}

void wick_element_store(wick_dtype_t dtype, void* address, wick_element_t element) {
  uint8_t* byte = address;
  uint16_t* halves = address;
  float* floats = address;
  double* doubles = address;
  switch (dtype) {
    case WICK_BOOL:
      *byte = element.real != 0.0 || element.imaginary != 0.0;
      break;
    case WICK_UINT8:
    case WICK_INT8:
      *byte = (uint8_t)to_integer(element);
      break;
    case WICK_UINT16:
    case WICK_INT16:
      *halves = (uint16_t)to_integer(element);
      break;
    case WICK_UINT32:
    case WICK_INT32:
      *(uint32_t*)address = (uint32_t)to_integer(element);
      break;
    case WICK_UINT64:
    case WICK_INT64:
      *(uint64_t*)address = to_integer(element);
      break;
    case WICK_COMPLEX32:
      halves[0] = (uint16_t)wick_small_float_encode(WICK_FLOAT16, to_float(element));
      halves[1] = (uint16_t)wick_small_float_encode(WICK_FLOAT16, (float)element.imaginary);
      break;
    case WICK_FLOAT16:
    case WICK_BFLOAT16:
      *halves = (uint16_t)wick_small_float_encode(dtype, to_float(element));
      break;
    case WICK_COMPLEX64:
      floats[0] = to_float(element);
      floats[1] = (float)element.imaginary;
      break;
    case WICK_FLOAT32:
      *floats = to_float(element);
      break;
    case WICK_COMPLEX128:
      doubles[0] = element.real;
      doubles[1] = element.imaginary;
      break;
    case WICK_FLOAT64:
      *doubles = element.real;
      break;
    default:
      *byte = (uint8_t)wick_small_float_encode(dtype, to_float(element));
  }
}

static wick_element_t converted(wick_dtype_t dtype, wick_element_t element) {
  _Alignas(double) char stored[WICK_MAX_ELEMENT_BYTES];
  wick_element_store(dtype, stored, element);
  return wick_element_load(dtype, stored);
}

static bool fits_integer(wick_dtype_t dtype, wick_element_t element) {
  const bool is_signed = !wick_is_unsigned(dtype);
  const int digits = 8 * (int)wick_dtype_bytes(dtype) - is_signed;
  if (element.form == WICK_REAL) {
    const double end = ldexp(1.0, digits);
    return element.real >= (is_signed ? -end : 0.0) && element.real < end;
  }
  const uint64_t largest = UINT64_MAX >> (64 - digits);
  // A negative integer may wrap round to an unsigned one.
  return element.real < 0.0 ? -element.integer <= largest + is_signed : element.integer <= largest;
}

bool wick_element_fits(wick_dtype_t dtype, wick_element_t element) {
  const wick_kind_t kind = wick_dtype_kind(dtype);
  if (kind == WICK_KIND_BOOLEAN) return true;
  if (kind != WICK_KIND_COMPLEX && element.imaginary != 0.0) return false;
  if (kind == WICK_KIND_INTEGER) return fits_integer(dtype, element);
  const wick_element_t stored = converted(dtype, element);
  return (isfinite(stored.real) || !isfinite(element.real)) &&
         (isfinite(stored.imaginary) || !isfinite(element.imaginary));
}

double wick_rounded_to(wick_dtype_t dtype, double value) {
  if (dtype == WICK_FLOAT64) return value;
  return dtype == WICK_FLOAT32 ? (float)value : converted(dtype, wick_real_element(value)).real;
}
