from collections.abc import Iterator
from math import inf, nan

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call
from tests.conformance.generator.inputs import Input, exactly
from tests.conformance.generator.inputs import tensor as t

sort, sort_stable, topk, kthvalue, mode = map(
    aten, ("sort", "sort.stable", "topk", "kthvalue", "mode")
)
median, nanmedian = aten("median"), aten("nanmedian")
median_dim, nanmedian_dim = aten("median.dim"), aten("nanmedian.dim")
search, search_number = aten("searchsorted.Tensor"), aten("searchsorted.Scalar")
bucketize, bucketize_number = aten("bucketize.Tensor"), aten("bucketize.Scalar")

NUMBERS = (
    *(torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.bfloat16, torch.float16, torch.float32, torch.float64),
)
SPECIAL = exactly([[1, nan, -inf, 0.0, nan, inf, -0.0], [3, 1, 2, 1, inf, 3, -1], [nan] * 7])


def _along(x: Input, dim: int, k: int) -> Iterator[Call]:
    for flag in (False, True):
        yield sort(x, dim, flag)
        yield sort_stable(x, stable=True, dim=dim, descending=flag)
        yield topk(x, k, dim, flag)
    yield topk(x, k, dim, sorted=False)
    yield kthvalue(x, k, dim)
    yield median_dim(x, dim, True)
    yield nanmedian_dim(x, dim)
    yield median(x)
    yield nanmedian(x)


def _bad_pivots(count: int) -> Input:
    """Values that make a median of three the second least, time after time."""
    places, values = list(range(count)), [count] * count
    for step in range(count // 2 - 2):
        middle = len(places) // 2
        values[places[1]], values[places[middle]] = 2 * step, 2 * step + 1
        places[middle] = places[0]
        del places[:2]
    return exactly(values, torch.int16)


def _order() -> Iterator[Call]:
    for dim in (0, 1, -1):
        yield from _along(t(4, 2, 3).permute(1, 2, 0), dim, 2)
        yield mode(t(4, 2, 5, among=(1, 2, 3)).mT, dim, dim == 1)
    yield from _along(SPECIAL, 1, 6)
    yield from _along(t(), 0, 1)
    yield from _along(t(0, 3), 1, 2)
    # Long enough to be partitioned, with ties whose order must be PyTorch's.
    ties = t(70, among=(1, 2, 3, 4, 5))
    yield from _along(ties, 0, 30)
    yield mode(ties)
    # topk takes these through a heap.
    yield topk(t(2, 400), 6)
    yield topk(t(400).spoilt(), 5, largest=False, sorted=False)
    # These use up quicksort's budget.
    yield sort(_bad_pivots(90))
    yield topk(_bad_pivots(90), 70, largest=False)
    yield sort(t(2, 0))
    yield sort_stable(ties[:9], stable=None)
    yield topk(t(2, 3), 0)
    yield topk(t(), 0)


def _dtypes() -> Iterator[Call]:
    for d in NUMBERS:
        x = t(9, dtype=d)
        yield from (sort(x), topk(x, 3), kthvalue(x, 4), median(x), mode(x), median(x[:0]))
        yield search(exactly([1, 3, 3, 9], d), exactly([0, 3, 10], d))
    for d in (torch.bool, torch.uint16, torch.uint32, torch.uint64):
        yield sort_stable(t(9, dtype=d), stable=True)
    yield mode(t(9, dtype=torch.bool))
    wide = exactly([2**53 + 1, 2**63 - 1, 2**53, -(2**63), 2**63 - 1])
    yield from _along(wide, 0, 3)


def _search() -> Iterator[Call]:
    rows, values = (
        exactly([[1.0, 2, 2, 5], [-inf, 0, 4, nan]]),
        exactly([[2, 0, nan], [inf, 4, -inf]]),
    )
    for right in (False, True):
        yield search(rows, values, right=right)
        yield search(rows[0], values.mT, right=right, out_int32=True)
        yield search(exactly([5, 1, 2]), values, right=right, sorter=exactly([1, 2, 0]))
        yield bucketize(values, rows[0, ::2], right=right)
        yield bucketize_number(2, rows[0], right=right, out_int32=True)
        # The number is rounded to the sequence's dtype, and a tensor with dimensions is not.
        yield search_number(exactly([0.1, 0.2]), 0.1, right=right)
        yield search(exactly([0.1, 0.2]), exactly([0.1], torch.float64), right=right)
        yield search_number(exactly([1, 2, 3]), 2.5, right=right)
        yield search_number(exactly([2**40, 2**40 + 1]), 2**40 + 1, right=right)
    yield search(rows, values, side="right")
    yield search_number(rows[0], 2, side="left")
    yield search(t(2, 0), values)
    yield search(rows, t(2, 0))
    yield bucketize(t(), rows[0])


def _refusals() -> Iterator[Call]:
    yield sort(t(2), 1).invalid("sort: dimension 1; it must be from -1 to 0")
    yield sort(t(2, dtype=torch.complex64)).invalid(
        "sort: dtype complex64; complex numbers have no order"
    )
    yield topk(t(3), 4).invalid("topk: k is 4; it must be from 0 to 3")
    yield topk(t(3), -1).invalid("topk: k is -1; it must be from 0 to 3")
    yield kthvalue(t(3), 0).invalid("kthvalue: k is 0; it must be from 1 to 3")
    yield mode(t(2, 0)).invalid("mode: dimension 1 of [2, 0] is empty; it must hold an element")
    yield median_dim(t(0), 0).invalid(
        "median: dimension 0 of [0] is empty; it must hold an element"
    )
    yield search(t(2, 3), t(3, 3)).invalid(
        "searchsorted: a sequence of [2, 3]; "
        "it must have one dimension, or match the values [3, 3] but for its last"
    )
    yield search(t(2), t(2), sorter=exactly([0, 2])).invalid(
        "searchsorted: the sorter holds 2; a row has 2 elements"
    )
    yield search(t(2), t(2), sorter=exactly([0])).invalid(
        "searchsorted: a sorter of [1]; the sequence is [2]"
    )
    yield search_number(t(2), 1, side="left", right=True).invalid(
        'searchsorted: side "left"; it must be right, or left unless `right` is set'
    )
    yield bucketize(t(2, 2), t(2, 2)).invalid("bucketize: boundaries has rank 2; it must be 1")


def cases() -> Iterator[Call]:
    for part in (_order, _dtypes, _search, _refusals):
        yield from part()
