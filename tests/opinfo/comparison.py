"""Judges Wick's results for a sample. A fault is a line of text; None means that there is none."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor

from tests.opinfo.invariants import INVARIANTS
from tests.opinfo.samples import Sample
from tests.opinfo.tolerances import tolerance

DRAWS = 600
"""How often a random sample is run, by Wick and by PyTorch."""

# The Kolmogorov-Smirnov distance that two sets of draws from one distribution exceed once in 10^9.
_RANKS_APART = math.ceil(DRAWS * math.sqrt(math.log(2 / 1e-9) / DRAWS))

_HALVES = (torch.float16, torch.bfloat16)


def find_fault(sample: Sample, runs: list[list[Any]], inputs_after: list[Tensor]) -> str | None:
    """`runs` has the results of each run: DRAWS of them for a random sample, and otherwise one."""
    actual, expected = _tensors(runs[0]), _tensors(sample.expected)
    if _describe(actual) != _describe(expected):
        return f"gives {_describe(actual)}, not {_describe(expected)}"
    if sample.is_random:
        return _distribution_fault(sample, runs)
    fault = _value_fault(sample, actual, inputs_after, expected, sample.inputs_after)
    return None if fault and _matches_wider_answer(sample, actual, inputs_after) else fault


def _matches_wider_answer(sample: Sample, actual: list[Tensor], inputs_after: list[Tensor]) -> bool:
    """Eager PyTorch rounds too, so its answer in a wider dtype serves, at the same tolerance."""
    swept = getattr(torch, sample.dtype)
    is_inexact = any(each.is_floating_point() or each.is_complex() for each in actual)
    wider = torch.float32 if swept in _HALVES else torch.float64
    if swept.is_complex or not (swept.is_floating_point or is_inexact):
        return False
    wide = [each.to(wider) if each.dtype == swept else each for each in sample.inputs()]
    try:
        precise = _like(_tensors(sample.call(wide)), actual)
    except (IndexError, RuntimeError):  # An argument names the dtype, or is an index.
        return False
    return not _value_fault(sample, actual, inputs_after, precise, _like(wide, inputs_after))


def _tensors(results: list[Any]) -> list[Tensor]:
    """Wick gives a number that the model computes as a 0-d tensor."""
    return [
        torch.tensor(each, dtype=torch.float64)
        if isinstance(each, float)
        else torch.as_tensor(each)
        for each in results
        if each is not None
    ]


def _describe(tensors: list[Tensor]) -> str:
    return ", ".join(f"{each.dtype}{list(each.shape)}" for each in tensors)


def _like(tensors: list[Tensor], models: list[Tensor]) -> list[Tensor]:
    return [each.to(model.dtype) for each, model in zip(tensors, models, strict=True)]


def _value_fault(
    sample: Sample,
    actual: list[Tensor],
    actual_inputs: list[Tensor],
    expected: list[Tensor],
    expected_inputs: list[Tensor],
) -> str | None:
    if invariant := INVARIANTS.get(sample.operator):
        expected = invariant(sample, expected)
        try:
            actual = invariant(sample, actual)
        except (IndexError, RuntimeError) as error:
            return f"gives an impossible result: {error}"
    for what, ours, theirs in [
        ("result", actual, expected),
        ("input", actual_inputs, expected_inputs),
    ]:
        for index, (got, wanted) in enumerate(zip(ours, theirs, strict=True)):
            rtol, atol = tolerance(sample.operator, sample.dtype, wanted.dtype)
            try:
                torch.testing.assert_close(got, wanted, rtol=rtol, atol=atol, equal_nan=True)
            except AssertionError as error:
                return f"{what} {index}: {' '.join(str(error).split())}"
    return None


def _distribution_fault(sample: Sample, runs: list[list[Any]]) -> str | None:
    """Tests each element's distribution, and that of their sum, which shows their dependence."""
    torch.manual_seed(0)
    invariant = INVARIANTS.get(sample.operator, lambda sample, results: results)
    inputs = sample.inputs()
    eager = [sample.call([each.clone() for each in inputs]) for _ in range(DRAWS)]
    runs, eager = ([invariant(sample, _tensors(run)) for run in each] for each in (runs, eager))
    for index, like in enumerate(eager[0]):
        ours, theirs = (_ranked([run[index] for run in each]) for each in (runs, eager))
        rtol, atol = tolerance(sample.operator, sample.dtype, like.dtype)
        slack = atol + rtol * theirs.abs().median(0).values.maximum(theirs.abs())
        slack[:, -1] = slack[:, :-1].sum(1)
        low, high = slice(None, -_RANKS_APART), slice(_RANKS_APART, None)
        apart = (ours[low] > (theirs + slack)[high]) | ((theirs - slack)[low] > ours[high])
        if apart.any():
            column = int(apart.any(0).nonzero()[0])
            what = "the sum" if column == ours.shape[1] - 1 else f"element {column}"
            return f"result {index}: {what} has another distribution than PyTorch's"
    return None


def _ranked(draws: list[Tensor]) -> Tensor:
    """A sorted column for each element, and a last one for their sum."""
    table = torch.stack([draw.flatten() for draw in draws])
    table = torch.view_as_real(table).flatten(1) if table.is_complex() else table
    table = table.double().nan_to_num(nan=3e100, posinf=2e100, neginf=-2e100)
    return torch.cat([table, table.sum(1, keepdim=True)], 1).sort(0).values
