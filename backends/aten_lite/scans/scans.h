// Running totals along a dimension. `in` and `out` are row-major, with the same sizes and the same
// compute dtype.

#ifndef WICK_BACKENDS_ATEN_LITE_SCANS_SCANS_H_
#define WICK_BACKENDS_ATEN_LITE_SCANS_SCANS_H_

#include "shim/core/tensor.h"

typedef void wick_scan_t(const wick_tensor_t* out, const wick_tensor_t* in, int dimension);

wick_scan_t wick_lite_cumsum;
wick_scan_t wick_lite_cumprod;
wick_scan_t wick_lite_logcumsumexp;  // Not for integers.

#endif  // WICK_BACKENDS_ATEN_LITE_SCANS_SCANS_H_
