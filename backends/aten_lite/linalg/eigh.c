// Reduces to a real tridiagonal matrix, and diagonalises that by implicit QR.

#include "backends/aten_lite/linalg/band.h"
#include "backends/aten_lite/linalg/linalg.h"

// `d` is the diagonal, and `e` is beside it.
static void sweep(double* d, double* e, size_t first, size_t last, wick_matrix_t vectors) {
  double lead = d[first] - wick_band_shift(d[last - 1], e[last - 1], d[last]), bulge = e[first];
  for (size_t k = first; k < last; k++) {
    const wick_rotation_t r = wick_band_rotate(lead, bulge, vectors, k);
    if (k > first) e[k - 1] = r.length;
    const double mixed = r.sine * (d[k + 1] - d[k]) + 2 * r.cosine * e[k];
    d[k] += r.sine * mixed;
    d[k + 1] -= r.sine * mixed;
    lead = e[k] = r.cosine * mixed - e[k];
    if (k + 1 < last) {
      bulge = r.sine * e[k + 1];
      e[k + 1] *= r.cosine;
    }
  }
}

wick_status_t wick_lite_eigh(wick_matrix_t a, double* values, wick_matrix_t vectors) {
  const size_t n = a.rows;
  wick_vector_fill(wick_matrix_diagonal(vectors), 1);
  if (n == 1) {
    values[0] = creal(wick_matrix_get(a, 0, 0));
    return WICK_OK;
  }
  if (!isfinite(wick_matrix_peak(a))) {
    for (size_t k = 0; k < n; k++) values[k] = NAN;
    wick_matrix_fill(vectors, NAN);
    return WICK_OK;
  }
  WICK_SCOPED_MATRIX wick_matrix_t work = {0};
  WICK_TRY(wick_matrix_allocate(n - 1, 1, a.is_complex, &work));
  const wick_vector_t tau = wick_matrix_column(work, 0);
  const double scale = wick_matrix_normalize(a);
  wick_lite_hessenberg(a, true, tau);
  if (vectors.rows) {
    wick_lite_form_q(wick_matrix_from(a, 1, 0), tau, wick_matrix_from(vectors, 1, 1));
  }

  double* beside = work.data;  // `tau` has served.
  for (size_t k = 0; k < n; k++) {
    values[k] = creal(wick_matrix_get(a, k, k));
    if (k) beside[k - 1] = creal(wick_matrix_get(a, k, k - 1));
  }
  size_t budget = WICK_SWEEPS_PER_VALUE * n;
  for (size_t last = n - 1; last > 0;) {
    const size_t first = wick_band_block(values, beside, last);
    if (first == last) {
      last--;
    } else if (budget--) {
      sweep(values, beside, first, last, vectors);
    } else {
      return WICK_FAIL(WICK_UNSUPPORTED, "linalg.eigh: the iteration did not converge");
    }
  }
  for (size_t k = 0; k < n; k++) values[k] *= scale;
  wick_band_sort(values, n, false, vectors, (wick_matrix_t){0});
  return WICK_OK;
}
