// Eigenvalues of any square matrix: balancing, reduction to Hessenberg form, then implicit QR down
// to a triangular Schur form, whose eigenvectors come by back substitution.

#include <float.h>

#include "backends/aten_lite/linalg/linalg.h"

// Next to a norm of 1, this counts as zero. Its square does not underflow.
#define TINY 0x1p-460

// Every step keeps z @ h @ inverse(z) equal to the matrix that was given.
typedef struct {
  wick_matrix_t h, z;
} similarity_t;

static void exchange(const similarity_t* s, size_t i, size_t j) {
  wick_vector_swap(wick_matrix_row(s->h, i), wick_matrix_row(s->h, j));
  wick_vector_swap(wick_matrix_column(s->h, i), wick_matrix_column(s->h, j));
  wick_vector_swap(wick_matrix_column(s->z, i), wick_matrix_column(s->z, j));
}

static bool only_at(wick_vector_t v, size_t k) {
  for (size_t i = 0; i < v.count; i++) {
    if (i != k && wick_vector_get(v, i) != 0) return false;
  }
  return true;
}

// Moves rows and columns that show an eigenvalue outright to the ends, where no rounding reaches
// it. Returns the block between them, which starts at `*out_first`.
static wick_matrix_t isolate(const similarity_t* s, size_t* out_first) {
  wick_matrix_t block = s->h;
  size_t first = 0;
  for (size_t k = block.rows; k-- > 0;) {
    if (!only_at(wick_matrix_row(block, k), k)) continue;
    exchange(s, k, block.rows - 1);
    k = block.columns = --block.rows;
  }
  for (size_t next = 0; next < block.rows;) {
    const size_t k = next++;
    if (!only_at(wick_matrix_column(block, k), k)) continue;
    exchange(s, first + k, first);
    block = wick_matrix_from(block, 1, 1);
    first++;
    next = 0;
  }
  *out_first = first;
  return block;
}

// Evens out the norms of each row and its column, by powers of two. `exponents` starts as zeros.
static void balance(const similarity_t* s, double max_exponent, double* exponents) {
  enum { MAX_PASSES = 64 };
  size_t first = 0;
  const wick_matrix_t block = isolate(s, &first);
  bool changed = true;
  for (int pass = 0; changed && pass < MAX_PASSES; pass++) {
    changed = false;
    for (size_t k = 0; k < block.rows; k++) {
      const double row = wick_vector_norm(wick_matrix_row(block, k));
      const double column = wick_vector_norm(wick_matrix_column(block, k));
      if (row == 0 || column == 0) continue;
      const double exponent = round((log2(row) - log2(column)) / 2);
      if (fabs(exponents[k] + exponent) > max_exponent) continue;
      const double factor = ldexp(1, (int)exponent);
      if (row / factor + column * factor >= 0.95 * (row + column)) continue;
      exponents[k] += exponent;
      wick_vector_divide(wick_matrix_row(s->h, first + k), factor);
      wick_vector_divide(wick_matrix_column(s->h, first + k), 1 / factor);
      wick_vector_divide(wick_matrix_column(s->z, first + k), 1 / factor);
      changed = true;
    }
  }
}

// Applies the reflector for `x` from both sides, at row and column `k`. In those columns the rows
// after `last` are zero.
static void reflect(const similarity_t* s, wick_vector_t x, size_t k, size_t last) {
  const wick_complex_t tau = wick_lite_reflector(x);
  wick_lite_reflect_left(x, conj(tau), wick_matrix_part(s->h, k, k, x.count, s->h.columns - k));
  wick_lite_reflect_right(x, tau, wick_matrix_part(s->h, 0, k, last + 1, x.count));
  wick_lite_reflect_right(x, tau, wick_matrix_part(s->z, 0, k, s->z.rows, x.count));
}

// The eigenvalues of a 2 x 2 block, by their distance from its last element.
typedef struct {
  wick_complex_t far, near;
  wick_complex_t distance;  // Of `far`, with no cancellation.
} pair_t;

static pair_t block_eigenvalues(wick_matrix_t h, size_t k) {
  const wick_complex_t end = wick_matrix_get(h, k + 1, k + 1);
  const wick_complex_t half_gap = (wick_matrix_get(h, k, k) - end) / 2;
  const wick_complex_t product = wick_matrix_get(h, k, k + 1) * wick_matrix_get(h, k + 1, k);
  const wick_complex_t root = csqrt(half_gap * half_gap + product);
  const wick_complex_t distance = half_gap + (creal(conj(half_gap) * root) < 0 ? -root : root);
  return (pair_t){end + distance, distance == 0 ? end : end - wick_quotient(product, distance),
                  distance};
}

// Makes the 2 x 2 block at `k` triangular, with the eigenvalue at that distance first.
static void split_block(const similarity_t* s, size_t k, wick_complex_t distance) {
  double room[4];
  const wick_vector_t eigenvector = {room, 2, 2, s->h.is_complex};
  wick_vector_set(eigenvector, 0, distance);
  wick_vector_set(eigenvector, 1, wick_matrix_get(s->h, k + 1, k));
  reflect(s, eigenvector, k, k + 1);
  wick_matrix_set(s->h, k + 1, k, 0);
}

// A real matrix is shifted by `shift` and its conjugate at once, as Francis did, and so stays real.
static void sweep(const similarity_t* s, size_t first, size_t last, wick_complex_t shift) {
  const wick_matrix_t h = s->h, top = wick_matrix_from(h, first, first);
  double room[6];
  wick_vector_t x = {room, h.is_complex ? 2 : 3, 2, h.is_complex};
  const wick_complex_t lead = wick_matrix_get(top, 0, 0) - shift, next = wick_matrix_get(top, 1, 0);
  if (h.is_complex) {
    wick_vector_set(x, 0, lead);
    wick_vector_set(x, 1, next);
  } else {
    wick_vector_set(x, 0, lead * conj(lead) + next * wick_matrix_get(top, 0, 1));
    wick_vector_set(x, 1, next * (lead + (wick_matrix_get(top, 1, 1) - conj(shift))));
    wick_vector_set(x, 2, next * wick_matrix_get(top, 2, 1));
  }
  for (size_t k = first; k < last; k++) {
    if (k + x.count > last + 1) x.count--;
    if (k > first) x = wick_vector_head(wick_matrix_down(h, k, k - 1), x.count);
    reflect(s, x, k, k + x.count < last ? k + x.count : last);
    wick_vector_fill(wick_vector_from(x, 1), 0);
  }
}

// Whether the element left of diagonal element `k` can be dropped. Being small is not enough: by
// Ahues and Tisseur's test, it must not move a small eigenvalue either.
static bool negligible(wick_matrix_t h, size_t k) {
  const wick_complex_t before = wick_matrix_get(h, k - 1, k - 1), own = wick_matrix_get(h, k, k);
  const double below = wick_taxicab(wick_matrix_get(h, k, k - 1));
  const double above = wick_taxicab(wick_matrix_get(h, k - 1, k));
  double nearby = wick_taxicab(before) + wick_taxicab(own);
  if (nearby == 0 && k > 1) nearby = wick_taxicab(wick_matrix_get(h, k - 1, k - 2));
  return below <= TINY ||
         (below <= DBL_EPSILON * nearby &&
          below * above <= DBL_EPSILON * wick_taxicab(own) * wick_taxicab(before - own));
}

// Where the block that ends at `last` starts. The element that cuts it off is made zero.
static size_t block_start(wick_matrix_t h, size_t last) {
  size_t k = last;
  while (k > 0 && !negligible(h, k)) k--;
  if (k > 0) wick_matrix_set(h, k, k - 1, 0);
  return k;
}

// Takes a Hessenberg matrix to triangular form, but for a real one's blocks of conjugate pairs.
static wick_status_t triangularize(const similarity_t* s, wick_vector_t values) {
  const wick_matrix_t h = s->h;
  size_t budget = 300 * h.rows, stalled = 0;
  for (size_t end = h.rows; end > 0;) {
    const size_t last = end - 1, first = block_start(h, last);
    if (first == last) {
      wick_vector_set(values, --end, wick_matrix_get(h, last, last));
      stalled = 0;
      continue;
    }
    const pair_t pair = block_eigenvalues(h, last - 1);
    if (first + 1 == last) {
      const bool conjugates = !h.is_complex && cimag(pair.far) != 0;
      const wick_complex_t upper = wick_conjugate_if(cimag(pair.far) < 0, pair.far);
      wick_vector_set(values, first, conjugates ? upper : pair.far);
      wick_vector_set(values, last, conjugates ? conj(upper) : pair.near);
      if (!conjugates) split_block(s, first, pair.distance);
      end = first;
      stalled = 0;
      continue;
    }
    if (!budget--) return WICK_FAIL(WICK_UNSUPPORTED, "linalg.eig: the iteration did not converge");
    // The usual shift makes no progress on some matrices, such as cyclic permutations.
    const wick_complex_t unusual =
        wick_matrix_get(h, last, last) +
        wick_taxicab(wick_matrix_get(h, last, last - 1)) * __builtin_complex(0.75, 0.66);
    sweep(s, first, last, ++stalled % 10 ? pair.near : unusual);
  }
  return WICK_OK;
}

// The eigenvector of triangular `t` for its diagonal element `k`, in the first k + 1 of `x`.
static void back_substitute(wick_matrix_t t, size_t k, wick_vector_t x) {
  const wick_complex_t value = wick_matrix_get(t, k, k);
  // A repeated eigenvalue is nudged, by no more than rounding has moved it already.
  const double least_gap = DBL_EPSILON * wick_taxicab(value) + TINY;
  wick_vector_fill(x, 0);
  wick_vector_set(x, k, 1);
  for (size_t i = k; i > 0; i--) {
    wick_vector_add(wick_vector_head(x, i), wick_vector_get(x, i), wick_matrix_column(t, i), false);
    const wick_complex_t gap = value - wick_matrix_get(t, i - 1, i - 1);
    const wick_complex_t element =
        wick_quotient(wick_vector_get(x, i - 1), wick_taxicab(gap) < least_gap ? least_gap : gap);
    wick_vector_set(x, i - 1, element);
    if (wick_taxicab(element) > 1) wick_vector_divide(x, wick_taxicab(element));
  }
}

// To a norm of 1, with the largest element real as LAPACK has it.
static void standardize(wick_vector_t v) {
  size_t best = 0;
  for (size_t i = 1; i < v.count; i++) {
    if (cabs(wick_vector_get(v, i)) > cabs(wick_vector_get(v, best))) best = i;
  }
  wick_vector_divide(v, wick_vector_get(v, best));
  wick_vector_set(v, best, 1);
  wick_vector_divide(v, wick_vector_norm(v));
}

// Replaces z's columns by the eigenvectors. `work` has two columns.
static void find_vectors(const similarity_t* s, bool is_real, wick_vector_t values,
                         wick_matrix_t work) {
  const size_t n = values.count;
  for (size_t k = 0; is_real && k < n; k++) {
    const wick_complex_t value = wick_vector_get(values, k);
    if (cimag(value) > 0) split_block(s, k, value - wick_matrix_get(s->h, k + 1, k + 1));
  }
  const wick_matrix_t x = wick_matrix_part(work, 0, 0, n, 1), mapped = wick_matrix_from(work, 0, 1);
  for (size_t k = n; k-- > 0;) {
    const double side = cimag(wick_vector_get(values, k));
    if (is_real && side < 0) continue;
    back_substitute(s->h, k, wick_matrix_column(x, 0));
    wick_matrix_multiply(mapped, wick_matrix_part(s->z, 0, 0, n, k + 1), NULL, x, false);
    const wick_vector_t v = wick_matrix_column(s->z, k);
    wick_vector_copy(v, wick_matrix_column(mapped, 0));
    standardize(v);
    if (!is_real) continue;
    if (side == 0) {
      for (size_t i = 0; i < n; i++) wick_vector_set(v, i, creal(wick_vector_get(v, i)));
      standardize(v);
    } else if (side > 0) {
      wick_vector_copy(wick_matrix_column(s->z, k + 1), v);
      wick_vector_conjugate(wick_matrix_column(s->z, k + 1));
    }
  }
}

// For a normalised `a`. `work` has two columns.
static wick_status_t decompose(wick_matrix_t a, bool is_real, double max_exponent,
                               wick_vector_t values, wick_matrix_t vectors, wick_matrix_t work) {
  const size_t n = a.rows;
  wick_matrix_fill(work, 0);
  wick_matrix_fill(vectors, 0);
  wick_vector_fill(wick_matrix_diagonal(vectors), 1);
  // A real view of a complex matrix sees its real parts.
  similarity_t s = {a, vectors};
  s.h.is_complex = s.z.is_complex = !is_real;

  balance(&s, max_exponent, work.data);
  const double scale = wick_matrix_normalize(s.h);
  const wick_vector_t tau = {work.data, n - 1, 2, !is_real};
  wick_lite_hessenberg(s.h, false, tau);
  const wick_matrix_t reflectors = wick_matrix_from(s.h, 1, 0);
  wick_lite_apply_q(reflectors, tau, false, false, wick_matrix_from(s.z, 0, 1));
  wick_matrix_keep_lower(wick_matrix_transposed(reflectors));
  WICK_TRY(triangularize(&s, values));
  if (vectors.rows) find_vectors(&(similarity_t){a, vectors}, is_real, values, work);
  wick_vector_divide(values, 1 / scale);
  return WICK_OK;
}

// Whether a @ v = value * v for each pair, to half of double's digits. `a` is normalised.
static bool pairs_hold(wick_matrix_t a, wick_vector_t values, wick_matrix_t vectors,
                       wick_matrix_t work) {
  const wick_matrix_t residual = wick_matrix_from(work, 0, 1);
  for (size_t k = 0; k < a.rows; k++) {
    const wick_matrix_t v = wick_matrix_part(vectors, 0, k, a.rows, 1);
    wick_matrix_multiply(residual, a, NULL, v, false);
    wick_vector_add(wick_matrix_column(residual, 0), -wick_vector_get(values, k),
                    wick_matrix_column(v, 0), false);
    if (!(wick_matrix_peak(residual) <= sqrt(DBL_EPSILON))) return false;
  }
  return true;
}

wick_status_t wick_lite_eig(wick_matrix_t a, bool is_real, wick_vector_t values,
                            wick_matrix_t vectors) {
  const double max_exponent = 250;  // So that z and the eigenvectors stay in range.
  const size_t n = a.rows;
  WICK_SCOPED_MATRIX wick_matrix_t work = {0};
  WICK_SCOPED_MATRIX wick_matrix_t copy = {0};
  WICK_TRY(wick_matrix_allocate(n, 2, true, &work));
  WICK_TRY(wick_matrix_allocate(n, n, true, &copy));
  vectors.columns = n;
  const double scale = wick_matrix_normalize(a);
  for (size_t j = 0; j < n; j++) {
    wick_vector_copy(wick_matrix_column(copy, j), wick_matrix_column(a, j));
  }
  WICK_TRY(decompose(copy, is_real, max_exponent, values, vectors, work));
  // Balancing helps the eigenvalues, but undoing it can magnify the errors in the vectors.
  if (vectors.rows && !pairs_hold(a, values, vectors, work)) {
    WICK_TRY(decompose(a, is_real, 0, values, vectors, work));
  }
  for (size_t k = 0; k < n; k++) wick_vector_set(values, k, wick_vector_get(values, k) * scale);
  return WICK_OK;
}
