#include <math.h>

#include "backends/aten_lite/constants.h"
#include "backends/aten_lite/element.h"
#include "shim/core/copy.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/factories/fill.h"

// Pinning is a hint for copies to a GPU, so every factory ignores it.
static wick_status_t make(const char* op, wick_ints_t size, wick_dtype_t dtype,
                          const int32_t* layout, const int32_t* device,
                          wick_tensor_t** out_tensor) {
  WICK_TRY(wick_check_placement(op, layout, device));
  return wick_tensor_empty(dtype, size.values, NULL, size.count, out_tensor);
}

wick_status_t wick_aten_full(wick_ints_t size, double fill_value, const int32_t* dtype,
                             const int32_t* layout, const int32_t* device,
                             const int32_t* pin_memory, wick_tensor_t** out_tensor) {
  (void)pin_memory;
  WICK_TRY(make("full", size, dtype ? *dtype : WICK_FLOAT32, layout, device, out_tensor));
  return wick_op_fill("full", *out_tensor, fill_value);
}

wick_status_t wick_aten_efficientzerotensor(wick_ints_t size, const int32_t* dtype,
                                            const int32_t* layout, const int32_t* device,
                                            const int32_t* pin_memory, wick_tensor_t** out_tensor) {
  (void)pin_memory;
  WICK_TRY(
      make("efficientzerotensor", size, dtype ? *dtype : WICK_FLOAT32, layout, device, out_tensor));
  wick_tensor_zero(*out_tensor);
  return WICK_OK;
}

wick_status_t wick_aten_new_empty(const wick_tensor_t* self, wick_ints_t size, const int32_t* dtype,
                                  const int32_t* layout, const int32_t* device,
                                  const int32_t* pin_memory, wick_tensor_t** out_tensor) {
  (void)pin_memory;
  return make("new_empty", size, dtype ? *dtype : self->dtype, layout, device, out_tensor);
}

wick_status_t wick_aten_new_zeros(const wick_tensor_t* self, wick_ints_t size, const int32_t* dtype,
                                  const int32_t* layout, const int32_t* device,
                                  const int32_t* pin_memory, wick_tensor_t** out_tensor) {
  (void)pin_memory;
  WICK_TRY(make("new_zeros", size, dtype ? *dtype : self->dtype, layout, device, out_tensor));
  wick_tensor_zero(*out_tensor);
  return WICK_OK;
}

wick_status_t wick_aten_hann_window(int64_t window_length, const int32_t* dtype,
                                    const int32_t* layout, const int32_t* device,
                                    const int32_t* pin_memory, wick_tensor_t** out_tensor) {
  (void)pin_memory;
  const wick_dtype_t chosen = dtype ? *dtype : WICK_FLOAT32;
  WICK_REQUIRE(wick_dtype_kind(chosen) == WICK_KIND_FLOATING,
               "hann_window: dtype %s; it must be floating", wick_dtype_name(chosen));
  WICK_TRY(
      make("hann_window", (wick_ints_t){&window_length, 1}, chosen, layout, device, out_tensor));
  char* data = wick_tensor_data(*out_tensor);
  for (size_t i = 0; i < (size_t)window_length; i++) {
    const double phase = 2 * WICK_PI * (double)i / (double)window_length;
    const double weight = window_length == 1 ? 1.0 : 0.5 - 0.5 * cos(phase);
    wick_element_store(chosen, data + i * wick_dtype_bytes(chosen), wick_real_element(weight));
  }
  return WICK_OK;
}
