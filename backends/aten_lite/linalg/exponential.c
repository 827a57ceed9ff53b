// Scaling and squaring: exp(A) = exp(A / 2^s) ^ (2^s), with Taylor's series for the small matrix.

#include "backends/aten_lite/linalg/linalg.h"

// With a norm below 1, what follows the first 20 terms is below double's rounding. They are summed
// in groups, by Horner's rule in A^GROUP, which takes 7 products.
enum { TERMS = 20, GROUP = 4 };

// The columns of a matrix that has no gaps, end to end.
static wick_vector_t elements(wick_matrix_t m) {
  return (wick_vector_t){m.data, m.rows * m.columns, m.row_step, m.is_complex};
}

static double one_norm(wick_matrix_t a) {
  double norm = 0;
  for (size_t j = 0; j < a.columns; j++) {
    double sum = 0;
    for (size_t i = 0; i < a.rows; i++) sum += cabs(wick_matrix_get(a, i, j));
    norm = fmax(norm, sum);
  }
  return norm;
}

// a = a @ b
static void multiply_by(wick_matrix_t a, wick_matrix_t b, wick_matrix_t spare) {
  wick_matrix_multiply(spare, a, NULL, b, false);
  wick_vector_copy(elements(a), elements(spare));
}

wick_status_t wick_lite_matrix_exp(wick_matrix_t a) {
  const size_t n = a.rows;
  if (n == 1) {
    wick_matrix_set(a, 0, 0, cexp(wick_matrix_get(a, 0, 0)));
    return WICK_OK;
  }
  const double norm = one_norm(a);
  if (isnan(wick_matrix_peak(a)) || norm >= 0x1p1023) {
    wick_matrix_fill(a, NAN);
    return WICK_OK;
  }
  const int squarings = norm < 1 ? 0 : ilogb(norm) + 1;
  wick_matrix_divide(a, ldexp(1, squarings));

  WICK_SCOPED_MATRIX wick_matrix_t work = {0};
  WICK_TRY(wick_matrix_allocate(n, (GROUP + 1) * n, a.is_complex, &work));
  const wick_matrix_t spare = wick_matrix_part(work, 0, 0, n, n);
  wick_matrix_t powers[GROUP + 1];  // From the first.
  for (size_t p = 1; p <= GROUP; p++) {
    powers[p] = wick_matrix_part(work, 0, p * n, n, n);
    if (p == 1) {
      wick_vector_copy(elements(powers[p]), elements(a));
    } else {
      wick_matrix_multiply(powers[p], powers[p - 1], NULL, a, false);
    }
  }

  double factorial = 1;
  for (int term = 2; term < TERMS; term++) factorial *= term;
  wick_matrix_fill(a, 0);
  for (int term = TERMS - 1; term >= 0; term--) {
    if (term % GROUP) {
      wick_vector_add(elements(a), 1 / factorial, elements(powers[term % GROUP]), false);
    } else {
      for (size_t k = 0; k < n; k++) {
        wick_matrix_set(a, k, k, wick_matrix_get(a, k, k) + 1 / factorial);
      }
      if (!term) break;
      multiply_by(a, powers[GROUP], spare);
    }
    factorial /= term;
  }
  for (int done = 0; done < squarings; done++) multiply_by(a, a, spare);
  return WICK_OK;
}
