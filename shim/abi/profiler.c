// Marks for PyTorch's profiler, which Wick does not have. The shim cannot read a record or a value
// back, so each handle is the same token and costs nothing.

#include "wick_shim.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static char token;

static wick_status_t make_value(C10IValueHandle* out_value) {
  *out_value = (C10IValueHandle)&token;
  return WICK_OK;
}

AOTITorchError aoti_torch_int64_to_ivalue(int64_t value, C10IValueHandle* out_value) {
  return make_value(out_value);
}

AOTITorchError aoti_torch_str_to_ivalue(const char* text, C10IValueHandle* out_value) {
  return make_value(out_value);
}

AOTITorchError aoti_torch_strlist_to_ivalue(const char** texts, int64_t count,
                                            C10IValueHandle* out_value) {
  return make_value(out_value);
}

AOTITorchError aoti_torch_tensor_to_ivalue(AtenTensorHandle tensor, C10IValueHandle* out_value) {
  return make_value(out_value);
}

AOTITorchError aoti_torch_delete_c10_value_object(C10IValueHandle value) { return WICK_OK; }

AOTITorchError aoti_record_function_start(const char* name, IValueMapHandle keywords,
                                          const C10IValueHandle* inputs, uint64_t input_count,
                                          AtenRecordFunctionHandle* out_record) {
  *out_record = (AtenRecordFunctionHandle)&token;
  return WICK_OK;
}

AOTITorchError aoti_record_function_end(AtenRecordFunctionHandle record) { return WICK_OK; }
