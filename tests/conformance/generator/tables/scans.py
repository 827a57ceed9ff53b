from collections.abc import Iterator
from math import inf, nan

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call
from tests.conformance.generator.inputs import exactly
from tests.conformance.generator.inputs import tensor as t

cumsum, cumprod, logcumsumexp, segment_reduce = (
    aten(name, rounds=True) for name in ("cumsum", "cumprod", "logcumsumexp", "segment_reduce")
)
cummax, cummin = aten("cummax"), aten("cummin")
amax = aten("amax", entry="aten_amax")

INTEGERS = (torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
FLOATS = (torch.bfloat16, torch.float16, torch.float32, torch.float64)
COMPLEXES = (torch.complex64, torch.complex128)


def _layouts() -> Iterator[Call]:
    for scan in (cumsum, cumprod, logcumsumexp, cummax, cummin):
        for dim in (0, 1, -1):
            yield scan(t(4, 2, 3).permute(1, 2, 0), dim)
        # More lanes side by side than advance together.
        yield scan(t(2, 35), 0)
        yield scan(t(9)[1::2].expand(2, 4), 1)
        yield scan(t(), -1)
        yield scan(t(2, 0), 0)
        yield scan(t(2, 0), 1)
        yield scan(exactly([[1, nan, 2, nan], [-inf, -inf, 0, 1], [inf, inf, -inf, 0]]), 1)


def _dtypes() -> Iterator[Call]:
    for d in (*INTEGERS, *FLOATS, *COMPLEXES, torch.uint16, torch.uint32, torch.uint64):
        yield cumsum(t(2, 5, dtype=d), 1)
        yield cumprod(t(2, 5, dtype=d), 1)
    for d in (*FLOATS, *COMPLEXES):
        yield logcumsumexp(t(2, 5, dtype=d), 1)
    for d in (*INTEGERS, *FLOATS):
        yield cummax(t(9, dtype=d, among=(0, 1, 1, 5)), 0)
        yield cummin(t(9, dtype=d, among=(0, 1, 1, 5)), 0)
        yield amax(t(3, 4, dtype=d), [1])
    yield cumsum(exactly([2**53 + 1, 2**62, 2**62]), 0)
    yield cumsum(exactly([1.9, 100.9, 100.9]), 0, dtype=torch.int8)
    yield cumprod(t(5, dtype=torch.int32), 0, dtype=torch.float64)
    # A total that is kept in float32 never leaves 2^24.
    yield aten("cumsum")(exactly([2.0**24, 1, 1, 1, 1]), 0)
    yield logcumsumexp(exactly([1000.0, 1000.0, -1000.0]), 0)
    yield logcumsumexp(exactly([complex(-inf, 0), 1j, complex(nan, 0), 1]), 0)
    yield cummin(exactly([2**63 - 1, 0, -(2**63), 5]), 0)


def _amax() -> Iterator[Call]:
    for dims in ([], [0], [-1, 0], [2, 0, 1]):
        for keepdim in (False, True):
            yield amax(t(4, 3, 2).mT, dims, keepdim)
    yield amax(t(4, 5).spoilt(), [1])
    yield amax(t(), [0], True)
    yield amax(t(0, 2), [1])


def _segments() -> Iterator[Call]:
    lengths = exactly([[2, 0, 3], [0, 5, 0]])
    for reduce in ("sum", "mean", "prod", "max", "min"):
        for initial in (None, 0.25):
            yield segment_reduce(t(2, 2, 5).mT, reduce, lengths=lengths, axis=1, initial=initial)
        yield segment_reduce(t(14).spoilt(), reduce, offsets=exactly([1, 4, 4, 9, 14], torch.int32))
    for d in FLOATS:
        yield segment_reduce(t(5, 2, dtype=d), "mean", lengths=lengths[0])
    yield segment_reduce(t(5), "sum", lengths=exactly([1, 2]), unsafe=True)
    yield segment_reduce(t(0, 2), "max", lengths=exactly([0]))


def _refusals() -> Iterator[Call]:
    yield cumsum(t(2, 3), 2).invalid("cumsum: dimension 2; it must be from -2 to 1")
    yield cumprod(t(2), 0, dtype=torch.bool).invalid(
        "cumprod: dtype code 11; the result must hold numbers"
    )
    yield logcumsumexp(t(2, dtype=torch.int64), 0).invalid(
        "logcumsumexp: dtype int64; it must be floating or complex"
    )
    yield cummax(t(2, dtype=torch.complex64), 0).invalid(
        "cummax: dtype complex64; complex numbers have no order"
    )
    yield amax(t(2, 0), [1]).invalid(
        "amax: dimension 1 of [2, 0] is empty; it must hold an element"
    )
    yield amax(t(2, 2), [1, -1]).invalid("amax: dimension 1 is listed twice; once is the limit")
    yield segment_reduce(t(4), "sum").invalid(
        "segment_reduce: segments must be given by lengths or by offsets"
    )
    yield segment_reduce(t(4), "sum", lengths=exactly([1, 2])).invalid(
        "segment_reduce: lengths that add up to 3; the axis has 4"
    )
    yield segment_reduce(t(4), "sum", lengths=exactly([-1, 5])).invalid(
        "segment_reduce: a length of -1; it must be from 0 to the 4 that are left"
    )
    # PyTorch reads out of bounds in these two.
    yield segment_reduce(t(4), "sum", lengths=exactly([3, 2]), unsafe=True).against_contract(
        "segment_reduce: a length of 2; it must be from 0 to the 1 that are left"
    )
    yield segment_reduce(t(4), "sum", offsets=exactly([0, 5])).against_contract(
        "segment_reduce: offset 5; it must be from 0 to 4"
    )


def cases() -> Iterator[Call]:
    for part in (_layouts, _dtypes, _amax, _segments, _refusals):
        yield from part()
