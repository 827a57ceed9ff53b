"""For each instruction set: its flags, and the sources of what microkernels.h chooses."""

def _isa(platform, copts, sum_rows):
    return struct(
        platform = platform,
        copts = copts,
        srcs = ["@xnnpack//:src/f32-rdsum/gen/f32-rdsum-7p7x-minmax-%s.c" % sum_rows],
    )

_X86 = "@platforms//cpu:x86_64"

ISAS = {
    "avx2": _isa(_X86, ["-mavx2", "-mfma"], "avx-c32"),
    "avx512": _isa(_X86, ["-mavx512f"], "avx512f-c64"),
    "sse": _isa(_X86, [], "sse-c16"),
    "wasm_relaxed": _isa("//platforms:relaxed_simd", [], "wasmsimd-c16"),
    "wasm_simd": _isa("//platforms:simd", [], "wasmsimd-c16"),
}
