// PyTorch's numbers for dtypes, devices, layouts and memory formats.

#include "shim/core/dtype.h"
#include "wick_shim.h"

// 2.14.0, with a byte for each part.
uint64_t aoti_torch_abi_version(void) { return UINT64_C(2) << 56 | UINT64_C(14) << 48; }

int32_t aoti_torch_device_type_cpu(void) { return 0; }
int32_t aoti_torch_device_type_cuda(void) { return 1; }
int32_t aoti_torch_device_type_xpu(void) { return 12; }
int32_t aoti_torch_device_type_mps(void) { return 13; }
int32_t aoti_torch_device_type_meta(void) { return 14; }
int32_t aoti_torch_device_type_privateuse1(void) { return 20; }

int32_t aoti_torch_layout_strided(void) { return 0; }
int32_t aoti_torch_layout_sparse_coo(void) { return 1; }
int32_t aoti_torch_layout_sparse_csr(void) { return 2; }
int32_t aoti_torch_layout__mkldnn(void) { return 3; }
int32_t aoti_torch_layout_sparse_csc(void) { return 4; }
int32_t aoti_torch_layout_sparse_bsr(void) { return 5; }
int32_t aoti_torch_layout_sparse_bsc(void) { return 6; }
int32_t aoti_torch_layout_jagged(void) { return 7; }

int32_t aoti_torch_memory_format_contiguous_format(void) { return 0; }
int32_t aoti_torch_memory_format_preserve_format(void) { return 1; }
int32_t aoti_torch_memory_format_channels_last(void) { return 2; }
int32_t aoti_torch_memory_format_channels_last_3d(void) { return 3; }

#define DTYPE(name, code, bytes, kind) \
  int32_t aoti_torch_dtype_##name(void) { return code; }
WICK_DTYPES(DTYPE)

// Wick has no tensors of these two.
enum { FLOAT8_E8M0FNU = 44, FLOAT4_E2M1FN_X2 = 45 };
int32_t aoti_torch_dtype_float8_e8m0fnu(void) { return FLOAT8_E8M0FNU; }
int32_t aoti_torch_dtype_float4_e2m1fn_x2(void) { return FLOAT4_E2M1FN_X2; }

size_t aoti_torch_dtype_element_size(int32_t dtype) {
  return dtype == FLOAT8_E8M0FNU || dtype == FLOAT4_E2M1FN_X2 ? 1 : wick_dtype_bytes(dtype);
}
