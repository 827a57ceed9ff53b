// The distributions that are a formula of one or two uniform samples.

#include <math.h>

#include "backends/aten_lite/constants.h"
#include "backends/aten_lite/random/random.h"
#include "shim/core/order.h"
#include "shim/core/rows.h"

void wick_lite_sample(const wick_tensor_t* target, wick_sampler_t* sampler, wick_draw_t draw,
                      const wick_tensor_t* a, const wick_tensor_t* b) {
  draw.dtype = target->dtype;
  draw.generator = wick_generator_current();
  const wick_order_t order = wick_order_of(target);
  const wick_tensor_t views[] = {wick_view_in_order(target, &order),
                                 wick_view_in_order(a ? a : target, &order),
                                 wick_view_in_order(b ? b : target, &order)};
  const wick_tensor_t* tensors[] = {&views[0], &views[1], &views[2]};
  for (wick_rows_t rows = wick_rows(3, tensors); rows.length; wick_rows_next(&rows)) {
    for (size_t i = 0; i < (size_t)rows.length; i++) {
      if (a) draw.a = wick_element_load(a->dtype, rows.data[1] + i * rows.step_bytes[1]).real;
      if (b) draw.b = wick_element_load(b->dtype, rows.data[2] + i * rows.step_bytes[2]).real;
      wick_element_store(target->dtype, rows.data[0] + i * rows.step_bytes[0], sampler(&draw));
    }
  }
}

double wick_unit_sample(wick_generator_t* generator, bool wide) {
  return wide ? (double)(wick_generator_next64(generator) % (UINT64_C(1) << 53)) * 0x1p-53
              : (double)(wick_generator_next32(generator) % (1U << 24)) * 0x1p-24;
}

static double unit(const wick_draw_t* draw) { return wick_unit_sample(draw->generator, true); }

wick_element_t wick_sample_integer(const wick_draw_t* draw) {
  const uint64_t bits =
      draw->wide ? wick_generator_next64(draw->generator) : wick_generator_next32(draw->generator);
  const uint64_t value = draw->range ? bits % draw->range + (uint64_t)draw->low : bits;
  return (wick_element_t){WICK_SIGNED, value, (double)(int64_t)value, 0.0};
}

wick_element_t wick_sample_uniform(const wick_draw_t* draw) {
  const bool wide = draw->dtype == WICK_FLOAT64;
  const double low = wide ? draw->a : (float)draw->a;
  const double span = wide ? draw->b - low : (float)draw->b - (float)draw->a;
  const double value = wick_unit_sample(draw->generator, wide) * span + low;
  // Rounding may reach the upper bound, which is excluded.
  const bool at_end = wick_rounded_to(draw->dtype, value) == wick_rounded_to(draw->dtype, draw->b);
  return wick_real_element(at_end ? draw->a : value);
}

wick_element_t wick_sample_bernoulli(const wick_draw_t* draw) {
  return wick_real_element(wick_unit_sample(draw->generator, draw->wide) < draw->a);
}

wick_element_t wick_sample_exponential(const wick_draw_t* draw) {
  return wick_real_element(-1.0 / draw->a * log1p(-unit(draw)));
}

wick_element_t wick_sample_cauchy(const wick_draw_t* draw) {
  return wick_real_element(draw->a + draw->b * tan(WICK_PI * (unit(draw) - 0.5)));
}

wick_element_t wick_sample_geometric(const wick_draw_t* draw) {
  return wick_real_element(ceil(log(unit(draw)) / log1p(-draw->a)));
}

wick_element_t wick_sample_slope(const wick_draw_t* draw) {
  return wick_real_element(draw->a <= 0.0 ? unit(draw) * (draw->c - draw->b) + draw->b : 1.0);
}

wick_element_t wick_sample_product(const wick_draw_t* draw) {
  return wick_real_element(draw->a * draw->b);
}

wick_element_t wick_sample_sum(const wick_draw_t* draw) {
  return wick_real_element(draw->a + draw->b);
}

// Box and Muller's transform.
double wick_standard_normal(wick_generator_t* generator) {
  generator->has_spare_normal = !generator->has_spare_normal;
  if (!generator->has_spare_normal) return generator->spare_normal;
  const double angle = 2.0 * WICK_PI * wick_unit_sample(generator, true);
  const double radius = sqrt(-2.0 * log1p(-wick_unit_sample(generator, true)));
  generator->spare_normal = radius * sin(angle);
  return radius * cos(angle);
}

wick_element_t wick_sample_normal(const wick_draw_t* draw) {
  return wick_real_element(wick_standard_normal(draw->generator) * draw->b + draw->a);
}

wick_element_t wick_sample_log_normal(const wick_draw_t* draw) {
  return wick_real_element(exp(wick_sample_normal(draw).real));
}

enum { BLOCK = 16, PAIRS = BLOCK / 2 };

// The same transform, with all of a block's radii drawn before its angles.
static void normal_block(wick_generator_t* generator, wick_dtype_t dtype, char* data, double mean,
                         double deviation) {
  const bool wide = dtype == WICK_FLOAT64;
  const size_t bytes = wick_dtype_bytes(dtype);
  double radii[PAIRS];
  for (size_t i = 0; i < PAIRS; i++) {
    radii[i] = deviation * sqrt(-2.0 * log(1.0 - wick_unit_sample(generator, wide)));
  }
  for (size_t i = 0; i < PAIRS; i++) {
    const double exact = 2.0 * WICK_PI * wick_unit_sample(generator, wide);
    const double angle = wide ? exact : (float)exact;
    wick_element_store(dtype, data + i * bytes, wick_real_element(radii[i] * cos(angle) + mean));
    wick_element_store(dtype, data + (i + PAIRS) * bytes,
                       wick_real_element(radii[i] * sin(angle) + mean));
  }
}

void wick_lite_normal(const wick_tensor_t* target, double mean, double deviation) {
  if (wick_tensor_numel(target) < BLOCK || !wick_tensor_is_contiguous(target)) {
    wick_lite_sample(target, wick_sample_normal, (wick_draw_t){.a = mean, .b = deviation}, NULL,
                     NULL);
    return;
  }
  wick_generator_t* generator = wick_generator_current();
  const wick_dtype_t dtype = target->dtype;
  const size_t count = (size_t)wick_tensor_numel(target);
  const size_t bytes = wick_dtype_bytes(dtype);
  char* data = wick_tensor_data(target);
  for (size_t i = 0; i + BLOCK <= count; i += BLOCK) {
    normal_block(generator, dtype, data + i * bytes, mean, deviation);
  }
  if (count % BLOCK == 0) return;
  // In float32 and float64, PyTorch draws for the remainder and then throws that away.
  for (size_t i = 0; bytes >= sizeof(float) && i < count % BLOCK; i++) {
    (void)wick_unit_sample(generator, dtype == WICK_FLOAT64);
  }
  normal_block(generator, dtype, data + (count - BLOCK) * bytes, mean, deviation);
}
