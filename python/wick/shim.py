"""Which shim functions Wick has. Its C headers are the one list of them."""

from __future__ import annotations

import functools
import re

from wick import workspace

CALL = re.compile(r"\b(aoti_torch_\w+)\(")


@functools.cache
def functions() -> frozenset[str]:
    headers = [workspace.ROOT / "shim" / name for name in ("include/wick_shim.h", "prelude/layers.h")]
    return frozenset(CALL.findall("".join(path.read_text(encoding="utf-8") for path in headers)))
