// Samples with one set of parameters for all elements. These are the functional forms of
// Tensor.uniform_ and its kin, so `self` gives only sizes, dtype and layout.

#include "shim/core/order.h"
#include "shim/ops/checks.h"
#include "shim/ops/random/fill.h"

static wick_status_t make(const char* op, const wick_tensor_t* self, const void* generator,
                          wick_tensor_t** out_tensor) {
  WICK_TRY(wick_check_generator(op, generator));
  return wick_tensor_empty_in_order(self, self->dtype, NULL, out_tensor);
}

static wick_status_t continuous(const char* op, const wick_tensor_t* self, const void* generator,
                                wick_sampler_t* sampler, double a, double b,
                                wick_tensor_t** out_tensor) {
  WICK_TRY(wick_check_floating(op, self));
  WICK_TRY(make(op, self, generator, out_tensor));
  wick_lite_sample(*out_tensor, sampler, (wick_draw_t){.a = a, .b = b}, NULL, NULL);
  return WICK_OK;
}

wick_status_t wick_aten_uniform(const wick_tensor_t* self, double from, double to,
                                const void* generator, wick_tensor_t** out_tensor) {
  WICK_TRY(make("uniform", self, generator, out_tensor));
  return wick_fill_uniform("uniform", *out_tensor, from, to);
}

wick_status_t wick_aten_normal_functional(const wick_tensor_t* self, double mean, double std,
                                          const void* generator, wick_tensor_t** out_tensor) {
  WICK_TRY(make("normal", self, generator, out_tensor));
  return wick_fill_normal("normal", *out_tensor, mean, std);
}

wick_status_t wick_aten_exponential(const wick_tensor_t* self, double lambd, const void* generator,
                                    wick_tensor_t** out_tensor) {
  WICK_REQUIRE(lambd > 0.0, "exponential: a rate of %g; it must be positive", lambd);
  return continuous("exponential", self, generator, wick_sample_exponential, lambd, 0.0,
                    out_tensor);
}

wick_status_t wick_aten_cauchy(const wick_tensor_t* self, double median, double sigma,
                               const void* generator, wick_tensor_t** out_tensor) {
  WICK_REQUIRE(sigma > 0.0, "cauchy: a scale of %g; it must be positive", sigma);
  return continuous("cauchy", self, generator, wick_sample_cauchy, median, sigma, out_tensor);
}

wick_status_t wick_aten_log_normal(const wick_tensor_t* self, double mean, double std,
                                   const void* generator, wick_tensor_t** out_tensor) {
  WICK_REQUIRE(std > 0.0, "log_normal: a deviation of %g; it must be positive", std);
  return continuous("log_normal", self, generator, wick_sample_log_normal, mean, std, out_tensor);
}

wick_status_t wick_aten_geometric(const wick_tensor_t* self, double p, const void* generator,
                                  wick_tensor_t** out_tensor) {
  WICK_REQUIRE(p > 0.0 && p < 1.0, "geometric: a probability of %g; it must be between 0 and 1", p);
  WICK_REQUIRE(self->dtype != WICK_BOOL, "geometric: dtype bool; it must be a number");
  WICK_TRY(wick_check_number("geometric", self));
  WICK_TRY(make("geometric", self, generator, out_tensor));
  wick_lite_sample(*out_tensor, wick_sample_geometric, (wick_draw_t){.a = p}, NULL, NULL);
  return WICK_OK;
}

// From 0 to the last of the consecutive integers that the dtype holds.
wick_status_t wick_aten_random(const wick_tensor_t* self, const void* generator,
                               wick_tensor_t** out_tensor) {
  const wick_dtype_t dtype = self->dtype;
  WICK_TRY(wick_check_number("random", self));
  WICK_TRY(make("random", self, generator, out_tensor));
  const uint64_t last = wick_dtype_kind(dtype) == WICK_KIND_FLOATING
                            ? UINT64_C(1) << wick_significant_bits(dtype)
                            : (uint64_t)wick_largest_integer(dtype);
  const wick_draw_t draw = {.range = last + 1, .wide = wick_dtype_bytes(dtype) == 8};
  wick_lite_sample(*out_tensor, wick_sample_integer, draw, NULL, NULL);
  return WICK_OK;
}

wick_status_t wick_aten_random_to(const wick_tensor_t* self, int64_t to, const void* generator,
                                  wick_tensor_t** out_tensor) {
  WICK_TRY(make("random", self, generator, out_tensor));
  return wick_fill_integers("random", *out_tensor, 0, to);
}

wick_status_t wick_aten_bernoulli_float_in_place(wick_tensor_t* self, double p,
                                                 const void* generator) {
  WICK_TRY(wick_check_generator("bernoulli", generator));
  return wick_fill_bernoulli("bernoulli", self, p);
}
