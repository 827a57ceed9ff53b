"""For each instruction set: its flags, and the sources of what microkernels.h chooses."""

def _isa(platform, copts, channels, depthwise, sum_rows):
    return struct(
        platform = platform,
        copts = copts,
        srcs = ["@xnnpack//:src/" + path for path in [
            "f32-dwconv/gen/f32-dwconv-9p%dc-minmax-%s.c" % (channels, depthwise),
            "f32-dwconv/gen/f32-dwconv-25p%dc-minmax-%s.c" % (channels, depthwise),
            "f32-rdsum/gen/f32-rdsum-7p7x-minmax-%s.c" % sum_rows,
        ]],
    )

_X86 = "@platforms//cpu:x86_64"

ISAS = {
    "avx2": _isa(_X86, ["-mavx2", "-mfma"], 16, "fma3", "avx-c32"),
    "avx512": _isa(_X86, ["-mavx512f"], 16, "avx512f", "avx512f-c64"),
    "sse": _isa(_X86, [], 8, "sse", "sse-c16"),
    "wasm_relaxed": _isa("//platforms:relaxed_simd", [], 8, "wasmrelaxedsimd-fma", "wasmsimd-c16"),
    "wasm_simd": _isa("//platforms:simd", [], 8, "wasmsimd-x86", "wasmsimd-c16"),
}
