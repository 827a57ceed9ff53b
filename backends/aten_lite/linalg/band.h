// What the QR iterations on real tridiagonal and bidiagonal matrices share.

#ifndef WICK_BACKENDS_ATEN_LITE_LINALG_BAND_H_
#define WICK_BACKENDS_ATEN_LITE_LINALG_BAND_H_

#include "backends/aten_lite/linalg/matrix.h"

// Two or three are usual.
enum { WICK_SWEEPS_PER_VALUE = 60 };

// Takes (x, y) to (length, 0).
typedef struct {
  double cosine, sine, length;
} wick_rotation_t;

// Finds that rotation, and applies it to columns `k` and `k + 1` of `vectors`.
wick_rotation_t wick_band_rotate(double x, double y, wick_matrix_t vectors, size_t k);

// The eigenvalue of [[a, b], [b, c]] that is nearer to c.
double wick_band_shift(double a, double b, double c);

// Where the block that ends at `last` starts. The negligible element of `beside` that cuts it off
// is made zero. The matrix has a norm near 1.
size_t wick_band_block(const double* diagonal, double* beside, size_t last);

// Sorts `values`, and the columns of both matrices with them.
void wick_band_sort(double* values, size_t count, bool descending, wick_matrix_t vectors,
                    wick_matrix_t more_vectors);

#endif  // WICK_BACKENDS_ATEN_LITE_LINALG_BAND_H_
