// The rest of this backend is compiled once for each instruction set. This file picks among them.

#include <limits.h>

#include "backends/xnnpack/xnnpack_backend.h"

static int isa_limit = INT_MAX;

void wick_xnn_limit_isas(int count) { isa_limit = count; }

#if defined(__x86_64__)

int wick_xnn_isa_count(void) {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 1;
  return __builtin_cpu_supports("avx512f") ? 3 : 2;
}

#define DISPATCH(name, parameters, arguments)        \
  wick_status_t wick_xnn_##name##_sse parameters;    \
  wick_status_t wick_xnn_##name##_avx2 parameters;   \
  wick_status_t wick_xnn_##name##_avx512 parameters; \
  wick_status_t wick_xnn_##name parameters {         \
    const int count = wick_xnn_isa_count();          \
    switch (count < isa_limit ? count : isa_limit) { \
      case 3:                                        \
        return wick_xnn_##name##_avx512 arguments;   \
      case 2:                                        \
        return wick_xnn_##name##_avx2 arguments;     \
      default:                                       \
        return wick_xnn_##name##_sse arguments;      \
    }                                                \
  }

#else

int wick_xnn_isa_count(void) { return 1; }

#define DISPATCH(name, parameters, arguments)      \
  wick_status_t wick_xnn_##name##_wasm parameters; \
  wick_status_t wick_xnn_##name parameters { return wick_xnn_##name##_wasm arguments; }

#endif

WICK_LAYERS(DISPATCH)
