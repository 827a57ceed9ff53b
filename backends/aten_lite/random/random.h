// Random samples from the thread's current generator.
//
// Each takes the same bits in the same order as PyTorch's CPU kernel, and transforms them alike, so
// that a seed gives PyTorch's numbers and leaves the generator where PyTorch would.

#ifndef WICK_BACKENDS_ATEN_LITE_RANDOM_RANDOM_H_
#define WICK_BACKENDS_ATEN_LITE_RANDOM_RANDOM_H_

#include "backends/aten_lite/element.h"
#include "shim/core/generator.h"
#include "shim/core/tensor.h"

// A distribution's parameters for one element.
typedef struct {
  double a;
  double b;
  double c;
  int64_t low;
  uint64_t range;  // 0 stands for 2^64.
  bool wide;       // Each draw takes 64 bits.
  // wick_lite_sample sets these.
  wick_dtype_t dtype;
  wick_generator_t* generator;
} wick_draw_t;

typedef wick_element_t wick_sampler_t(const wick_draw_t* draw);

// Fills `target` in the order of its memory. `a` and `b`, unless NULL, have its sizes and hold
// those parameters for each element.
void wick_lite_sample(const wick_tensor_t* target, wick_sampler_t* sampler, wick_draw_t draw,
                      const wick_tensor_t* a, const wick_tensor_t* b);

wick_sampler_t wick_sample_integer;      // From `low`, one of `range`.
wick_sampler_t wick_sample_uniform;      // In [a, b).
wick_sampler_t wick_sample_bernoulli;    // 1 with probability a.
wick_sampler_t wick_sample_exponential;  // At rate a.
wick_sampler_t wick_sample_cauchy;       // With median a and scale b.
wick_sampler_t wick_sample_geometric;    // With probability a.
wick_sampler_t wick_sample_normal;       // With mean a and deviation b.
wick_sampler_t wick_sample_log_normal;   // Its logarithm is normal.
wick_sampler_t wick_sample_slope;        // In [b, c) where a is not positive, and otherwise 1.
wick_sampler_t wick_sample_poisson;      // At rate a.
wick_sampler_t wick_sample_binomial;     // Of a trials with probability b.
wick_sampler_t wick_sample_gamma;        // With shape a.
// These draw nothing. They scale and shift samples.
wick_sampler_t wick_sample_product;
wick_sampler_t wick_sample_sum;

// `target` is real. PyTorch has a way of its own for a large contiguous one.
void wick_lite_normal(const wick_tensor_t* target, double mean, double deviation);

// Divides each row of `width` gamma samples by its sum, keeping it inside (0, 1) in `dtype`.
void wick_lite_dirichlet(double* samples, size_t count, size_t width, wick_dtype_t dtype);

void wick_lite_permutation(int64_t* values, size_t count);

// Picks `count` of `width` categories, each by its weight. The weights are overwritten, and their
// sums are rounded to `dtype`.
void wick_lite_pick_with_replacement(double* weights, size_t width, wick_dtype_t dtype,
                                     int64_t* picks, size_t count);
// The categories with the largest weight / wait, where waits are exponential samples of `dtype`.
// The weights are overwritten, and `heap` is room for `width`.
void wick_lite_pick_by_race(double* weights, const double* waits, size_t width, wick_dtype_t dtype,
                            uint32_t* heap, int64_t* picks, size_t count);

// For the samplers.

// In [0, 1), with float64's bits or float32's.
double wick_unit_sample(wick_generator_t* generator, bool wide);
double wick_standard_normal(wick_generator_t* generator);

#endif  // WICK_BACKENDS_ATEN_LITE_RANDOM_RANDOM_H_
