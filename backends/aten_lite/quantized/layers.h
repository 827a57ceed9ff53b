// The portable integer layers, and the widening of weights that were stored narrow.

#ifndef WICK_BACKENDS_ATEN_LITE_QUANTIZED_LAYERS_H_
#define WICK_BACKENDS_ATEN_LITE_QUANTIZED_LAYERS_H_

#include "backends/aten_lite/aten_lite.h"
#include "backends/quantized_layers.h"

#ifdef __cplusplus
extern "C" {
#endif

WICK_QUANTIZED_LAYERS(WICK_DECLARE_LITE)

// All are row-major, and `out` is float32. shim/prelude/quantized_layers.h has the layouts.
void wick_lite_widen_float16(const wick_tensor_t* weight, const wick_tensor_t* out);
void wick_lite_widen_integers(const wick_tensor_t* weight, const wick_tensor_t* table,
                              const wick_tensor_t* out);

// The value at `index`, among bytes that each hold two.
static inline int32_t wick_int4_at(const uint8_t* bytes, int64_t index) {
  return (bytes[index / 2] >> (index % 2 * 4) & 15) - 8;
}

#ifdef __cplusplus
}
#endif

#endif  // WICK_BACKENDS_ATEN_LITE_QUANTIZED_LAYERS_H_
