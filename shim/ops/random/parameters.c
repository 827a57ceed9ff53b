// Samples whose parameters are tensors.

#include <math.h>

#include "shim/core/order.h"
#include "shim/core/view.h"
#include "shim/ops/checks.h"
#include "shim/ops/random/fill.h"

static wick_status_t expand(const char* op, const wick_tensor_t* parameter,
                            const wick_tensor_t* result, wick_tensor_t* out_view) {
  WICK_REQUIRE(wick_view_expand(parameter, result->sizes, result->rank, out_view),
               "%s: a parameter of %s; it must broadcast to %s", op,
               wick_shape_text(parameter).text, wick_shape_text(result).text);
  return WICK_OK;
}

static wick_status_t make(const char* op, const wick_tensor_t* shape, const void* generator,
                          wick_tensor_t** out_tensor) {
  WICK_TRY(wick_check_generator(op, generator));
  return wick_tensor_empty(shape->dtype, shape->sizes, NULL, shape->rank, out_tensor);
}

wick_status_t wick_aten_bernoulli_tensor_in_place(wick_tensor_t* self, const wick_tensor_t* p,
                                                  const void* generator) {
  WICK_TRY(wick_check_generator("bernoulli", generator));
  if (wick_tensor_numel(self) == 0) return WICK_OK;
  WICK_TRY(wick_check_number("bernoulli", self));
  WICK_TRY(wick_check_writable("bernoulli", "the target", self));
  WICK_TRY(wick_check_floating("bernoulli", p));
  wick_tensor_t expanded;
  WICK_TRY(expand("bernoulli", p, self, &expanded));
  WICK_TRY(wick_check_between("bernoulli", "a probability", p, 0.0, 1.0));
  const wick_draw_t draw = {.wide = p->dtype == WICK_FLOAT64};
  wick_lite_sample(self, wick_sample_bernoulli, draw, &expanded, NULL);
  return WICK_OK;
}

wick_status_t wick_aten_bernoulli_tensor(const wick_tensor_t* self, const wick_tensor_t* p,
                                         const void* generator, wick_tensor_t** out_tensor) {
  WICK_TRY(wick_tensor_empty_in_order(self, self->dtype, NULL, out_tensor));
  return wick_aten_bernoulli_tensor_in_place(*out_tensor, p, generator);
}

static wick_status_t check_real(const wick_tensor_t* mean) {
  if (wick_dtype_kind(mean->dtype) != WICK_KIND_COMPLEX) return WICK_OK;
  return WICK_FAIL(WICK_UNSUPPORTED, "normal: a complex mean; Wick takes only real ones");
}

wick_status_t wick_aten_normal_tensor_float(const wick_tensor_t* mean, double std,
                                            const void* generator, wick_tensor_t** out_tensor) {
  WICK_TRY(check_real(mean));
  WICK_TRY(make("normal", mean, generator, out_tensor));
  WICK_TRY(wick_fill_normal("normal", *out_tensor, 0.0, std));
  wick_lite_sample(*out_tensor, wick_sample_sum, (wick_draw_t){0}, *out_tensor, mean);
  return WICK_OK;
}

static wick_status_t fill_scaled_normal(const wick_tensor_t* result, const wick_tensor_t* std) {
  WICK_REQUIRE(wick_dtype_kind(std->dtype) != WICK_KIND_COMPLEX,
               "normal: a complex deviation; it must be real");
  wick_tensor_t expanded;
  WICK_TRY(expand("normal", std, result, &expanded));
  WICK_TRY(wick_check_between("normal", "a deviation", &expanded, 0.0, INFINITY));
  WICK_TRY(wick_fill_normal("normal", result, 0.0, 1.0));
  wick_lite_sample(result, wick_sample_product, (wick_draw_t){0}, result, &expanded);
  return WICK_OK;
}

wick_status_t wick_aten_normal_float_tensor(double mean, const wick_tensor_t* std,
                                            const void* generator, wick_tensor_t** out_tensor) {
  WICK_TRY(make("normal", std, generator, out_tensor));
  WICK_TRY(fill_scaled_normal(*out_tensor, std));
  if (wick_tensor_numel(std) == 0) return WICK_OK;
  const wick_draw_t draw = {.b = wick_rounded_to(std->dtype, mean)};
  wick_lite_sample(*out_tensor, wick_sample_sum, draw, *out_tensor, NULL);
  return WICK_OK;
}

wick_status_t wick_aten_normal_tensor_tensor(const wick_tensor_t* mean, const wick_tensor_t* std,
                                             const void* generator, wick_tensor_t** out_tensor) {
  WICK_TRY(check_real(mean));
  wick_tensor_t shape = {.dtype = mean->dtype};
  WICK_TRY(wick_check_broadcast("normal", mean->sizes, mean->rank, &shape));
  WICK_TRY(wick_check_broadcast("normal", std->sizes, std->rank, &shape));
  WICK_TRY(make("normal", &shape, generator, out_tensor));
  WICK_TRY(fill_scaled_normal(*out_tensor, std));
  wick_tensor_t expanded;
  WICK_TRY(expand("normal", mean, *out_tensor, &expanded));
  wick_lite_sample(*out_tensor, wick_sample_sum, (wick_draw_t){0}, *out_tensor, &expanded);
  return WICK_OK;
}

wick_status_t wick_aten_poisson(const wick_tensor_t* self, const void* generator,
                                wick_tensor_t** out_tensor) {
  WICK_TRY(wick_check_floating("poisson", self));
  WICK_TRY(make("poisson", self, generator, out_tensor));
  WICK_TRY(wick_check_between("poisson", "a rate", self, 0.0, INFINITY));
  wick_lite_sample(*out_tensor, wick_sample_poisson, (wick_draw_t){0}, self, NULL);
  return WICK_OK;
}

static wick_status_t check_full_precision(const char* op, const wick_tensor_t* tensor) {
  WICK_REQUIRE(tensor->dtype == WICK_FLOAT32 || tensor->dtype == WICK_FLOAT64,
               "%s: dtype %s; it must be float32 or float64", op, wick_dtype_name(tensor->dtype));
  return WICK_OK;
}

wick_status_t wick_aten_binomial(const wick_tensor_t* count, const wick_tensor_t* prob,
                                 const void* generator, wick_tensor_t** out_tensor) {
  WICK_TRY(check_full_precision("binomial", count));
  WICK_TRY(wick_check_operand("binomial", "prob", prob, count->dtype, -1));
  wick_tensor_t shape = {.dtype = count->dtype};
  WICK_TRY(wick_check_broadcast("binomial", count->sizes, count->rank, &shape));
  WICK_TRY(wick_check_broadcast("binomial", prob->sizes, prob->rank, &shape));
  WICK_TRY(make("binomial", &shape, generator, out_tensor));
  wick_tensor_t counts;
  wick_tensor_t probabilities;
  WICK_TRY(expand("binomial", count, *out_tensor, &counts));
  WICK_TRY(expand("binomial", prob, *out_tensor, &probabilities));
  wick_lite_sample(*out_tensor, wick_sample_binomial, (wick_draw_t){0}, &counts, &probabilities);
  return WICK_OK;
}

wick_status_t wick_aten_standard_gamma(const wick_tensor_t* self, const void* generator,
                                       wick_tensor_t** out_tensor) {
  WICK_TRY(check_full_precision("standard_gamma", self));
  WICK_TRY(make("standard_gamma", self, generator, out_tensor));
  wick_lite_sample(*out_tensor, wick_sample_gamma, (wick_draw_t){0}, self, NULL);
  return WICK_OK;
}

wick_status_t wick_aten_sample_dirichlet(const wick_tensor_t* self, const void* generator,
                                         wick_tensor_t** out_tensor) {
  WICK_TRY(check_full_precision("sample_dirichlet", self));
  WICK_TRY(wick_check_generator("sample_dirichlet", generator));
  // In float64, or small concentrations would underflow.
  WICK_SCOPED wick_tensor_t* samples = NULL;
  WICK_TRY(wick_tensor_empty(WICK_FLOAT64, self->sizes, NULL, self->rank, &samples));
  wick_lite_sample(samples, wick_sample_gamma, (wick_draw_t){0}, self, NULL);
  wick_lite_dirichlet(wick_tensor_data(samples), (size_t)wick_tensor_numel(samples),
                      self->rank ? (size_t)self->sizes[self->rank - 1] : 1, self->dtype);
  return wick_op_dense(samples, self->dtype, out_tensor);
}
