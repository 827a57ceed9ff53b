// The distributions that draw until a sample is accepted. Each loop also ends when its parameters
// are NaN or infinite, since its quick test looks only at the draws.

#include <float.h>
#include <math.h>

#include "backends/aten_lite/random/random.h"

static double unit(const wick_draw_t* draw) { return wick_unit_sample(draw->generator, true); }

// For the steps that PyTorch takes in the tensor's own precision.
static double narrow(const wick_draw_t* draw, double value) {
  return wick_rounded_to(draw->dtype, value);
}

// What Stirling's formula in k + 1 leaves out of log(k!).
static double stirling_error(double k) {
  double error = 0.0;
  double next = k + 1.0;
  while (next < 11.0) {
    error += (next + 0.5) * log1p(1.0 / next) - 1.0;
    next += 1.0;
  }
  const double square = next * next;
  return error + (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / 1260.0 / square) / square) / next;
}

// log(a! / b!). Unlike lgamma's, it does not cancel when both are large, and it writes no global.
static double log_factorial_ratio(double a, double b) {
  return (a + 0.5) * log1p((a - b) / (b + 1.0)) + (a - b) * (log(b + 1.0) - 1.0) +
         stirling_error(a) - stirling_error(b);
}

// Hörmann's transformed rejection with a squeeze, PTRS.
static double large_poisson(const wick_draw_t* draw, double rate) {
  const double b = 0.931 + 2.53 * sqrt(rate);
  const double a = -0.059 + 0.02483 * b;
  for (;;) {
    const double u = unit(draw) - 0.5;
    const double v = unit(draw);
    const double edge = 0.5 - fabs(u);
    const double k = floor((2.0 * a / edge + b) * u + rate + 0.43);
    if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2.0)) return k;
    if (k < 0.0 || (edge < 0.013 && v > edge)) continue;
    const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
    if (log(height) <= k * log(rate) - rate - log_factorial_ratio(k, 0.0)) return k;
  }
}

wick_element_t wick_sample_poisson(const wick_draw_t* draw) {
  if (draw->a >= 10.0) return wick_real_element(large_poisson(draw, draw->a));
  if (draw->a == 0.0) return wick_real_element(0.0);
  const double threshold = exp(-draw->a);
  int count = 0;
  double product = unit(draw);
  for (; product > threshold; count++) product *= unit(draw);
  return wick_real_element(count);
}

// The same method for the binomial, BTRS. `p` is at most a half.
static double large_binomial(const wick_draw_t* draw, double trials, double p) {
  const double mean = narrow(draw, trials * p);
  const double spread = narrow(draw, sqrt(narrow(draw, mean * narrow(draw, 1.0 - p))));
  const double b = 1.15 + 2.53 * spread;
  const double a = -0.0873 + 0.0248 * b + 0.01 * p;
  const double mode = floor(narrow(draw, (trials + 1.0) * p));
  for (;;) {
    const double u = unit(draw) - 0.5;
    const double v = unit(draw);
    const double edge = 0.5 - fabs(u);
    const double k = narrow(draw, floor((2.0 * a / edge + b) * u + mean + 0.5));
    if (k < 0.0 || k > trials) continue;
    if (edge >= 0.07 && v <= 0.92 - 4.2 / b) return k;
    const double height = v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b);
    const double log_odds = (k - mode) * log(p / (1.0 - p)) + log_factorial_ratio(mode, k) +
                            log_factorial_ratio(trials - mode, trials - k);
    if (log(height) <= log_odds) return k;
  }
}

// Counts the geometric waits that fit in the trials.
static double small_binomial(const wick_draw_t* draw, double trials, double p) {
  const double log_failure = narrow(draw, log1p(-p));
  double used = 0.0;
  for (int count = 0;; count++) {
    used += ceil(log(unit(draw)) / log_failure);
    if (used > trials) return count;
  }
}

wick_element_t wick_sample_binomial(const wick_draw_t* draw) {
  const double trials = draw->a;
  if (trials <= 0.0 || draw->b <= 0.0) return wick_real_element(0.0);
  if (draw->b >= 1.0) return wick_real_element(trials);
  if (isnan(trials) || isnan(draw->b)) return wick_real_element(NAN);
  const bool flipped = draw->b > 0.5;
  const double p = flipped ? 1.0 - draw->b : draw->b;
  const double count = narrow(draw, trials * p) >= 10.0 ? large_binomial(draw, trials, p)
                                                        : small_binomial(draw, trials, p);
  return wick_real_element(flipped ? trials - count : count);
}

// Marsaglia and Tsang's method, for a shape of at least 1.
static double large_gamma(const wick_draw_t* draw, double shape) {
  const double d = narrow(draw, shape - (double)(1.0F / 3.0F));
  const double c = 1.0 / sqrt(9.0 * d);
  for (;;) {
    const double x = wick_standard_normal(draw->generator);
    const double root = 1.0 + c * x;
    if (root <= 0.0) continue;
    const double cube = root * root * root;
    const double u = 1.0 - unit(draw);
    const double square = x * x;
    if (u < 1.0 - (double)0.0331F * square * square ||
        log(u) < 0.5 * square + d * (1.0 - cube + log(cube))) {
      return d * cube;
    }
  }
}

static double smallest_normal(wick_dtype_t dtype) {
  return dtype == WICK_FLOAT64 ? DBL_MIN : FLT_MIN;
}

wick_element_t wick_sample_gamma(const wick_draw_t* draw) {
  const double shape = draw->a;
  double sample = 0.0;
  if (shape < 1.0 && shape != 0.0) {
    const double scale = pow(1.0 - unit(draw), narrow(draw, 1.0 / shape));
    sample = scale * large_gamma(draw, narrow(draw, shape + 1.0));
  } else if (shape != 0.0) {
    sample = large_gamma(draw, shape);
  }
  return wick_real_element(fmax(sample, smallest_normal(draw->dtype)));
}

void wick_lite_dirichlet(double* samples, size_t count, size_t width, wick_dtype_t dtype) {
  const double below_one = 1.0 - (dtype == WICK_FLOAT64 ? DBL_EPSILON : FLT_EPSILON) / 2.0;
  for (size_t start = 0; start < count; start += width) {
    double* row = samples + start;
    double sum = 0.0;
    for (size_t i = 0; i < width; i++) sum += row[i];
    for (size_t i = 0; i < width; i++) {
      row[i] = fmin(fmax(row[i] / sum, smallest_normal(dtype)), below_one);
    }
  }
}
