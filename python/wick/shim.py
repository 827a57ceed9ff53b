"""Which shim functions Wick has. Its C headers and operator table are the one list of them."""

from __future__ import annotations

import functools
import re

from wick import workspace

CALL = re.compile(r"\b(aoti_torch_\w+)\(")


@functools.cache
def functions() -> frozenset[str]:
    def read(name: str) -> str:
        return (workspace.ROOT / "shim" / name).read_text(encoding="utf-8")

    rows = re.findall(r"^WICK_OPERATOR\((\w+),", read("include/wick_operators.def"), re.MULTILINE)
    headers = ("include/wick_shim.h", "prelude/layers.h", "prelude/quantized_layers.h")
    declared = CALL.findall("".join(map(read, headers)))
    return frozenset([*declared, *(f"aoti_torch_{row}" for row in rows)])
