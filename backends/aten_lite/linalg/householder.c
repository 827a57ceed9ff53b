#include "backends/aten_lite/linalg/linalg.h"

wick_complex_t wick_lite_reflector(wick_vector_t x) {
  const wick_vector_t tail = wick_vector_from(x, 1);
  if (cimag(wick_vector_get(x, 0)) == 0 && wick_vector_norm(tail) == 0) return 0;
  // A subnormal length has too few digits to make H unitary.
  const double scale = wick_vector_norm(x) < 0x1p-900 ? 0x1p-900 : 1;
  if (scale != 1) wick_vector_divide(x, scale);
  const wick_complex_t head = wick_vector_get(x, 0);
  const double image = creal(head) >= 0 ? -wick_vector_norm(x) : wick_vector_norm(x);
  wick_vector_divide(tail, head - image);
  wick_vector_set(x, 0, image * scale);
  return wick_quotient(image - head, image);
}

void wick_lite_reflect_left(wick_vector_t v, wick_complex_t tau, wick_matrix_t c) {
  const wick_vector_t tail = wick_vector_from(v, 1);
  for (size_t j = 0; tau != 0 && j < c.columns; j++) {
    const wick_complex_t head = wick_matrix_get(c, 0, j);
    const wick_vector_t rest = wick_matrix_down(c, 1, j);
    const wick_complex_t factor = -tau * (head + wick_vector_dot(tail, true, rest));
    wick_matrix_set(c, 0, j, head + factor);
    wick_vector_add(rest, factor, tail, false);
  }
}

void wick_lite_reflect_right(wick_vector_t v, wick_complex_t tau, wick_matrix_t c) {
  // A strip of rows at a time, so that the loops run down columns and need no allocation.
  enum { STRIP = 128 };
  double room[2 * STRIP];
  for (size_t top = 0; tau != 0 && top < c.rows; top += STRIP) {
    const size_t rows = c.rows - top < STRIP ? c.rows - top : STRIP;
    const wick_matrix_t strip = wick_matrix_part(c, top, 0, rows, v.count);
    const wick_vector_t product = {room, rows, c.is_complex ? 2 : 1, c.is_complex};
    wick_vector_copy(product, wick_matrix_column(strip, 0));
    for (size_t j = 1; j < v.count; j++) {
      wick_vector_add(product, wick_vector_get(v, j), wick_matrix_column(strip, j), false);
    }
    for (size_t j = 0; j < v.count; j++) {
      const wick_complex_t factor = j ? tau * conj(wick_vector_get(v, j)) : tau;
      wick_vector_add(wick_matrix_column(strip, j), -factor, product, false);
    }
  }
}

void wick_lite_qr(wick_matrix_t a, wick_vector_t tau) {
  for (size_t k = 0; k < tau.count; k++) {
    const wick_vector_t v = wick_matrix_down(a, k, k);
    wick_vector_set(tau, k, wick_lite_reflector(v));
    wick_lite_reflect_left(v, conj(wick_vector_get(tau, k)), wick_matrix_from(a, k, k + 1));
  }
}

void wick_lite_apply_q(wick_matrix_t reflectors, wick_vector_t tau, bool left, bool adjoint,
                       wick_matrix_t c) {
  for (size_t done = 0; done < tau.count; done++) {
    const size_t k = left == adjoint ? done : tau.count - 1 - done;
    const wick_vector_t v = wick_matrix_down(reflectors, k, k);
    const wick_complex_t factor = wick_conjugate_if(adjoint, wick_vector_get(tau, k));
    if (left) {
      wick_lite_reflect_left(v, factor, wick_matrix_from(c, k, 0));
    } else {
      wick_lite_reflect_right(v, factor, wick_matrix_from(c, 0, k));
    }
  }
}

void wick_lite_form_q(wick_matrix_t reflectors, wick_vector_t tau, wick_matrix_t q) {
  wick_vector_fill(wick_matrix_diagonal(q), 1);
  for (size_t k = tau.count; k-- > 0;) {
    wick_lite_reflect_left(wick_matrix_down(reflectors, k, k), wick_vector_get(tau, k),
                           wick_matrix_from(q, k, k));
  }
}

void wick_lite_hessenberg(wick_matrix_t a, bool hermitian, wick_vector_t tau) {
  for (size_t k = 1; k < a.rows; k++) {
    const wick_vector_t v = wick_matrix_down(a, k, k - 1);
    const wick_complex_t factor = wick_lite_reflector(v);
    wick_vector_set(tau, k - 1, factor);
    wick_lite_reflect_left(v, conj(factor), wick_matrix_from(a, k, k));
    wick_lite_reflect_right(v, factor, wick_matrix_from(a, hermitian ? k : 0, k));
  }
}
