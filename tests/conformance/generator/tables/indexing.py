from collections.abc import Iterator
from math import inf, nan
from typing import Any

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.inputs import exactly
from tests.conformance.generator.inputs import tensor as t


def _put_into(out: torch.Tensor, *arguments: Any) -> None:
    out.copy_(torch.ops.aten.index_put(*arguments))


index, index_put = aten("index.Tensor"), aten("index_put")
index_put_out = Function("aoti_torch_index_put_out", _put_into)
masked_select, masked_scatter = aten("masked_select"), aten("masked_scatter")
nonzero, nonzero_static = aten("nonzero"), aten("nonzero_static")
repeat = aten("repeat_interleave.Tensor")
first_nonzero = aten("nonzero", entry="nonzero")
first_repeat = aten("repeat_interleave.Tensor", entry="repeat_interleave_Tensor")

DTYPES = (
    *(torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.bfloat16, torch.float16, torch.float32, torch.float64),
    *(torch.complex64, torch.complex128),
)
TWICE = exactly([2, 0, -1])


def _advanced() -> Iterator[Call]:
    x = t(3, 2, 4, 3).permute(0, 3, 2, 1)
    column, mask = exactly([[1], [-2]], torch.int32), exactly([True, False, True])
    plane = t(4, 3, dtype=torch.bool).mT
    for indices in (
        [TWICE],
        [None, None, TWICE],
        [None, column, TWICE],  # Neighbours keep their place...
        [None, TWICE, None, column],  # ...and others come first.
        [exactly(1), None, TWICE],
        [TWICE, TWICE, TWICE, exactly([0])],
        [mask],
        [None, plane],
        [exactly([1, 0, 2], torch.uint8), None, column],
        [mask, mask],
        [TWICE[:0]],
        [None, exactly([False] * 3)],
    ):
        yield index(x, indices)
        yield index_put(x, indices, t(), True)
        yield index_put_out(x, x, indices, t(), False)
    yield index(t(5, 6), [TWICE])
    yield index(t(2, 0), [exactly([5])])
    yield index(t(3, dtype=torch.uint64), [TWICE])
    yield index(t(3, dtype=torch.float8_e4m3fn), [TWICE])
    for accumulate in (False, True):
        yield index_put(t(3, 4), [TWICE], t(3, 4).spoilt(), accumulate)
        yield index_put(t(3, 4), [None, TWICE], t(3, 1), accumulate)
        yield index_put_out(t(4, 3).mT, t(3, 4), [mask], t(4), accumulate)
    # The values are read before any is overwritten.
    row = t(4)
    yield index_put_out(row, row, [exactly([1, 2, 3])], row[:3], False)
    yield index_put(t(3), [mask], exactly([[7]]))
    yield index_put(t(3), [exactly(True)], t())


def _dtypes() -> Iterator[Call]:
    mask = exactly([True, False, True])
    for d in DTYPES:
        x = t(3, dtype=d)
        yield index(x, [TWICE])
        yield index_put(x, [TWICE], t(3, dtype=d), True)
        yield masked_select(x, mask)
        yield masked_scatter(x, mask, t(4, dtype=d))
        yield nonzero(t(2, 3, dtype=d, among=(0, 1)))


def _masks() -> Iterator[Call]:
    for x, mask in [
        (t(3, 4).mT, t(4, 3, dtype=torch.bool)),
        (t(4, 1), t(2, 1, 3, dtype=torch.bool)),
        (t(), exactly(True)),
        (t(2), exactly(False)),
        (t(0, 2), exactly([True, True])),
    ]:
        yield masked_select(x, mask)
        yield masked_scatter(x, mask, t(5, 6).mT)
    for x in (
        t(2, 4, 3, among=(0, 2)).mT,
        exactly([0.0, -0.0, nan, inf, 1e-45]),
        exactly([0, 1j]),
        exactly(1),
        exactly(0),
        t(2, 0),
    ):
        yield from (nonzero(x), first_nonzero(x))
        for size in (0, 2, 14):
            yield nonzero_static(x, size=size, fill_value=-7)


def _repeats() -> Iterator[Call]:
    for function in (repeat, first_repeat):
        yield function(exactly([2, 9, 0, 9, 3])[::2])
        yield function(exactly([1, 2], torch.int32), output_size=3)
        yield function(exactly([0, 0]))
        yield function(t(0, dtype=torch.int64))


def _refusals() -> Iterator[Call]:
    x, mask = t(3, 2), exactly([True, True])
    for bad in (3, -4, 2**32):
        rule = f"index {bad} is out of bounds for a dimension of size 3"
        yield index(x, [exactly([0, bad])]).invalid(f"index: {rule}")
        # The harness also checks that the target is left as it was.
        yield index_put_out(x, x, [exactly([0, bad])], t(), False).invalid(f"index_put: {rule}")
    yield index(t(0, 2), [exactly([0])]).invalid(
        "index: index 0 is out of bounds for a dimension of size 0"
    )
    yield index(x, []).invalid("index: no index; there must be one at least")
    yield index(x, [TWICE, None, None]).invalid("index: too many indices for a tensor of rank 2")
    yield index(x, [mask]).invalid("index: a mask of [2]; it must match [3, 2] from dimension 0")
    yield index(x, [t(1)]).invalid(
        "index: an index that is no mask has dtype float32; it must be int32 or int64"
    )
    yield index(x, [TWICE, mask]).invalid(
        "index: sizes 3 and 2 in dimension -1; they must match, or one must be 1"
    )
    yield index(x, [exactly(0).expand(*[1] * 16)]).unsupported(
        "index: a selection of rank 17; Wick stops at 16"
    )
    yield index_put(x, [TWICE], t(3)).invalid(
        "index_put: values of [3]; they must broadcast to [3, 2]"
    )
    yield index_put(x, [TWICE], exactly(1)).invalid(
        "index_put: values has dtype int64; it must be float32"
    )
    yield masked_select(x, exactly([1, 0])).invalid(
        "masked_select: the mask has dtype int64; it must be bool"
    )
    yield masked_scatter(x, mask, t(5)).invalid(
        "masked_scatter: a source of 5 elements; the mask picks 6"
    )
    yield nonzero_static(x, size=-1).invalid("nonzero_static: size -1; it must not be negative")
    yield repeat(exactly([1, -1])).invalid(
        "repeat_interleave: -1 repeats; they must not be negative, nor overflow their sum"
    )
    yield repeat(exactly([1, 2]), output_size=2).invalid(
        "repeat_interleave: output_size 2; the repeats add up to 3"
    )


def cases() -> Iterator[Call]:
    for part in (_advanced, _dtypes, _masks, _repeats, _refusals):
        yield from part()
