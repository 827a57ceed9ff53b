#include <math.h>

#include "backends/aten_lite/floats.h"
#include "backends/aten_lite/products/products.h"

typedef struct {
  wick_floats_t a;
  wick_floats_t b;
  int64_t features;
  double p;
  bool maximum_keeps_nan;  // PyTorch's pdist does so, and its cdist does not.
} metric_t;

static double distance(const metric_t* metric, int64_t a_row, int64_t b_row) {
  const double p = metric->p;
  double total = 0.0;
  for (int64_t f = 0; f < metric->features; f++) {
    const double gap = fabs(wick_floats_get(metric->a, a_row * metric->features + f) -
                            wick_floats_get(metric->b, b_row * metric->features + f));
    if (p == 2.0) {
      total += gap * gap;
    } else if (p == 1.0) {
      total += gap;
    } else if (p == 0.0) {
      total += gap > 0.0 ? 1.0 : gap;
    } else if (p != INFINITY) {
      total += pow(gap, p);
    } else if (gap > total || (isnan(gap) && metric->maximum_keeps_nan)) {
      total = gap;
    }
  }
  if (p == 0.0 || p == 1.0 || p == INFINITY) return total;
  return p == 2.0 ? sqrt(total) : pow(total, 1.0 / p);
}

void wick_lite_cross_distances(const wick_tensor_t* a, const wick_tensor_t* b, double p,
                               const wick_tensor_t* out) {
  const metric_t metric = {wick_floats(a), wick_floats(b), a->sizes[2], p, false};
  const wick_floats_t results = wick_floats(out);
  const int64_t m = a->sizes[1];
  const int64_t n = b->sizes[1];
  for (int64_t row = 0; row < a->sizes[0] * m; row++) {
    for (int64_t j = 0; j < n; j++) {
      wick_floats_set(results, row * n + j, distance(&metric, row, row / m * n + j));
    }
  }
}

void wick_lite_pair_distances(const wick_tensor_t* rows, double p, const wick_tensor_t* out) {
  const metric_t metric = {wick_floats(rows), wick_floats(rows), rows->sizes[1], p, true};
  const wick_floats_t results = wick_floats(out);
  int64_t next = 0;
  for (int64_t i = 0; i < rows->sizes[0]; i++) {
    for (int64_t j = i + 1; j < rows->sizes[0]; j++) {
      wick_floats_set(results, next++, distance(&metric, i, j));
    }
  }
}
