from collections.abc import Iterator
from math import inf, nan

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call
from tests.conformance.generator.inputs import exactly
from tests.conformance.generator.inputs import tensor as t

scatter, scatter_value = aten("scatter.src_out"), aten("scatter.value_out")
scatter_reduce = aten("scatter_reduce.two_out", rounds=True)
index_reduce = aten("index_reduce", rounds=True)
first_scatter = aten("scatter.src_out", entry="scatter_out")
first_scatter_reduce = aten("scatter_reduce.two_out", entry="scatter_reduce_out", rounds=True)

REALS = (
    *(torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.bfloat16, torch.float16, torch.float32, torch.float64),
)
REDUCTIONS = ("sum", "prod", "mean", "amax", "amin")
PLACES = exactly([2, 0, 2, 2, 0])


def _layouts() -> Iterator[Call]:
    x, source = t(3, 4), t(6, 5).mT
    for dim, index in [
        (0, t(5, 3, dtype=torch.int64, among=(0, 2))),
        (-1, t(6, 2, dtype=torch.int32, among=(0, 1, 3)).mT),
        (0, PLACES[:, None].expand(5, 4)),
        (1, exactly(3).expand(2, 3)),
        (1, t(0, dtype=torch.int64)),
    ]:
        yield scatter(x, dim, index, source, out=x)
        yield first_scatter(x, dim, index, source, out=t(4, 3).mT)
        yield scatter_value(x, dim, index, -inf, out=t(3, 4))
        yield scatter_reduce(x, dim, index, source, "mean", out=x)
        yield first_scatter_reduce(
            x, dim, index, source, "prod", include_self=False, out=t(4, 3).mT
        )
    yield scatter(t(), 0, exactly(0), t(), out=t())
    yield scatter_reduce(t(), 0, exactly([0, 0]), t(2), "sum", out=t())
    yield index_reduce(t(), 0, exactly([0]), t(), "prod")
    yield index_reduce(t(3, 2, 2).permute(1, 0, 2), 1, PLACES[::2], t(2, 3, 2), "mean")
    yield index_reduce(t(3, 2), 0, PLACES[:0], t(0, 2), "amax", include_self=False)


def _reductions() -> Iterator[Call]:
    special = exactly([inf, nan, -inf, 1, 2])
    for reduce in REDUCTIONS:
        for own in (True, False):
            pairs = [(t(4, dtype=d), t(5, dtype=d)) for d in REALS]
            pairs += [(t(4), special), (exactly([nan, 1, nan, 1]), t(5))]
            if reduce != "mean":
                pairs.append((t(4, dtype=torch.bool), t(5, dtype=torch.bool)))
            for x, source in pairs:
                yield scatter_reduce(x, 0, PLACES, source, reduce, include_self=own, out=x)
                if reduce != "sum" and x.layout.dtype != torch.bool:
                    yield index_reduce(x, 0, PLACES, source, reduce, include_self=own)
    for reduce in ("sum", "prod", "mean"):
        x, source = t(4, dtype=torch.complex64), t(5, dtype=torch.complex64)
        yield scatter_reduce(x, 0, PLACES, source, reduce, out=x)
    wide = exactly([2**53, 0, 2**53 + 1])
    yield scatter_reduce(wide, 0, PLACES[:2], exactly([2**53, 2**53 + 1]), "amax", out=wide)


def _dtypes() -> Iterator[Call]:
    for d in (*REALS, torch.bool, torch.complex64, torch.complex128):
        x = t(4, dtype=d)
        yield scatter(x, 0, PLACES, t(5, dtype=d), out=x)
        yield scatter_value(x, 0, PLACES, 2.5, out=x)


def _refusals() -> Iterator[Call]:
    x, small = t(3), t(3, dtype=torch.uint8)
    for bad in (3, -1):
        index, rule = exactly([0, bad]), f"index {bad} is out of bounds for a dimension of size 3"
        yield scatter(x, 0, index, t(2), out=x).invalid(f"scatter: {rule}")
        yield scatter_reduce(x, 0, index, t(2), "sum", out=x).invalid(f"scatter_reduce: {rule}")
        yield index_reduce(x, 0, index, t(2), "prod").invalid(f"index_reduce: {rule}")
    yield scatter(x, 0, PLACES, t(4), out=x).invalid(
        "scatter: an index of [5]; it must fit in src [4], and in self [3] but for dimension 0"
    )
    yield scatter(x, 0, t(1), t(1), out=x).invalid(
        "scatter: the index has dtype float32; it must be int32 or int64"
    )
    yield scatter(x, 0, PLACES[:1], small, out=x).invalid(
        "scatter: src has dtype uint8; it must be float32"
    )
    yield scatter(x, 0, PLACES, t(5), out=t(0)).unsupported(
        "scatter: out has sizes [0]; Wick does not resize it to [3]"
    )
    yield scatter(x, 0, PLACES, t(5), out=t(1).expand(3)).invalid(
        "scatter: the output has stride 0 in dimension 0; its elements must not share memory"
    )
    yield scatter_value(small, 0, PLACES, 300, out=small).invalid(
        "scatter: the value 300; it must fit in uint8"
    )
    yield scatter_reduce(x, 0, PLACES, t(5), "median", out=x).invalid(
        'scatter_reduce: reduction "median"; it must be sum, mean, prod, amax or amin'
    )
    z = t(3, dtype=torch.complex64)
    yield index_reduce(z, 0, PLACES[:3], z, "amax").invalid(
        "index_reduce: dtype complex64; it has no amax"
    )
    yield index_reduce(x, 0, PLACES, t(5), "sum").invalid(
        'index_reduce: reduction "sum"; that is index_add'
    )
    yield index_reduce(x, 0, PLACES, t(4), "prod").invalid(
        "index_reduce: a source of [4]; self and the index call for [5]"
    )


def cases() -> Iterator[Call]:
    for part in (_layouts, _reductions, _dtypes, _refusals):
        yield from part()
