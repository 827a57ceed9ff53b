// Discrete Fourier transforms of any length, in O(n log n).

#ifndef WICK_BACKENDS_ATEN_LITE_FOURIER_FOURIER_H_
#define WICK_BACKENDS_ATEN_LITE_FOURIER_FOURIER_H_

#include "shim/core/tensor.h"

// Transforms each line along `dimension`, taken to be `length` long, and multiplies it by `scale`.
//
// The tensors are not empty, have 32-bit or 64-bit parts, and differ in no other size. They may be
// the same view. A real `out` needs only the first length / 2 + 1 terms of `input`, since the rest
// mirror them. A shorter `out` gets the first terms.
wick_status_t wick_lite_fourier(const wick_tensor_t* input, const wick_tensor_t* out, int dimension,
                                int64_t length, bool forward, double scale);

#endif  // WICK_BACKENDS_ATEN_LITE_FOURIER_FOURIER_H_
