#include "backends/aten_lite/fourier/plan.h"

#include <math.h>
#include <string.h>

#include "backends/aten_lite/constants.h"

// A pass costs its radix for each term, so past this one the convolution is faster.
enum { MAX_RADIX = 31 };

static inline wick_term_t times_minus_i(wick_term_t z) {
  return wick_term_conjugate((wick_term_t){z[1], z[0]});
}

static inline wick_term_t times(wick_term_t z, wick_term_t w) {
  return z * w[0] - times_minus_i(z) * w[1];
}

// exp(-2 pi i k / n), which is exact at each quarter turn.
static wick_term_t root(uint64_t k, uint64_t n) {
  const double angle = WICK_PI / 2 * (double)(4 * k % n) / (double)n;
  wick_term_t z = {cos(angle), -sin(angle)};
  for (uint64_t quarters = 4 * k / n; quarters; quarters--) z = times_minus_i(z);
  return z;
}

// 0 if `length` has no small factor.
static size_t next_radix(uint64_t length) {
  if (length % 4 == 0) return 4;
  for (size_t radix = 2; radix <= MAX_RADIX; radix++) {
    if (length % radix == 0) return radix;
  }
  return 0;
}

// Transforms `radix` terms, which lie `step` apart. `unit` holds the roots of that length.
__attribute__((always_inline)) static inline void butterfly(size_t radix, const wick_term_t* x,
                                                            size_t step, const wick_term_t* unit,
                                                            wick_term_t* y) {
  if (radix == 2) {
    y[0] = x[0] + x[step];
    y[1] = x[0] - x[step];
    return;
  }
  if (radix == 4) {
    const wick_term_t even_sum = x[0] + x[2 * step], even_difference = x[0] - x[2 * step];
    const wick_term_t odd_sum = x[step] + x[3 * step];
    const wick_term_t odd_difference = times_minus_i(x[step] - x[3 * step]);
    y[0] = even_sum + odd_sum;
    y[1] = even_difference + odd_difference;
    y[2] = even_sum - odd_sum;
    y[3] = even_difference - odd_difference;
    return;
  }
  // Terms j and radix - j meet conjugate roots, and so do results k and radix - k.
  y[0] = x[0];
  for (size_t k = 1; 2 * k < radix; k++) {
    y[0] += x[k * step] + x[(radix - k) * step];
    wick_term_t cosines = x[0], sines = {0, 0};
    for (size_t j = 1, turn = k; 2 * j < radix; j++) {
      cosines += (x[j * step] + x[(radix - j) * step]) * unit[turn][0];
      sines += (x[j * step] - x[(radix - j) * step]) * unit[turn][1];
      turn = turn + k < radix ? turn + k : turn + k - radix;
    }
    y[k] = cosines - times_minus_i(sines);
    y[radix - k] = cosines + times_minus_i(sines);
  }
}

// One pass of Stockham's algorithm, which needs no bit reversal. It turns `lines` interleaved
// transforms into `radix` times as many, each that much shorter.
__attribute__((always_inline)) static inline void split(const wick_fourier_plan_t* plan,
                                                        size_t radix, size_t lines,
                                                        const wick_term_t* restrict from,
                                                        wick_term_t* restrict to) {
  const size_t step = plan->padded / radix;
  wick_term_t unit[MAX_RADIX], y[MAX_RADIX];
  for (size_t k = 0; k < radix; k++) unit[k] = plan->roots[k * step];
  for (size_t start = 0; start < step; start += lines) {
    for (size_t line = 0; line < lines; line++) {
      butterfly(radix, from + start + line, step, unit, y);
      for (size_t k = 0; k < radix; k++) {
        // Multiplying by 1 would turn an infinity into NaN.
        to[start * radix + k * lines + line] =
            k && start ? times(y[k], plan->roots[k * start]) : y[k];
      }
    }
  }
}

// Transforms `padded` terms in `line` or `spare`, and leaves them in one of the two.
static wick_term_t* transform(const wick_fourier_plan_t* plan, wick_term_t* terms) {
  for (size_t lines = 1; lines < plan->padded;) {
    wick_term_t* other = terms == plan->line ? plan->spare : plan->line;
    const size_t radix = next_radix(plan->padded / lines);
    // A constant radix unrolls.
    switch (radix) {
      case 0:
        __builtin_unreachable();
      case 2:
        split(plan, 2, lines, terms, other);
        break;
      case 3:
        split(plan, 3, lines, terms, other);
        break;
      case 4:
        split(plan, 4, lines, terms, other);
        break;
      case 5:
        split(plan, 5, lines, terms, other);
        break;
      default:
        split(plan, radix, lines, terms, other);
    }
    terms = other;
    lines *= radix;
  }
  return terms;
}

static void prepare_convolution(const wick_fourier_plan_t* plan) {
  memset(plan->line, 0, plan->padded * sizeof(wick_term_t));
  const uint64_t period = 2 * (uint64_t)plan->length;
  uint64_t square = 0;  // k^2, kept below the period so that the angle loses no precision.
  for (size_t k = 0; k < plan->length; k++) {
    plan->chirp[k] = root(square, period);
    plan->line[k] = plan->line[k ? plan->padded - k : 0] = wick_term_conjugate(plan->chirp[k]);
    square = (square + 2 * k + 1) % period;
  }
  const wick_term_t* spectrum = transform(plan, plan->line);
  for (size_t k = 0; k < plan->padded; k++) plan->filter[k] = spectrum[k] / (double)plan->padded;
}

wick_status_t wick_fourier_plan(int64_t length, wick_fourier_plan_t* out_plan) {
  uint64_t rest = (uint64_t)length;
  for (size_t radix = next_radix(rest); radix; radix = next_radix(rest)) rest /= radix;
  const bool direct = rest == 1;
  uint64_t padded = direct ? (uint64_t)length : 1;
  while (!direct && padded < 2 * (uint64_t)length - 1) padded *= 2;

  wick_term_t* block =
      wick_block_allocate(direct ? 3 * padded : 4 * padded + (uint64_t)length, sizeof *block);
  if (!block) return WICK_OUT_OF_MEMORY;
  const size_t count = (size_t)padded;
  *out_plan = (wick_fourier_plan_t){
      .length = (size_t)length,
      .padded = count,
      .line = block,
      .spare = block + count,
      .roots = block + 2 * count,
      .filter = direct ? NULL : block + 3 * count,
      .chirp = direct ? NULL : block + 4 * count,
  };
  for (size_t k = 0; k < count; k++) {
    out_plan->roots[k] =
        2 * k <= count ? root(k, count) : wick_term_conjugate(out_plan->roots[count - k]);
  }
  if (!direct) prepare_convolution(out_plan);
  return WICK_OK;
}

wick_term_t* wick_fourier_run(const wick_fourier_plan_t* plan) {
  if (!plan->chirp) return transform(plan, plan->line);
  wick_term_t* terms = plan->line;
  for (size_t k = 0; k < plan->length; k++) terms[k] = times(terms[k], plan->chirp[k]);
  memset(terms + plan->length, 0, (plan->padded - plan->length) * sizeof *terms);
  terms = transform(plan, terms);
  // The inverse transform is the forward one between two conjugations.
  for (size_t k = 0; k < plan->padded; k++) {
    terms[k] = wick_term_conjugate(times(terms[k], plan->filter[k]));
  }
  terms = transform(plan, terms);
  for (size_t k = 0; k < plan->length; k++) {
    terms[k] = times(wick_term_conjugate(terms[k]), plan->chirp[k]);
  }
  return terms;
}
