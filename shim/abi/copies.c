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
  WICK_TRY(wick_tensor_check("zero_", "self", tensor));
  wick_tensor_zero(tensor);
  return WICK_OK;
}
