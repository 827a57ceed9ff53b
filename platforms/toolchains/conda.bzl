"""Compilers, taken from conda-forge."""

def _conda_tools_impl(ctx):
    result = ctx.execute(["bash", ctx.path(ctx.attr._installer)] + ctx.attr.packages, timeout = 3600)
    if result.return_code:
        fail(result.stderr)
    prefix = result.stdout.strip()

    # Installs again if the tools are deleted from the cache.
    ctx.watch(prefix + "/.installed")
    ctx.file("prefix.bzl", "PREFIX = %r\n" % prefix, executable = False)
    ctx.symlink(prefix, "prefix")
    if ctx.attr.build_file:
        ctx.symlink(ctx.attr.build_file, "BUILD.bazel")
    else:
        ctx.file("BUILD.bazel", executable = False)

conda_tools = repository_rule(
    implementation = _conda_tools_impl,
    doc = "Installs packages in Wick's cache. Their files are under `prefix/`; `:prefix.bzl` has its path.",
    attrs = {
        "build_file": attr.label(),
        "packages": attr.string_list(mandatory = True),
        "_installer": attr.label(default = "//platforms:install_tools"),
    },
    environ = ["WICK_CACHE"],
)
