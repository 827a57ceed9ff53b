#include <math.h>

#include "backends/aten_lite/floats.h"
#include "backends/aten_lite/products/products.h"

void wick_lite_gelu(const wick_tensor_t* tensor) {
  const wick_floats_t values = wick_floats(tensor);
  const int64_t count = wick_tensor_numel(tensor);
  for (int64_t i = 0; i < count; i++) {
    const double x = wick_floats_get(values, i);
    wick_floats_set(values, i, 0.5 * x * (1.0 + erf(x * sqrt(0.5))));
  }
}

void wick_lite_relu(const wick_tensor_t* tensor) {
  const wick_floats_t values = wick_floats(tensor);
  int64_t* integers = values.data;
  const int64_t count = wick_tensor_numel(tensor);
  for (int64_t i = 0; i < count; i++) {
    if (tensor->dtype == WICK_INT64) {
      if (integers[i] < 0) integers[i] = 0;
    } else if (wick_floats_get(values, i) < 0.0) {
      wick_floats_set(values, i, 0.0);
    }
  }
}
