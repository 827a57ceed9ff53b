#include "backends/aten_lite/linalg/matrix.h"

wick_complex_t wick_quotient(wick_complex_t dividend, wick_complex_t divisor) {
  if (cimag(divisor) != 0) return dividend / divisor;
  return __builtin_complex(creal(dividend) / creal(divisor), cimag(dividend) / creal(divisor));
}

void wick_vector_fill(wick_vector_t x, wick_complex_t value) {
  for (size_t i = 0; i < x.count; i++) wick_vector_set(x, i, value);
}

void wick_vector_copy(wick_vector_t target, wick_vector_t source) {
  for (size_t i = 0; i < target.count; i++) wick_vector_set(target, i, wick_vector_get(source, i));
}

void wick_vector_swap(wick_vector_t x, wick_vector_t y) {
  for (size_t i = 0; i < x.count; i++) {
    const wick_complex_t held = wick_vector_get(x, i);
    wick_vector_set(x, i, wick_vector_get(y, i));
    wick_vector_set(y, i, held);
  }
}

void wick_vector_conjugate(wick_vector_t x) {
  for (size_t i = 0; x.is_complex && i < x.count; i++) x.data[i * x.step + 1] *= -1;
}

void wick_vector_divide(wick_vector_t x, wick_complex_t divisor) {
  if (!x.is_complex) divisor = creal(divisor);
  for (size_t i = 0; i < x.count; i++) {
    wick_vector_set(x, i, wick_quotient(wick_vector_get(x, i), divisor));
  }
}

void wick_vector_add(wick_vector_t y, wick_complex_t factor, wick_vector_t x, bool conjugate_x) {
  const double real = creal(factor), imaginary = cimag(factor);
  if (!y.is_complex) {
    for (size_t i = 0; i < y.count; i++) y.data[i * y.step] += real * x.data[i * x.step];
    return;
  }
  const double sign = conjugate_x ? -1 : 1;
  for (size_t i = 0; i < y.count; i++) {
    const double a = x.data[i * x.step], b = sign * x.data[i * x.step + 1];
    y.data[i * y.step] += real * a - imaginary * b;
    y.data[i * y.step + 1] += real * b + imaginary * a;
  }
}

wick_complex_t wick_vector_dot(wick_vector_t x, bool conjugate_x, wick_vector_t y) {
  double real = 0, imaginary = 0;
  if (!x.is_complex) {
#pragma clang fp reassociate(on)
    for (size_t i = 0; i < x.count; i++) real += x.data[i * x.step] * y.data[i * y.step];
    return real;
  }
  const double sign = conjugate_x ? -1 : 1;
  for (size_t i = 0; i < x.count; i++) {
    const double a = x.data[i * x.step], b = sign * x.data[i * x.step + 1];
    const double c = y.data[i * y.step], d = y.data[i * y.step + 1];
    real += a * c - b * d;
    imaginary += a * d + b * c;
  }
  return __builtin_complex(real, imaginary);
}

void wick_vector_rotate(wick_vector_t x, wick_vector_t y, double cosine, double sine) {
  for (size_t part = 0; part <= (size_t)x.is_complex; part++) {
    for (size_t i = 0; i < x.count; i++) {
      const double a = x.data[i * x.step + part], b = y.data[i * y.step + part];
      x.data[i * x.step + part] = cosine * a + sine * b;
      y.data[i * y.step + part] = cosine * b - sine * a;
    }
  }
}

double wick_vector_norm(wick_vector_t x) {
  const double peak =
      wick_matrix_peak((wick_matrix_t){x.data, x.count, 1, x.step, 0, x.is_complex});
  if (peak == 0 || !isfinite(peak)) return peak;
  double sum = 0;
  for (size_t i = 0; i < x.count; i++) {
    const wick_complex_t scaled = wick_quotient(wick_vector_get(x, i), peak);
    sum += creal(scaled) * creal(scaled) + cimag(scaled) * cimag(scaled);
  }
  return peak * sqrt(sum);
}

size_t wick_vector_largest(wick_vector_t x) {
  size_t best = 0;
  for (size_t i = 1; i < x.count; i++) {
    if (wick_taxicab(wick_vector_get(x, i)) > wick_taxicab(wick_vector_get(x, best))) best = i;
  }
  return best;
}
