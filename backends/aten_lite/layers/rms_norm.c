#include <math.h>

#include "backends/aten_lite/floats.h"
#include "backends/aten_lite/layers/layers.h"

void wick_lite_rms_norm(const wick_tensor_t* input, const wick_tensor_t* weight, double epsilon,
                        const wick_tensor_t* out, const wick_tensor_t* factors) {
  const int64_t rows = wick_tensor_numel(factors);
  const int64_t length = rows ? wick_tensor_numel(input) / rows : 0;
  const wick_floats_t values = wick_floats(input);
  const wick_floats_t gains = wick_floats(weight ? weight : input);
  const wick_floats_t results = wick_floats(out);
  for (int64_t row = 0; row < rows; row++) {
    double squares = 0.0;
    for (int64_t i = 0; i < length; i++) {
      const double value = wick_floats_get(values, row * length + i);
      squares += wick_floats_round(values, value * value);
    }
    const double factor = 1.0 / sqrt(squares / (double)length + epsilon);
    wick_floats_set(wick_floats(factors), row, factor);
    for (int64_t i = 0; i < length; i++) {
      const double normal = wick_floats_get(values, row * length + i) * factor;
      wick_floats_set(results, row * length + i,
                      weight ? normal * wick_floats_get(gains, i) : normal);
    }
  }
}
