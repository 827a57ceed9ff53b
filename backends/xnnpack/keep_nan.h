// Included ahead of XNNPACK's microkernels, so that their clamps pass NaN on as PyTorch's do.
//
// Given NaN, these instructions return one particular operand. The AVX kernels put the value there;
// the SSE and WebAssembly ones put the bound there, so their operands are swapped.

#ifndef WICK_BACKENDS_XNNPACK_KEEP_NAN_H_
#define WICK_BACKENDS_XNNPACK_KEEP_NAN_H_

#if defined(__wasm_simd128__)
#include <wasm_simd128.h>
#define wasm_f32x4_pmax(bound, value) (wasm_f32x4_pmax)(value, bound)
#define wasm_f32x4_pmin(bound, value) (wasm_f32x4_pmin)(value, bound)
// What the relaxed instructions make of NaN is up to the engine.
#define wasm_f32x4_relaxed_max(bound, value) wasm_f32x4_pmax(bound, value)
#define wasm_f32x4_relaxed_min(bound, value) wasm_f32x4_pmin(bound, value)

#elif defined(__x86_64__) && !defined(__AVX__)
#include <xmmintrin.h>
#define _mm_max_ps(value, bound) (_mm_max_ps)(bound, value)
#define _mm_min_ps(value, bound) (_mm_min_ps)(bound, value)
#endif

#endif  // WICK_BACKENDS_XNNPACK_KEEP_NAN_H_
