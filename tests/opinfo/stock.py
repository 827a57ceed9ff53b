"""Asks whether AOTInductor, with its own settings and none of Wick's, can compile a program."""

from __future__ import annotations

from unittest.mock import patch

import torch
from torch._inductor import codecache, cpp_builder
from torch.export import ExportedProgram

from wick.errors import summary


def failure(program: ExportedProgram) -> str | None:
    """Stops short of the C++ compiler, so what would fail only there is not excused."""
    assert program.example_inputs is not None
    # These keep it from looking for that compiler.
    options = {"cpp.vec_isa_ok": False, "cpp.threads": 1, "force_disable_caches": True}
    with (
        patch.object(codecache.AotCodeCompiler, "compile", lambda *args, **kwargs: "unused.so"),
        patch.object(cpp_builder, "is_gcc", lambda: False),
        patch.object(cpp_builder, "is_msvc_cl", lambda: False),
        torch.no_grad(),
    ):
        try:
            torch._inductor.aot_compile(program.module(), *program.example_inputs, options=options)
        except Exception as error:
            return summary(getattr(error, "inner_exception", error))
    return None
