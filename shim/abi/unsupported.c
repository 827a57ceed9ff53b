// The functions that need PyTorch's dispatcher or an accelerator.

#include "shim/core/status.h"
#include "wick_shim.h"

// They refuse whatever they are given, in the form that PyTorch declares.
#pragma GCC diagnostic ignored "-Wunused-parameter"

AOTITorchError aoti_torch_proxy_executor_call_function(AOTIProxyExecutorHandle executor, int node,
                                                       int int_count, int64_t* ints,
                                                       int tensor_count,
                                                       AtenTensorHandle* tensors) {
  return WICK_FAIL(WICK_UNSUPPORTED,
                   "proxy executor: node %d of the package's JSON is an operator with no C shim, "
                   "which needs libtorch; `wick build` calls such operators directly",
                   node);
}

static wick_status_t no_dispatcher(const char* op, const char* subject) {
  return WICK_FAIL(WICK_UNSUPPORTED, "%s: %s; Wick has no dispatcher and no custom operators", op,
                   subject);
}

AOTITorchError aoti_torch_call_dispatcher(const char* name, const char* overload, uint64_t* stack) {
  return no_dispatcher("call_dispatcher", name);
}

AOTITorchError aoti_torch_library_init_def(const char* space, const char* file, uint32_t line,
                                           TorchLibraryHandle* out_library) {
  *out_library = NULL;
  return no_dispatcher("library_init_def", space);
}

AOTITorchError aoti_torch_library_init_fragment(const char* space, const char* file, uint32_t line,
                                                TorchLibraryHandle* out_library) {
  *out_library = NULL;
  return no_dispatcher("library_init_fragment", space);
}

AOTITorchError aoti_torch_library_init_impl(const char* space, const char* key, const char* file,
                                            uint32_t line, TorchLibraryHandle* out_library) {
  *out_library = NULL;
  return no_dispatcher("library_init_impl", space);
}

AOTITorchError aoti_torch_library_def(TorchLibraryHandle library, const char* schema) {
  return no_dispatcher("library_def", schema);
}

AOTITorchError aoti_torch_library_impl(TorchLibraryHandle library, const char* name,
                                       void (*kernel)(uint64_t*, uint64_t, uint64_t)) {
  return no_dispatcher("library_impl", name);
}

AOTITorchError aoti_torch_delete_library_object(TorchLibraryHandle library) {
  return no_dispatcher("delete_library_object", "a library that Wick did not make");
}

static wick_status_t no_accelerator(const char* op) {
  return WICK_FAIL(WICK_UNSUPPORTED, "%s: it needs an accelerator; this build has only the CPU",
                   op);
}

AOTITorchError aoti_torch_create_device_guard(int32_t device_index, DeviceGuardHandle* out_guard) {
  *out_guard = NULL;
  return no_accelerator("create_device_guard");
}

AOTITorchError aoti_torch_device_guard_set_index(DeviceGuardHandle guard, int32_t device_index) {
  return no_accelerator("device_guard_set_index");
}

AOTITorchError aoti_torch_delete_device_guard(DeviceGuardHandle guard) {
  return no_accelerator("delete_device_guard");
}

AOTITorchError aoti_torch_get_current_device_index(int32_t* out_index) {
  return no_accelerator("get_current_device_index");
}

AOTITorchError aoti_torch_get_current_stream(int32_t device_index, StreamHandle* out_stream) {
  *out_stream = NULL;
  return no_accelerator("get_current_stream");
}

AOTITorchError aoti_torch_stream_id(StreamHandle stream, int64_t* out_id) {
  return no_accelerator("stream_id");
}

AOTITorchError aoti_torch_delete_stream(StreamHandle stream) {
  return no_accelerator("delete_stream");
}
