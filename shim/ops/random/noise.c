// Layers that multiply their input by noise while training.

#include "shim/core/copy.h"
#include "shim/core/order.h"
#include "shim/core/view.h"
#include "shim/ops/checks.h"
#include "shim/ops/random/fill.h"

static wick_status_t drop(const wick_tensor_t* input, double p, const wick_tensor_t* result,
                          const wick_tensor_t* mask) {
  wick_tensor_t input_parts;
  wick_tensor_t parts;
  WICK_TRY(wick_real_parts("dropout", input, &input_parts));
  WICK_TRY(wick_real_parts("dropout", result, &parts));
  WICK_TRY(wick_check_floating("dropout", &parts));
  WICK_REQUIRE(p >= 0.0 && p <= 1.0, "dropout: a probability of %g; it must be from 0 to 1", p);
  WICK_TRY(wick_fill_bernoulli("dropout", mask, 1.0 - p));
  wick_tensor_t kept = *mask;
  if (parts.rank > mask->rank) {
    kept = wick_view_unsqueeze(mask, mask->rank);
    kept.sizes[mask->rank] = 2;
  }
  const double scale = p == 1.0 ? 0.0 : 1.0 / (1.0 - p);
  const wick_draw_t scaling = {.b = parts.dtype == WICK_FLOAT64 ? scale : (float)scale};
  wick_lite_sample(&parts, wick_sample_product, (wick_draw_t){0}, &input_parts, &kept);
  wick_lite_sample(&parts, wick_sample_product, scaling, &parts, NULL);
  return WICK_OK;
}

wick_status_t wick_aten_native_dropout(const wick_tensor_t* input, double p, const int32_t* train,
                                       wick_tensor_t** out_result, wick_tensor_t** out_mask) {
  const bool empty = wick_tensor_numel(input) == 0;
  WICK_TRY(wick_tensor_empty_in_order(input, input->dtype, NULL, out_result));
  // PyTorch gives an empty mask the input's dtype.
  WICK_TRY(wick_tensor_empty_in_order(input, empty ? input->dtype : WICK_BOOL, NULL, out_mask));
  if (empty) return WICK_OK;
  if (!train || *train) return drop(input, p, *out_result, *out_mask);
  wick_tensor_copy(*out_result, input);
  wick_lite_sample(*out_mask, wick_sample_sum, (wick_draw_t){.a = 1.0}, NULL, NULL);
  return WICK_OK;
}

static wick_element_t leak(const wick_draw_t* draw) {
  return wick_real_element(draw->a > 0.0 ? draw->a : draw->a * draw->b);
}

wick_status_t wick_aten_rrelu_with_noise_functional(
    const wick_tensor_t* self, const wick_tensor_t* noise, double lower, double upper,
    bool training, const void* generator, wick_tensor_t** out_result, wick_tensor_t** out_noise) {
  WICK_TRY(wick_check_generator("rrelu", generator));
  WICK_TRY(wick_check_floating("rrelu", self));
  WICK_REQUIRE(wick_tensor_same_sizes(self, noise), "rrelu: noise of %s; the input is %s",
               wick_shape_text(noise).text, wick_shape_text(self).text);
  WICK_TRY(wick_tensor_empty(self->dtype, self->sizes, NULL, self->rank, out_result));
  const wick_dtype_t compute = self->dtype == WICK_FLOAT64 ? WICK_FLOAT64 : WICK_FLOAT32;
  if (!training) {
    const wick_draw_t mean = {.b = wick_rounded_to(compute, (lower + upper) / 2.0)};
    wick_lite_sample(*out_result, leak, mean, self, NULL);
    return wick_tensor_clone(noise, out_noise);
  }
  WICK_REQUIRE(lower <= upper, "rrelu: bounds %g and %g; they must be in order", lower, upper);
  WICK_SCOPED wick_tensor_t* slopes = NULL;
  WICK_TRY(wick_tensor_empty(compute, self->sizes, NULL, self->rank, &slopes));
  wick_lite_sample(slopes, wick_sample_slope, (wick_draw_t){.b = lower, .c = upper}, self, NULL);
  wick_lite_sample(*out_result, wick_sample_product, (wick_draw_t){0}, self, slopes);
  return wick_op_dense(slopes, noise->dtype, out_noise);
}
