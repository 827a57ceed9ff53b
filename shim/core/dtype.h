#ifndef WICK_SHIM_CORE_DTYPE_H_
#define WICK_SHIM_CORE_DTYPE_H_

#include "wick.h"

#ifdef __cplusplus
extern "C" {
#endif

// X(PyTorch's name, code, bytes, kind)
#define WICK_DTYPES(X)                                  \
  X(bool, WICK_BOOL, 1, BOOLEAN)                        \
  X(uint8, WICK_UINT8, 1, INTEGER)                      \
  X(uint16, WICK_UINT16, 2, INTEGER)                    \
  X(uint32, WICK_UINT32, 4, INTEGER)                    \
  X(uint64, WICK_UINT64, 8, INTEGER)                    \
  X(int8, WICK_INT8, 1, INTEGER)                        \
  X(int16, WICK_INT16, 2, INTEGER)                      \
  X(int32, WICK_INT32, 4, INTEGER)                      \
  X(int64, WICK_INT64, 8, INTEGER)                      \
  X(float8_e5m2, WICK_FLOAT8_E5M2, 1, FLOATING)         \
  X(float8_e4m3fn, WICK_FLOAT8_E4M3FN, 1, FLOATING)     \
  X(float8_e5m2fnuz, WICK_FLOAT8_E5M2FNUZ, 1, FLOATING) \
  X(float8_e4m3fnuz, WICK_FLOAT8_E4M3FNUZ, 1, FLOATING) \
  X(bfloat16, WICK_BFLOAT16, 2, FLOATING)               \
  X(float16, WICK_FLOAT16, 2, FLOATING)                 \
  X(float32, WICK_FLOAT32, 4, FLOATING)                 \
  X(float64, WICK_FLOAT64, 8, FLOATING)                 \
  X(complex32, WICK_COMPLEX32, 4, COMPLEX)              \
  X(complex64, WICK_COMPLEX64, 8, COMPLEX)              \
  X(complex128, WICK_COMPLEX128, 16, COMPLEX)

// In the order of PyTorch's type promotion.
typedef enum {
  WICK_KIND_UNKNOWN,
  WICK_KIND_BOOLEAN,
  WICK_KIND_INTEGER,
  WICK_KIND_FLOATING,
  WICK_KIND_COMPLEX,
} wick_kind_t;

wick_kind_t wick_dtype_kind(wick_dtype_t dtype);
size_t wick_dtype_alignment(wick_dtype_t dtype);

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_CORE_DTYPE_H_
