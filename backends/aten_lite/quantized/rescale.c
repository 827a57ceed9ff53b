#include "backends/aten_lite/quantized/quantized.h"
#include "shim/core/rows.h"

void wick_lite_rescale(const wick_tensor_t* matrix, const wick_tensor_t* factors) {
  const wick_tensor_t* tensors[] = {matrix, factors};
  for (wick_rows_t rows = wick_rows(2, tensors); rows.length; wick_rows_next(&rows)) {
    for (size_t i = 0; i < (size_t)rows.length; i++) {
      *(float*)(rows.data[0] + i * rows.step_bytes[0]) *=
          *(const float*)(rows.data[1] + i * rows.step_bytes[1]);
    }
  }
}
