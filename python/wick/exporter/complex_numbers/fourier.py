"""Keeps the sizes of a Fourier transform dynamic.

If one with norm="ortho" is left whole, tracing it again takes the square root of its length as a
Python float, which fixes that length. ATen's own decomposition leaves the scaling to the kernel.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._ops import OpOverload

from wick.exporter.graph import aten

_TRANSFORMS = [
    getattr(aten, f"fft_{kind}fft{rank}").default
    for kind in ("", "i", "r", "ir", "h", "ih")
    for rank in ("", "2", "n")
]


def decompositions() -> dict[Any, Callable[..., Any]]:
    """For run_decompositions()."""
    return {op: functools.partial(_transform, op) for op in _TRANSFORMS}


def _transform(op: OpOverload, *args: Any, **kwargs: Any) -> Any:
    return op._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
