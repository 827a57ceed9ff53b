"""Wick's own samples for elementwise operators: zeros, infinities, NaN and integer limits."""

from __future__ import annotations

import math
import re

import torch
from torch.testing._internal.opinfo.core import BinaryUfuncInfo, UnaryUfuncInfo

from tests.opinfo.samples import OPERATORS, Sample

_FLOATS = [0.0, -0.0, 1e-4, 0.5, -0.5, 1, -1, 2.5, -3, 30, -30, 100, math.inf, -math.inf, math.nan]
_INTEGERS = [0, 1, -1, 2, -3, 7, 63, 64, 2**53 + 1, 2**63 - 1, -(2**63)]


def sample_for(ordinary: Sample) -> Sample | None:
    """`ordinary` with each such value as its operand, or each pair of them as its operands."""
    info, dtype = OPERATORS[ordinary.operator], getattr(torch, ordinary.dtype)
    if not (dtype == torch.int64 or dtype in (torch.float32, torch.float16, torch.bfloat16)):
        return None
    values = torch.tensor(_FLOATS if dtype.is_floating_point else _INTEGERS, dtype=dtype)
    if info.name in ("byte", "char", "short", "int", "long") and dtype.is_floating_point:
        return None  # C++ leaves the result undefined.
    if isinstance(info, UnaryUfuncInfo):
        operands = [values]
    elif isinstance(info, BinaryUfuncInfo):
        operands = list(_valid_pairs(info, values).T.contiguous())
    else:
        return None
    args = (*(each.clone() for each in operands), *ordinary.args[len(operands) :])
    sample = Sample(ordinary.operator, ordinary.dtype, -1, info.op, args, ordinary.kwargs)
    try:
        sample.run_eagerly()
    except RuntimeError:  # Some are outside the operator's domain.
        return None
    return sample


def _valid_pairs(info: BinaryUfuncInfo, values: torch.Tensor) -> torch.Tensor:
    pairs = torch.cartesian_prod(values, values)
    left, right = pairs.T
    if "polynomial" in info.name:  # The degree is a count of steps.
        return pairs[(right >= -3) & (right <= 7)]
    if values.is_floating_point() or not re.search("div|mod|remainder|gcd|lcm", info.name):
        return pairs
    # Dividing the lowest integer by -1 kills eager PyTorch with SIGFPE.
    return pairs[(left != 0) & (right != 0) & (left != -(2**63)) & (right != -(2**63))]
