// The rest of this package is compiled once for each instruction set. This file picks among them.

#include <limits.h>

#include "backends/xnnpack/quantized/quantized_backend.h"

static int isa_limit = INT_MAX;

void wick_xnn_limit_integer_isas(int count) { isa_limit = count; }

#if defined(__x86_64__)

// These kernels need more of AVX-512 than the float ones do.
static int isa_count(void) {
  int count = wick_xnn_isa_count();
  if (count == 3 && !(__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni"))) {
    count = 2;
  }
  return count < isa_limit ? count : isa_limit;
}

#define DISPATCH(name, parameters, arguments)        \
  wick_status_t wick_xnn_##name##_sse parameters;    \
  wick_status_t wick_xnn_##name##_avx2 parameters;   \
  wick_status_t wick_xnn_##name##_avx512 parameters; \
  wick_status_t wick_xnn_##name parameters {         \
    switch (isa_count()) {                           \
      case 3:                                        \
        return wick_xnn_##name##_avx512 arguments;   \
      case 2:                                        \
        return wick_xnn_##name##_avx2 arguments;     \
      default:                                       \
        return wick_xnn_##name##_sse arguments;      \
    }                                                \
  }

#else

#define DISPATCH(name, parameters, arguments)      \
  wick_status_t wick_xnn_##name##_wasm parameters; \
  wick_status_t wick_xnn_##name parameters { return wick_xnn_##name##_wasm arguments; }

#endif

WICK_QUANTIZED_LAYERS(DISPATCH)
