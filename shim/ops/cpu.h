// The CPU backend that this build chose.

#ifndef WICK_SHIM_OPS_CPU_H_
#define WICK_SHIM_OPS_CPU_H_

#include "backends/aten_lite/aten_lite.h"

#ifdef WICK_CPU_XNNPACK
#include "backends/xnnpack/xnnpack_backend.h"
#define WICK_CPU(layer) wick_xnn_##layer
#else
#define WICK_CPU(layer) wick_lite_##layer
#endif

#endif  // WICK_SHIM_OPS_CPU_H_
