// Folding one element into another, in any dtype.

#ifndef WICK_BACKENDS_ATEN_LITE_INDEXING_REDUCTION_H_
#define WICK_BACKENDS_ATEN_LITE_INDEXING_REDUCTION_H_

#include "shim/core/tensor.h"

typedef enum {
  WICK_REDUCE_SUM,
  WICK_REDUCE_MEAN,  // A sum, until the caller divides it.
  WICK_REDUCE_PRODUCT,
  WICK_REDUCE_MAX,  // NaN wins in these two, which are not for complex numbers.
  WICK_REDUCE_MIN,
} wick_reduction_t;

// Rounds to `dtype`. Integers wrap.
void wick_lite_fold(wick_reduction_t reduction, wick_dtype_t dtype, void* total, const void* value);

// Divides each sum by its count, unless that is 0. Integers round down. Both tensors are row-major,
// with the same sizes and dtype.
void wick_lite_divide_by_counts(const wick_tensor_t* sums, const wick_tensor_t* counts);

#endif  // WICK_BACKENDS_ATEN_LITE_INDEXING_REDUCTION_H_
