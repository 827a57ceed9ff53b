"""How much precision an export gives up for speed and size. It needs no torch."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from wick.errors import Error

SCHEMES = ("int8", "int4")
WEIGHTS = ("fp32", "fp16")

ROUNDED_BY_TORCHAO = "int8 activations, as torchao quantized them"

Samples = Iterable[Any] | str | os.PathLike[str]
"""Tuples of arguments and dicts of keyword arguments, or a torch.save file of a list of them."""


@dataclass(frozen=True)
class Precision:
    quantize: str | None = None
    calibration: Samples | None = None
    weights: str = "fp32"

    def __post_init__(self) -> None:
        if self.quantize not in (None, *SCHEMES):
            raise Error(f"quantize={self.quantize!r}; it must be 'int8', 'int4' or None")
        if self.weights not in WEIGHTS:
            raise Error(f"weights={self.weights!r}; it must be 'fp32' or 'fp16'")
        if self.calibration is not None and self.quantize != "int8":
            raise Error("calibration samples are for int8 alone; add --quantize int8")

    def describe(self) -> str | None:
        """None if nothing is given up."""
        scheme = self.quantize
        if scheme == "int8":
            scheme = "dynamic int8" if self.calibration is None else "calibrated int8"
        parts = [scheme, "fp16 weights" if self.weights == "fp16" else None]
        return " and ".join(filter(None, parts)) or None
