// ATen's operators.

#include "shim/core/copy.h"
#include "shim/ops/ops.h"
#include "wick_shim.h"

AOTITorchError aoti_torch_copy_(AtenTensorHandle target, AtenTensorHandle source,
                                int32_t non_blocking) {
  (void)non_blocking;
  return wick_op_copy(target, source);
}

AOTITorchError aoti_torch_tensor_copy_(AtenTensorHandle source, AtenTensorHandle target) {
  return wick_op_copy(target, source);
}

AOTITorchError aoti_torch_zero_(AtenTensorHandle tensor) {
  WICK_REQUIRE(tensor->storage, "zero_: the tensor is undefined");
  wick_tensor_zero(tensor);
  return WICK_OK;
}

AOTITorchError aoti_torch_cpu_view_dtype(AtenTensorHandle source, int32_t dtype,
                                         AtenTensorHandle* out_tensor) {
  return wick_op_view_dtype(source, dtype, out_tensor);
}

AOTITorchError aoti_torch_cpu_mm_out(AtenTensorHandle out, AtenTensorHandle a, AtenTensorHandle b) {
  return wick_op_matmul("mm", 2, out, NULL, a, b, 0.0, 1.0);
}

AOTITorchError aoti_torch_cpu_bmm_out(AtenTensorHandle out, AtenTensorHandle a, AtenTensorHandle b) {
  return wick_op_matmul("bmm", 3, out, NULL, a, b, 0.0, 1.0);
}

AOTITorchError aoti_torch_cpu_addmm_out(AtenTensorHandle out, AtenTensorHandle addend,
                                        AtenTensorHandle a, AtenTensorHandle b, double beta,
                                        double alpha) {
  return wick_op_matmul("addmm", 2, out, addend, a, b, beta, alpha);
}

AOTITorchError aoti_torch_cpu_baddbmm_out(AtenTensorHandle out, AtenTensorHandle addend,
                                          AtenTensorHandle a, AtenTensorHandle b, double beta,
                                          double alpha) {
  return wick_op_matmul("baddbmm", 3, out, addend, a, b, beta, alpha);
}

AOTITorchError aoti_torch_cpu_convolution(AtenTensorHandle input, AtenTensorHandle weight,
                                          AtenTensorHandle* bias, const int64_t* stride,
                                          int64_t stride_count, const int64_t* padding,
                                          int64_t padding_count, const int64_t* dilation,
                                          int64_t dilation_count, int32_t transposed,
                                          const int64_t* output_padding,
                                          int64_t output_padding_count, int64_t groups,
                                          AtenTensorHandle* out_tensor) {
  const wick_window_options_t options = {.stride = {stride, stride_count},
                                         .padding = {padding, padding_count},
                                         .dilation = {dilation, dilation_count},
                                         .output_padding = {output_padding, output_padding_count},
                                         .groups = groups,
                                         .transposed = transposed};
  return wick_op_convolution(input, weight, bias ? *bias : NULL, &options, out_tensor);
}
