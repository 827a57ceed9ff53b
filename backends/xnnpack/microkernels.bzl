"""For each instruction set: its flags, and the sources of what microkernels.h chooses."""

def _isa(platform, copts, rows, columns, gemm, channels, depthwise, sum_rows):
    return struct(
        platform = platform,
        copts = copts,
        srcs = ["@xnnpack//:src/" + path for path in [
            "f32-gemm/gen/f32-gemm-1x%d-minmax-%s.c" % (columns, gemm),
            "f32-gemm/gen/f32-gemm-%dx%d-minmax-%s.c" % (rows, columns, gemm),
            "f32-igemm/gen/f32-igemm-%dx%d-minmax-%s.c" % (rows, columns, gemm),
        ]],
        overreading_srcs = ["@xnnpack//:src/" + path for path in [
            "f32-dwconv/gen/f32-dwconv-9p%dc-minmax-%s.c" % (channels, depthwise),
            "f32-dwconv/gen/f32-dwconv-25p%dc-minmax-%s.c" % (channels, depthwise),
            "f32-rdsum/gen/f32-rdsum-7p7x-minmax-%s.c" % sum_rows,
        ]],
    )

_X86 = "@platforms//cpu:x86_64"

ISAS = {
    "avx2": _isa(_X86, ["-mavx2", "-mfma"], 5, 16, "fma3-broadcast", 16, "fma3", "avx-c32"),
    "avx512": _isa(_X86, ["-mavx512f"], 7, 32, "avx512f-broadcast", 16, "avx512f", "avx512f-c64"),
    "sse": _isa(_X86, [], 4, 8, "sse-load1", 8, "sse", "sse-c16"),
    "wasm_relaxed": _isa("//platforms:relaxed_simd", [], 5, 8, "wasmrelaxedsimd-fma-loadsplat", 8, "wasmrelaxedsimd-fma", "wasmsimd-c16"),
    "wasm_simd": _isa("//platforms:simd", [], 4, 8, "wasmsimd-x86-loadsplat", 8, "wasmsimd-x86", "wasmsimd-c16"),
}
