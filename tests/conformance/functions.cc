#include "tests/conformance/functions.h"

#include "shim/core/dtype.h"
#include "shim/prelude/layers.h"
#include "tests/conformance/adapter.h"

namespace wick::test {

#define FUNCTION(name) {#name, Adapt<name>}
#define DTYPE(name, code, bytes, kind) FUNCTION(aoti_torch_dtype_##name),
#define WICK_OPERATOR(entry, ...) FUNCTION(aoti_torch_##entry),

const std::map<std::string_view, Function>& AllFunctions() {
  static const std::map<std::string_view, Function> functions = {
      FUNCTION(aoti_torch_device_type_cpu),
      FUNCTION(aoti_torch_device_type_cuda),
      FUNCTION(aoti_torch_layout_strided),
      FUNCTION(aoti_torch_memory_format_contiguous_format),
      FUNCTION(aoti_torch_memory_format_preserve_format),
      FUNCTION(aoti_torch_memory_format_channels_last),
      FUNCTION(aoti_torch_memory_format_channels_last_3d),
      FUNCTION(aoti_torch_device_type_meta),
      FUNCTION(aoti_torch_device_type_xpu),
      FUNCTION(aoti_torch_device_type_mps),
      FUNCTION(aoti_torch_device_type_privateuse1),
      FUNCTION(aoti_torch_layout_sparse_coo),
      FUNCTION(aoti_torch_layout_sparse_csr),
      FUNCTION(aoti_torch_layout_sparse_csc),
      FUNCTION(aoti_torch_layout_sparse_bsr),
      FUNCTION(aoti_torch_layout_sparse_bsc),
      FUNCTION(aoti_torch_layout__mkldnn),
      FUNCTION(aoti_torch_layout_jagged),
      FUNCTION(aoti_torch_dtype_float8_e8m0fnu),
      FUNCTION(aoti_torch_dtype_float4_e2m1fn_x2),
      FUNCTION(aoti_torch_as_strided),
      FUNCTION(aoti_torch_item_bool),
      FUNCTION(aoti_torch_item_uint8),
      FUNCTION(aoti_torch_item_uint16),
      FUNCTION(aoti_torch_item_uint32),
      FUNCTION(aoti_torch_item_uint64),
      FUNCTION(aoti_torch_item_int8),
      FUNCTION(aoti_torch_item_int16),
      FUNCTION(aoti_torch_item_int32),
      FUNCTION(aoti_torch_item_int64),
      FUNCTION(aoti_torch_item_float32),
      FUNCTION(aoti_torch_item_float64),
      FUNCTION(aoti_torch_item_float16),
      FUNCTION(aoti_torch_item_bfloat16),
      FUNCTION(aoti_torch_scalar_to_tensor_bool),
      FUNCTION(aoti_torch_scalar_to_tensor_uint8),
      FUNCTION(aoti_torch_scalar_to_tensor_uint16),
      FUNCTION(aoti_torch_scalar_to_tensor_uint32),
      FUNCTION(aoti_torch_scalar_to_tensor_uint64),
      FUNCTION(aoti_torch_scalar_to_tensor_int8),
      FUNCTION(aoti_torch_scalar_to_tensor_int16),
      FUNCTION(aoti_torch_scalar_to_tensor_int32),
      FUNCTION(aoti_torch_scalar_to_tensor_int64),
      FUNCTION(aoti_torch_scalar_to_tensor_float32),
      FUNCTION(aoti_torch_scalar_to_tensor_float64),
      FUNCTION(aoti_torch_get_storage_size),
      FUNCTION(aoti_torch_get_storage_numel),
      FUNCTION(aoti_torch_get_storage_offset),
      FUNCTION(aoti_torch_get_dim),
      FUNCTION(aoti_torch_get_numel),
      FUNCTION(aoti_torch_get_size),
      FUNCTION(aoti_torch_get_stride),
      FUNCTION(aoti_torch_get_dtype),
      FUNCTION(aoti_torch_get_device_type),
      FUNCTION(aoti_torch_get_device_index),
      FUNCTION(aoti_torch_get_layout),
      FUNCTION(aoti_torch_is_contiguous),
      FUNCTION(aoti_torch_is_defined),
      FUNCTION(aoti_torch_new_tensor_handle),
      FUNCTION(aoti_torch__reinterpret_tensor),
      FUNCTION(aoti_torch__alloc_from_pool),
      FUNCTION(aoti_torch_assign_tensors_out),
      FUNCTION(aoti_torch_clone),
      FUNCTION(aoti_torch_clone_preserve_strides),
      FUNCTION(aoti_torch_copy_),
      FUNCTION(aoti_torch_tensor_copy_),
      FUNCTION(aoti_torch_zero_),
      FUNCTION(aoti_torch__scaled_mm),
      FUNCTION(aoti_torch__scaled_mm_v2),
      FUNCTION(aoti_torch__scaled_dot_product_flash_attention),
      FUNCTION(aoti_torch_index_put_out),
      FUNCTION(aoti_torch_cpu_wick_linear),
      FUNCTION(wick_pack_linear),
      FUNCTION(aoti_torch_cpu_wick_convolution),
      FUNCTION(wick_pack_convolution),
      FUNCTION(aoti_torch_cpu_wick_max_pool),
      FUNCTION(aoti_torch_cpu_wick_average_pool),
      FUNCTION(aoti_torch_cpu_wick_attention),
      WICK_DTYPES(DTYPE)
#include "wick_operators.def"
  };
  return functions;
}

}  // namespace wick::test
