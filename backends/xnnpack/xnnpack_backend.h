// The tuned CPU backend. docs/architecture.md has its methods, and how much of XNNPACK it uses.

#ifndef WICK_BACKENDS_XNNPACK_XNNPACK_BACKEND_H_
#define WICK_BACKENDS_XNNPACK_XNNPACK_BACKEND_H_

#include "backends/layers.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WICK_DECLARE_XNN(name, parameters, arguments) wick_status_t wick_xnn_##name parameters;
WICK_LAYERS(WICK_DECLARE_XNN)

// The instruction sets in this build that this CPU has; at least 1.
int wick_xnn_isa_count(void);
// For tests: uses only the `count` oldest of them. Packed weights do not survive a change.
void wick_xnn_limit_isas(int count);

#ifdef __cplusplus
}
#endif

#endif  // WICK_BACKENDS_XNNPACK_XNNPACK_BACKEND_H_
