#include "backends/aten_lite/linalg/band.h"

#include <float.h>

wick_rotation_t wick_band_rotate(double x, double y, wick_matrix_t vectors, size_t k) {
  const double length = hypot(x, y);
  if (length < DBL_MIN) return (wick_rotation_t){1, 0, x};
  const wick_rotation_t rotation = {x / length, y / length, length};
  wick_vector_rotate(wick_matrix_column(vectors, k), wick_matrix_column(vectors, k + 1),
                     rotation.cosine, rotation.sine);
  return rotation;
}

double wick_band_shift(double a, double b, double c) {
  const double half_gap = (a - c) / 2;
  return b == 0 ? c : c - b * (b / (half_gap + copysign(hypot(half_gap, b), half_gap)));
}

size_t wick_band_block(const double* diagonal, double* beside, size_t last) {
  for (size_t k = last; k > 0; k--) {
    const double neighbours = fabs(diagonal[k - 1]) + fabs(diagonal[k]) + DBL_EPSILON;
    if (fabs(beside[k - 1]) <= DBL_EPSILON / 2 * neighbours) {
      beside[k - 1] = 0;
      return k;
    }
  }
  return 0;
}

// By selection, which moves the fewest columns.
void wick_band_sort(double* values, size_t count, bool descending, wick_matrix_t vectors,
                    wick_matrix_t more_vectors) {
  for (size_t k = 0; k < count; k++) {
    size_t best = k;
    for (size_t i = k + 1; i < count; i++) {
      if (descending ? values[i] > values[best] : values[i] < values[best]) best = i;
    }
    const double held = values[k];
    values[k] = values[best];
    values[best] = held;
    wick_vector_swap(wick_matrix_column(vectors, k), wick_matrix_column(vectors, best));
    wick_vector_swap(wick_matrix_column(more_vectors, k), wick_matrix_column(more_vectors, best));
  }
}
