// rand, randn, randint, randperm and their kin, which make a tensor from sizes or like another.

#include "backends/aten_lite/aten_lite.h"
#include "shim/core/order.h"
#include "shim/ops/checks.h"
#include "shim/ops/random/fill.h"

// PyTorch's codes.
enum { CONTIGUOUS, PRESERVE, CHANNELS_LAST, CHANNELS_LAST_3D };

// Pinning only speeds copies to a device, so that option changes nothing.
#define OPTIONS                                                       \
  const int32_t *dtype, const int32_t *layout, const int32_t *device, \
      __attribute__((unused)) const int32_t *pin_memory

static wick_status_t check_options(const char* op, const void* generator, const int32_t* layout,
                                   const int32_t* device) {
  WICK_TRY(wick_check_placement(op, layout, device));
  return wick_check_generator(op, generator);
}

static wick_status_t make(const char* op, wick_ints_t size, const void* generator, OPTIONS,
                          wick_tensor_t** out_tensor) {
  WICK_TRY(check_options(op, generator, layout, device));
  return wick_tensor_empty(dtype ? *dtype : WICK_FLOAT32, size.values, NULL, size.count,
                           out_tensor);
}

static wick_status_t make_like(const char* op, const wick_tensor_t* self, const void* generator,
                               OPTIONS, const int32_t* memory_format, wick_tensor_t** out_tensor) {
  WICK_TRY(check_options(op, generator, layout, device));
  const wick_dtype_t chosen = dtype ? *dtype : self->dtype;
  const int32_t format = memory_format ? *memory_format : PRESERVE;
  if (format == PRESERVE) return wick_tensor_empty_in_order(self, chosen, NULL, out_tensor);
  if (format == CONTIGUOUS) {
    return wick_tensor_empty(chosen, self->sizes, NULL, self->rank, out_tensor);
  }
  WICK_REQUIRE((format == CHANNELS_LAST && self->rank == 4) ||
                   (format == CHANNELS_LAST_3D && self->rank == 5),
               "%s: memory format %d at rank %d; channels last needs rank 4, or 5 in 3-D", op,
               format, self->rank);
  wick_order_t order = {{0, 2, 3, 4}};
  order.dimensions[self->rank - 1] = 1;
  return wick_tensor_empty_in_order(self, chosen, &order, out_tensor);
}

#define PASS_OPTIONS dtype, layout, device, pin_memory

wick_status_t wick_aten_rand_generator(wick_ints_t size, const void* generator, OPTIONS,
                                       wick_tensor_t** out_tensor) {
  WICK_TRY(make("rand", size, generator, PASS_OPTIONS, out_tensor));
  return wick_fill_uniform("rand", *out_tensor, 0.0, 1.0);
}

wick_status_t wick_aten_rand(wick_ints_t size, OPTIONS, wick_tensor_t** out_tensor) {
  return wick_aten_rand_generator(size, NULL, PASS_OPTIONS, out_tensor);
}

wick_status_t wick_aten_rand_like_generator(const wick_tensor_t* self, const void* generator,
                                            OPTIONS, const int32_t* memory_format,
                                            wick_tensor_t** out_tensor) {
  WICK_TRY(make_like("rand_like", self, generator, PASS_OPTIONS, memory_format, out_tensor));
  return wick_fill_uniform("rand_like", *out_tensor, 0.0, 1.0);
}

wick_status_t wick_aten_rand_like(const wick_tensor_t* self, OPTIONS, const int32_t* memory_format,
                                  wick_tensor_t** out_tensor) {
  return wick_aten_rand_like_generator(self, NULL, PASS_OPTIONS, memory_format, out_tensor);
}

wick_status_t wick_aten_normal_float_float(double mean, double std, wick_ints_t size,
                                           const void* generator, OPTIONS,
                                           wick_tensor_t** out_tensor) {
  WICK_TRY(make("normal", size, generator, PASS_OPTIONS, out_tensor));
  return wick_fill_normal("normal", *out_tensor, mean, std);
}

wick_status_t wick_aten_randn_generator(wick_ints_t size, const void* generator, OPTIONS,
                                        wick_tensor_t** out_tensor) {
  WICK_TRY(make("randn", size, generator, PASS_OPTIONS, out_tensor));
  return wick_fill_normal("randn", *out_tensor, 0.0, 1.0);
}

wick_status_t wick_aten_randn(wick_ints_t size, OPTIONS, wick_tensor_t** out_tensor) {
  return wick_aten_randn_generator(size, NULL, PASS_OPTIONS, out_tensor);
}

wick_status_t wick_aten_randn_like_generator(const wick_tensor_t* self, const void* generator,
                                             OPTIONS, const int32_t* memory_format,
                                             wick_tensor_t** out_tensor) {
  WICK_TRY(make_like("randn_like", self, generator, PASS_OPTIONS, memory_format, out_tensor));
  return wick_fill_normal("randn_like", *out_tensor, 0.0, 1.0);
}

wick_status_t wick_aten_randn_like(const wick_tensor_t* self, OPTIONS, const int32_t* memory_format,
                                   wick_tensor_t** out_tensor) {
  return wick_aten_randn_like_generator(self, NULL, PASS_OPTIONS, memory_format, out_tensor);
}

wick_status_t wick_aten_randint_low_generator(int64_t low, int64_t high, wick_ints_t size,
                                              const void* generator, OPTIONS,
                                              wick_tensor_t** out_tensor) {
  WICK_TRY(make("randint", size, generator, PASS_OPTIONS, out_tensor));
  return wick_fill_integers("randint", *out_tensor, low, high);
}

wick_status_t wick_aten_randint_low(int64_t low, int64_t high, wick_ints_t size, OPTIONS,
                                    wick_tensor_t** out_tensor) {
  return wick_aten_randint_low_generator(low, high, size, NULL, PASS_OPTIONS, out_tensor);
}

wick_status_t wick_aten_randint_generator(int64_t high, wick_ints_t size, const void* generator,
                                          OPTIONS, wick_tensor_t** out_tensor) {
  return wick_aten_randint_low_generator(0, high, size, generator, PASS_OPTIONS, out_tensor);
}

wick_status_t wick_aten_randint(int64_t high, wick_ints_t size, OPTIONS,
                                wick_tensor_t** out_tensor) {
  return wick_aten_randint_low_generator(0, high, size, NULL, PASS_OPTIONS, out_tensor);
}

wick_status_t wick_aten_randint_low_out(wick_tensor_t* out, int64_t low, int64_t high,
                                        wick_ints_t size) {
  bool fits = size.count == out->rank;
  for (int d = 0; fits && d < out->rank; d++) fits = size.values[d] == out->sizes[d];
  if (!fits) {
    return WICK_FAIL(WICK_UNSUPPORTED, "randint: an output of %s; Wick does not resize it",
                     wick_shape_text(out).text);
  }
  WICK_TRY(wick_check_writable("randint", "the target", out));
  return wick_fill_integers("randint", out, low, high);
}

wick_status_t wick_aten_randint_like_low_generator_dtype(const wick_tensor_t* self, int64_t low,
                                                         int64_t high, const void* generator,
                                                         OPTIONS, const int32_t* memory_format,
                                                         wick_tensor_t** out_tensor) {
  WICK_TRY(make_like("randint_like", self, generator, PASS_OPTIONS, memory_format, out_tensor));
  return wick_fill_integers("randint_like", *out_tensor, low, high);
}

wick_status_t wick_aten_randint_like_low_dtype(const wick_tensor_t* self, int64_t low, int64_t high,
                                               OPTIONS, const int32_t* memory_format,
                                               wick_tensor_t** out_tensor) {
  return wick_aten_randint_like_low_generator_dtype(self, low, high, NULL, PASS_OPTIONS,
                                                    memory_format, out_tensor);
}

wick_status_t wick_aten_randint_like_generator(const wick_tensor_t* self, int64_t high,
                                               const void* generator, OPTIONS,
                                               const int32_t* memory_format,
                                               wick_tensor_t** out_tensor) {
  return wick_aten_randint_like_low_generator_dtype(self, 0, high, generator, PASS_OPTIONS,
                                                    memory_format, out_tensor);
}

wick_status_t wick_aten_randint_like(const wick_tensor_t* self, int64_t high, OPTIONS,
                                     const int32_t* memory_format, wick_tensor_t** out_tensor) {
  return wick_aten_randint_like_generator(self, high, NULL, PASS_OPTIONS, memory_format,
                                          out_tensor);
}

wick_status_t wick_aten_randperm_generator(int64_t n, const void* generator, OPTIONS,
                                           wick_tensor_t** out_tensor) {
  WICK_REQUIRE(n >= 0, "randperm: a length of %" PRId64 "; it must not be negative", n);
  WICK_TRY(check_options("randperm", generator, layout, device));
  WICK_TRY(wick_tensor_empty(dtype ? *dtype : WICK_INT64, &n, NULL, 1, out_tensor));
  const wick_tensor_t* result = *out_tensor;
  WICK_TRY(wick_check_number("randperm", result));
  // PyTorch lets bfloat16 round.
  const bool counts =
      wick_dtype_kind(result->dtype) == WICK_KIND_FLOATING && result->dtype != WICK_BFLOAT16;
  const int64_t largest = counts ? INT64_C(1) << wick_significant_bits(result->dtype)
                                 : wick_largest_integer(result->dtype);
  WICK_REQUIRE(result->dtype != WICK_BOOL && n - 1 <= largest,
               "randperm: a length of %" PRId64 "; %s cannot count that far", n,
               wick_dtype_name(result->dtype));
  WICK_SCOPED wick_tensor_t* values = NULL;
  WICK_TRY(wick_tensor_empty(WICK_INT64, &n, NULL, 1, &values));
  wick_lite_permutation(wick_tensor_data(values), (size_t)n);
  wick_lite_convert(result, values);
  return WICK_OK;
}

wick_status_t wick_aten_randperm(int64_t n, OPTIONS, wick_tensor_t** out_tensor) {
  return wick_aten_randperm_generator(n, NULL, PASS_OPTIONS, out_tensor);
}
