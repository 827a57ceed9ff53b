"""The tolerances that PyTorch's own tests use. None of them is Wick's choice."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch.testing._comparison import default_tolerances
from torch.testing._internal.common_device_type import precisionOverride, toleranceOverride

from tests.opinfo.samples import OPERATORS


class Tolerance(NamedTuple):
    rtol: float
    atol: float


# These are the CPU's in PyTorch's test/inductor/test_torchinductor_opinfo.py, which does not ship.
_INDUCTOR_FLOAT32 = Tolerance(1.3e-5, 1.5e-5)
_INDUCTOR = {
    ("_softmax_backward_data", "float16"): Tolerance(2e-3, 8e-3),
    ("add", "float16"): Tolerance(2e-3, 2e-3),
    ("nn.functional.interpolate.bicubic", "float32"): Tolerance(0, 5e-3),
    ("nn.functional.interpolate.bicubic", "uint8"): Tolerance(0, 1),
    ("nn.functional.interpolate.bilinear", "uint8"): Tolerance(0, 1),
    ("nn.functional.multilabel_soft_margin_loss", "float16"): Tolerance(2e-3, 3e-4),
    ("nn.functional.triplet_margin_loss", "float16"): Tolerance(3e-3, 3e-4),
    ("nn.functional.triplet_margin_with_distance_loss", "float16"): Tolerance(3e-3, 3e-4),
    ("nn.functional.upsample_bilinear", "uint8"): Tolerance(0, 1),
    ("softmax", "float16"): Tolerance(2e-2, 1e-4),
    ("special.polygamma.special_polygamma_n_0", "float32"): Tolerance(1e-4, 1e-3),
    **{(f"polygamma.polygamma_n_{n}", "float32"): Tolerance(1e-4, 1e-3) for n in range(5)},
}

# The database also has overrides for gradients and for other devices. Those do not count.
_FORWARD_TESTS = {
    None,
    "TestBinaryUfuncs",
    "TestCommon",
    "TestDecomp",
    "TestFFT",
    "TestInductorOpInfo",
    "TestMasked",
    "TestReductions",
    "TestUnaryUfuncs",
}


def tolerance(operator: str, dtype: str, result: torch.dtype) -> Tolerance:
    """For a result of dtype `result` from a sample of dtype `dtype`."""
    swept = getattr(torch, dtype)
    found = [Tolerance(*default_tolerances(result))]
    is_inexact = result.is_floating_point or result.is_complex
    if is_inexact:
        found += _overrides(OPERATORS.get(operator), swept)
        found += [_INDUCTOR_FLOAT32] * (swept == torch.float32)
    if (operator, dtype) in _INDUCTOR and (is_inexact or result == swept):
        found.append(_INDUCTOR[operator, dtype])
    return Tolerance(max(each.rtol for each in found), max(each.atol for each in found))


def _overrides(info: Any, dtype: torch.dtype) -> Iterator[Tolerance]:
    for entry in getattr(info, "decorators", ()):
        if hasattr(entry, "decorators") and not _applies(entry, dtype):
            continue
        for decorator in getattr(entry, "decorators", [entry]):
            if isinstance(decorator, toleranceOverride) and dtype in decorator.d:
                yield Tolerance(decorator.d[dtype].rtol, decorator.d[dtype].atol)
            elif isinstance(decorator, precisionOverride) and dtype in decorator.d:
                yield Tolerance(0, decorator.d[dtype])


def _applies(entry: Any, dtype: torch.dtype) -> bool:
    return (
        bool(entry.active_if)
        and entry.cls_name in _FORWARD_TESTS
        and entry.device_type in (None, "cpu")
        and (entry.dtypes is None or dtype in entry.dtypes)
    )
