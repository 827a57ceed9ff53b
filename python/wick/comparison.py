"""Compares a result with PyTorch's."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch

from wick import dtypes

# As a share of the output's largest magnitude, by the bytes in a real element.
_TOLERANCES = {8: 1e-9, 4: 1e-4, 2: 1e-2, 1: 0.125}


@dataclass(frozen=True)
class Comparison:
    agrees: bool
    text: str


def compare(
    actual: torch.Tensor, expected: torch.Tensor, tolerance: float | None = None
) -> Comparison:
    """Integers must be equal, NaN and infinity in the same places, and other floats close."""
    if actual.dtype != expected.dtype or actual.shape != expected.shape:
        return Comparison(False, f"is {describe(actual)}; PyTorch gives {describe(expected)}")
    if expected.is_complex():
        actual, expected = (torch.view_as_real(t.resolve_conj()) for t in (actual, expected))
    if not expected.is_floating_point():
        wrong = int((actual != expected).sum())
        return Comparison(not wrong, f"{wrong} of {expected.numel()} values differ")

    limit = _TOLERANCES[expected.element_size()] if tolerance is None else tolerance
    actual, expected = actual.double(), expected.detach().double()
    finite = expected.isfinite()
    alike = torch.where(
        finite, actual.isfinite(), (actual == expected) | actual.isnan() & expected.isnan()
    )
    if not alike.all():
        return Comparison(False, f"NaN or infinity differs in {int((~alike).sum())} places")
    error = scale = 0.0
    if finite.any():
        error = float((actual - expected)[finite].abs().max())
        scale = float(expected[finite].abs().max())
    share = error / scale if scale else math.inf if error else 0.0
    return Comparison(share <= limit, f"off by {share:.1e} of its scale (limit {limit:.0e})")


def measure_loss(actual: torch.Tensor, expected: torch.Tensor, limit: float) -> Comparison:
    """For a build that gave up precision. `limit` bounds the norm of the error, relatively."""
    exact = compare(actual, expected, math.inf)
    if actual.dtype != expected.dtype or actual.shape != expected.shape:
        return exact
    if expected.is_complex():
        actual, expected = (torch.view_as_real(t.resolve_conj()) for t in (actual, expected))
    if not expected.is_floating_point():
        # A label may flip where the float model all but tied.
        wrong = int((actual != expected).sum())
        return Comparison(wrong <= max(1, expected.numel() * limit), exact.text)
    if not exact.agrees:
        return exact

    ours, theirs = (t.detach().double().nan_to_num(0, 0, 0) for t in (actual, expected))
    error, norm = float((ours - theirs).norm()), float(theirs.norm())
    share = error / norm if norm else math.inf if error else 0.0
    text = f"relative error {share:.1e} (limit {limit:.2g})"
    if norm and ours.any():
        text += f", cosine {float((ours * theirs).sum() / ours.norm()) / norm:.5f}"
    if expected.dim() and expected.shape[-1] > 1 and expected.numel():
        same = actual.double().argmax(-1) == expected.double().argmax(-1)
        text += f", top-1 agrees in {int(same.sum())} of {same.numel()} rows"
    return Comparison(share <= limit, text)


def describe(tensor: torch.Tensor) -> str:
    return f"{dtypes.name(tensor.dtype)} {list(tensor.shape)}"
