// The microkernels for the instruction set being compiled. microkernels.bzl lists their sources.
//
// A GEMM microkernel makes MR rows by NR columns at a time, and a depthwise one CR channels. All
// that are chosen here read weights in the same layout; see gemm.h.

#ifndef WICK_BACKENDS_XNNPACK_MICROKERNELS_H_
#define WICK_BACKENDS_XNNPACK_MICROKERNELS_H_

#include "backends/layers.h"
#include "xnnpack/dwconv.h"
#include "xnnpack/gemm.h"
#include "xnnpack/igemm.h"
#include "xnnpack/microparams.h"
#include "xnnpack/reduce.h"

#if defined(__wasm_relaxed_simd__)
#define ISA(name) wick_xnn_##name##_wasm
enum { MR = 5, NR = 8, CR = 8 };
#define GEMM xnn_f32_gemm_minmax_ukernel_5x8__wasmrelaxedsimd_fma_loadsplat
#define GEMM_ONE_ROW xnn_f32_gemm_minmax_ukernel_1x8__wasmrelaxedsimd_fma_loadsplat
#define INDIRECT_GEMM xnn_f32_igemm_minmax_ukernel_5x8__wasmrelaxedsimd_fma_loadsplat
#define DEPTHWISE_9 xnn_f32_dwconv_minmax_ukernel_9p8c__wasmrelaxedsimd_fma
#define DEPTHWISE_25 xnn_f32_dwconv_minmax_ukernel_25p8c__wasmrelaxedsimd_fma
#define SUM_ROWS xnn_f32_rdsum_ukernel_7p7x__wasmsimd_c16

#elif defined(__wasm_simd128__)
#define ISA(name) wick_xnn_##name##_wasm
enum { MR = 4, NR = 8, CR = 8 };
#define GEMM xnn_f32_gemm_minmax_ukernel_4x8__wasmsimd_x86_loadsplat
#define GEMM_ONE_ROW xnn_f32_gemm_minmax_ukernel_1x8__wasmsimd_x86_loadsplat
#define INDIRECT_GEMM xnn_f32_igemm_minmax_ukernel_4x8__wasmsimd_x86_loadsplat
#define DEPTHWISE_9 xnn_f32_dwconv_minmax_ukernel_9p8c__wasmsimd_x86
#define DEPTHWISE_25 xnn_f32_dwconv_minmax_ukernel_25p8c__wasmsimd_x86
#define SUM_ROWS xnn_f32_rdsum_ukernel_7p7x__wasmsimd_c16

#elif defined(__AVX512F__)
#define ISA(name) wick_xnn_##name##_avx512
enum { MR = 7, NR = 32, CR = 16 };
#define GEMM xnn_f32_gemm_minmax_ukernel_7x32__avx512f_broadcast
#define GEMM_ONE_ROW xnn_f32_gemm_minmax_ukernel_1x32__avx512f_broadcast
#define INDIRECT_GEMM xnn_f32_igemm_minmax_ukernel_7x32__avx512f_broadcast
#define DEPTHWISE_9 xnn_f32_dwconv_minmax_ukernel_9p16c__avx512f
#define DEPTHWISE_25 xnn_f32_dwconv_minmax_ukernel_25p16c__avx512f
#define SUM_ROWS xnn_f32_rdsum_ukernel_7p7x__avx512f_c64

#elif defined(__AVX2__)
#define ISA(name) wick_xnn_##name##_avx2
enum { MR = 5, NR = 16, CR = 16 };
#define GEMM xnn_f32_gemm_minmax_ukernel_5x16__fma3_broadcast
#define GEMM_ONE_ROW xnn_f32_gemm_minmax_ukernel_1x16__fma3_broadcast
#define INDIRECT_GEMM xnn_f32_igemm_minmax_ukernel_5x16__fma3_broadcast
#define DEPTHWISE_9 xnn_f32_dwconv_minmax_ukernel_9p16c__fma3
#define DEPTHWISE_25 xnn_f32_dwconv_minmax_ukernel_25p16c__fma3
#define SUM_ROWS xnn_f32_rdsum_ukernel_7p7x__avx_c32

#elif defined(__x86_64__)
#define ISA(name) wick_xnn_##name##_sse
enum { MR = 4, NR = 8, CR = 8 };
#define GEMM xnn_f32_gemm_minmax_ukernel_4x8__sse_load1
#define GEMM_ONE_ROW xnn_f32_gemm_minmax_ukernel_1x8__sse_load1
#define INDIRECT_GEMM xnn_f32_igemm_minmax_ukernel_4x8__sse_load1
#define DEPTHWISE_9 xnn_f32_dwconv_minmax_ukernel_9p8c__sse
#define DEPTHWISE_25 xnn_f32_dwconv_minmax_ukernel_25p8c__sse
#define SUM_ROWS xnn_f32_rdsum_ukernel_7p7x__sse_c16

#else
#error "No XNNPACK microkernels are chosen for this target; build with --//:cpu=aten_lite."
#endif

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration.
#define WICK_DECLARE_FOR_ISA(name, parameters, arguments) wick_status_t ISA(name) parameters;
WICK_LAYERS(WICK_DECLARE_FOR_ISA)

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

#endif  // WICK_BACKENDS_XNNPACK_MICROKERNELS_H_
