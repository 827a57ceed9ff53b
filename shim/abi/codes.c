// PyTorch's numbers for dtypes, devices, layouts and memory formats.

#include "shim/core/dtype.h"
#include "wick_shim.h"

int32_t aoti_torch_device_type_cpu(void) { return 0; }
int32_t aoti_torch_device_type_cuda(void) { return 1; }

int32_t aoti_torch_layout_strided(void) { return 0; }

int32_t aoti_torch_memory_format_contiguous_format(void) { return 0; }
int32_t aoti_torch_memory_format_preserve_format(void) { return 1; }
int32_t aoti_torch_memory_format_channels_last(void) { return 2; }
int32_t aoti_torch_memory_format_channels_last_3d(void) { return 3; }

#define DTYPE(name, code, bytes, kind) \
  int32_t aoti_torch_dtype_##name(void) { return code; }
WICK_DTYPES(DTYPE)

size_t aoti_torch_dtype_element_size(int32_t dtype) { return wick_dtype_bytes(dtype); }
