// The forward transform of one line of complex doubles.

#ifndef WICK_BACKENDS_ATEN_LITE_FOURIER_PLAN_H_
#define WICK_BACKENDS_ATEN_LITE_FOURIER_PLAN_H_

#include "shim/core/tensor.h"

// A complex number as a vector, so that its sums take one instruction.
typedef double wick_term_t __attribute__((vector_size(16)));

static inline wick_term_t wick_term_conjugate(wick_term_t z) { return z * (wick_term_t){1, -1}; }

typedef struct {
  size_t length;
  // `length` if its prime factors are small. Otherwise a power of two, at which the transform runs
  // as a convolution (Bluestein's algorithm).
  size_t padded;
  wick_term_t* line;  // Where the caller puts the terms. It starts the plan's one block.
  wick_term_t* spare;
  wick_term_t* roots;   // exp(-2 pi i k / padded)
  wick_term_t* chirp;   // exp(-pi i k^2 / length), for the convolution alone.
  wick_term_t* filter;  // The transform of the chirp's conjugate, divided by `padded`.
} wick_fourier_plan_t;

// `length` is from 1 to 2^60. The caller releases the block at `line`.
wick_status_t wick_fourier_plan(int64_t length, wick_fourier_plan_t* out_plan);
// Transforms `line`. The result lies in the plan, until the next run.
wick_term_t* wick_fourier_run(const wick_fourier_plan_t* plan);

#endif  // WICK_BACKENDS_ATEN_LITE_FOURIER_PLAN_H_
