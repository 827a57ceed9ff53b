// Figures about a tensor's elements, for debugging.

#ifndef WICK_SHIM_OPS_SUMMARY_H_
#define WICK_SHIM_OPS_SUMMARY_H_

#include "backends/aten_lite/element.h"
#include "shim/core/tensor.h"

// A complex element is NaN if either part is, and otherwise infinite if either part is.
typedef struct {
  int64_t nans;
  int64_t infinities;
  // The rest are about the finite elements alone.
  int64_t finite;
  double mean;
  double imaginary_mean;
  wick_element_t min;  // By the real part.
  wick_element_t max;
} wick_summary_t;

// It allocates nothing, so it works when memory has run out.
wick_summary_t wick_op_summarize(const wick_tensor_t* tensor);

#endif  // WICK_SHIM_OPS_SUMMARY_H_
