#include "backends/xnnpack/gemm.h"

wick_status_t ISA(pack_linear)(const wick_tensor_t* weight, const wick_tensor_t* bias,
                               wick_tensor_t** out_packed) {
  return ISA(pack_weight)(weight, bias, weight->sizes[1], out_packed);
}

wick_status_t ISA(linear)(const wick_tensor_t* input, const wick_tensor_t* packed,
                          const wick_epilogue_t* epilogue, const wick_tensor_t* out) {
  const size_t n = (size_t)out->sizes[1];
  product_t product = {.a = last_matrix(input),
                       .packed = wick_tensor_data(packed),
                       .n = n,
                       .out = wick_tensor_data(out),
                       .out_stride = n};
  finish_t finish;
  ISA(set_epilogue)(&product, epilogue, &finish);
  return ISA(gemm)(&product);
}
