// One element of any dtype, held without loss.

#ifndef WICK_BACKENDS_ATEN_LITE_ELEMENT_H_
#define WICK_BACKENDS_ATEN_LITE_ELEMENT_H_

#include "shim/core/dtype.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  enum { WICK_SIGNED, WICK_UNSIGNED, WICK_REAL } form;
  uint64_t integer;  // In two's complement.
  double real;       // Set in every form.
  double imaginary;
} wick_element_t;

wick_element_t wick_element_load(wick_dtype_t dtype, const void* address);
// Converts as PyTorch does.
void wick_element_store(wick_dtype_t dtype, void* address, wick_element_t element);

#ifdef __cplusplus
}
#endif

#endif  // WICK_BACKENDS_ATEN_LITE_ELEMENT_H_
