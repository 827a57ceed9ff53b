load("@wick//platforms/toolchains:cc.bzl", "clang_toolchain")
load(":prefix.bzl", "PREFIX")

clang_toolchain(
    name = "x86_64",
    cpu = "x86_64",
    prefix = PREFIX,
)
