// Reduces to a real bidiagonal matrix, and diagonalises that by Golub and Kahan's implicit QR.

#include <float.h>

#include "backends/aten_lite/linalg/band.h"
#include "backends/aten_lite/linalg/linalg.h"

// The matrix is u @ B @ v^H, where B has `d` on its diagonal and `e` above it.
typedef struct {
  double *d, *e;
  wick_matrix_t u, v;
} bidiagonal_t;

static wick_status_t reduce(wick_matrix_t a, const bidiagonal_t* b) {
  const size_t n = a.columns;
  WICK_SCOPED_MATRIX wick_matrix_t taus = {0};
  WICK_TRY(wick_matrix_allocate(n, 2, a.is_complex, &taus));
  const wick_vector_t left_tau = wick_matrix_column(taus, 0);
  const wick_vector_t right_tau = wick_vector_head(wick_matrix_column(taus, 1), n - 1);
  const wick_matrix_t right_reflectors = wick_matrix_transposed(wick_matrix_from(a, 0, 1));
  for (size_t k = 0; k < n; k++) {
    wick_lite_qr(wick_matrix_from(a, k, k), wick_vector_head(wick_vector_from(left_tau, k), 1));
    b->d[k] = creal(wick_matrix_get(a, k, k));
    if (k == n - 1) break;
    const wick_vector_t row = wick_matrix_down(right_reflectors, k, k);
    wick_vector_conjugate(row);
    wick_vector_set(right_tau, k, wick_lite_reflector(row));
    wick_lite_reflect_right(row, wick_vector_get(right_tau, k), wick_matrix_from(a, k + 1, k + 1));
    b->e[k] = creal(wick_vector_get(row, 0));
  }
  if (b->u.rows) wick_lite_form_q(a, left_tau, b->u);
  if (b->v.rows) {
    wick_matrix_set(b->v, 0, 0, 1);
    wick_lite_form_q(right_reflectors, right_tau, wick_matrix_from(b->v, 1, 1));
  }
  return WICK_OK;
}

// Zeroes what is negligible on the block's diagonal, and says whether anything was.
static bool find_zeros(const bidiagonal_t* b, size_t first, size_t last) {
  double peak = fabs(b->d[last]);
  for (size_t k = first; k < last; k++) peak = fmax(peak, fmax(fabs(b->d[k]), fabs(b->e[k])));
  bool found = false;
  for (size_t k = first; k <= last; k++) {
    if (fabs(b->d[k]) > DBL_EPSILON / 2 * peak) continue;
    b->d[k] = 0;
    found = true;
  }
  return found;
}

// Demmel and Kahan's form, which subtracts nothing. So it carries a zero exactly to the bottom.
static void sweep_unshifted(const bidiagonal_t* b, size_t first, size_t last) {
  double *d = b->d, *e = b->e;
  wick_rotation_t right = {.cosine = 1}, left = {.cosine = 1};
  for (size_t k = first; k < last; k++) {
    right = wick_band_rotate(d[k] * right.cosine, e[k], b->v, k);
    if (k > first) e[k - 1] = left.sine * right.length;
    left = wick_band_rotate(left.cosine * right.length, d[k + 1] * right.sine, b->u, k);
    d[k] = left.length;
  }
  e[last - 1] = d[last] * right.cosine * left.sine;
  d[last] *= right.cosine * left.cosine;
}

static void sweep_shifted(const bidiagonal_t* b, size_t first, size_t last) {
  double *d = b->d, *e = b->e;
  // From the last 2 x 2 block of B @ B^T.
  const double shift = wick_band_shift(d[last - 1] * d[last - 1] + e[last - 1] * e[last - 1],
                                       e[last - 1] * d[last], d[last] * d[last]);
  double lead = d[first] * d[first] - shift, bulge = d[first] * e[first];
  for (size_t k = first; k < last; k++) {
    const wick_rotation_t right = wick_band_rotate(lead, bulge, b->v, k);
    if (k > first) e[k - 1] = right.length;
    const double above = right.cosine * e[k] - right.sine * d[k], next = right.cosine * d[k + 1];
    const wick_rotation_t left =
        wick_band_rotate(right.cosine * d[k] + right.sine * e[k], right.sine * d[k + 1], b->u, k);
    d[k] = left.length;
    d[k + 1] = left.cosine * next - left.sine * above;
    lead = e[k] = left.cosine * above + left.sine * next;
    if (k + 1 < last) {
      bulge = left.sine * e[k + 1];
      e[k + 1] *= left.cosine;
    }
  }
}

wick_status_t wick_lite_svd(wick_matrix_t a, wick_matrix_t left, double* values,
                            wick_matrix_t right) {
  const size_t n = a.columns;
  if (!isfinite(wick_matrix_peak(a))) {
    for (size_t k = 0; k < n; k++) values[k] = NAN;
    wick_matrix_fill(left, NAN);
    wick_matrix_fill(right, NAN);
    return WICK_OK;
  }
  WICK_SCOPED_MATRIX wick_matrix_t above = {0};
  WICK_TRY(wick_matrix_allocate(n, 1, false, &above));
  const bidiagonal_t b = {values, above.data, left, right};
  const double scale = wick_matrix_normalize(a);
  WICK_TRY(reduce(a, &b));

  size_t budget = WICK_SWEEPS_PER_VALUE * n;
  for (size_t last = n - 1; last > 0;) {
    const size_t first = wick_band_block(b.d, b.e, last);
    if (first == last) {
      last--;
    } else if (!budget--) {
      return WICK_FAIL(WICK_UNSUPPORTED, "linalg.svd: the iteration did not converge");
    } else if (find_zeros(&b, first, last)) {
      sweep_unshifted(&b, first, last);
    } else {
      sweep_shifted(&b, first, last);
    }
  }
  for (size_t k = 0; k < n; k++) {
    if (values[k] < 0) wick_vector_divide(wick_matrix_column(right, k), -1);
    values[k] = fabs(values[k]) * scale;
  }
  wick_band_sort(values, n, true, left, right);
  wick_matrix_conjugate(right);
  return WICK_OK;
}
