load("@binaryen//:prefix.bzl", BINARYEN_PREFIX = "PREFIX")
load("@wick//platforms/toolchains:cc.bzl", "emscripten_toolchain")
load(":prefix.bzl", "PREFIX")

emscripten_toolchain(
    name = "simd",
    binaryen_prefix = BINARYEN_PREFIX,
    flags = ["-msimd128"],
    prefix = PREFIX,
)

emscripten_toolchain(
    name = "relaxed_simd",
    binaryen_prefix = BINARYEN_PREFIX,
    flags = [
        "-msimd128",
        "-mrelaxed-simd",
    ],
    prefix = PREFIX,
)

alias(
    name = "node",
    actual = "prefix/bin/node",
    visibility = ["//visibility:public"],
)
