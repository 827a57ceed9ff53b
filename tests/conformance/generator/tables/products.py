"""The operators that are built on a matrix product, and distances."""

from collections.abc import Iterator
from math import inf, nan

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.inputs import Input, exactly
from tests.conformance.generator.inputs import tensor as t

mm, bmm, addmm, baddbmm, addbmm, addmv, activation, trilinear, cdist, pdist = (
    aten(name, rounds=True)
    for name in (
        *("mm", "bmm", "addmm", "baddbmm", "addbmm", "addmv", "_addmm_activation"),
        *("_trilinear", "_cdist_forward", "_pdist_forward"),
    )
)
grouped = aten("_grouped_mm", rounds=True, any_strides=False)
first_mm, first_bmm, first_addmm = (
    aten(f"{name}.out", entry=f"{name}_out", rounds=True) for name in ("mm", "bmm", "addmm")
)


def _mm_plus_mm(out: torch.Tensor, *operands: torch.Tensor) -> None:
    a, b, c, d = operands
    out.copy_(torch.addmm(a.mm(b), c, d))


mm_plus_mm = Function("aoti_torch__mm_plus_mm_out", _mm_plus_mm, rounds=True)

FLOATS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
NUMBERS = (*FLOATS, torch.uint8, torch.int32, torch.int64, torch.complex64)


def _arrangements() -> Iterator[Call]:
    for d in NUMBERS:
        a, b, row = t(2, 3, 5, dtype=d), t(2, 4, 5, dtype=d).mT, t(4, dtype=d)
        yield mm(a[0], b[1])
        yield bmm(a, b)
        yield addmm(row, a[0], b[1], beta=2, alpha=3)
        yield baddbmm(row, a, b, beta=2, alpha=3)
        yield addbmm(row, a, b, beta=2, alpha=3)
        yield addmv(t(3, dtype=d), a[1], b[0, :, 1], beta=2, alpha=3)
        yield first_mm(a[0], b[1], out=t(3, 4, dtype=d))
        yield first_bmm(a, b, out=t(2, 3, 4, dtype=d))
        yield first_addmm(row, a[0], b[1], beta=2, alpha=3, out=t(3, 4, dtype=d))
        yield mm_plus_mm(t(3, 4, dtype=d), a[0], b[0], a[1, :, :2], b[1, :2])
    for batch, m, k in [(0, 3, 2), (2, 0, 2), (2, 3, 0)]:
        yield addbmm(t(4), t(batch, m, k), t(batch, k, 4), beta=0.5)
        yield addmv(t(m), t(m, k), t(k), beta=0.5)
    yield addmv(t(), t(3, 2), t(2))
    yield addmv(t(1), t(6, 5).spoilt(), t(5))
    yield addmv(exactly([nan, inf]), t(2, 3), t(3), beta=0)
    yield addbmm(exactly([nan, inf]), t(2, 2, 3), t(2, 3, 2), beta=0)
    shared = t(3, 3)
    yield mm_plus_mm(shared, t(3, 2), t(2, 3), shared, shared)

    for d in FLOATS:
        for gelu in (False, True):
            yield activation(
                t(4, dtype=d), t(3, 5, dtype=d), t(5, 4, dtype=d), alpha=2, use_gelu=gelu
            )
    yield activation(*[t(3, 3, dtype=torch.int8)] * 3)
    yield activation(exactly([nan, inf, -inf]), t(2, 2), t(2, 3))
    yield activation(t(4), t(0, 5), t(5, 4), use_gelu=True)

    yield mm(t(2), t(2, 2)).invalid("mm: the first matrix has rank 1; it must be 2")
    yield addmv(t(2, 1), t(2, 3), t(3)).invalid("addmv: an addend of rank 2; it must be 0 or 1")
    yield addbmm(t(4), t(2, 3, 3), t(3, 2, 4)).invalid(
        "addbmm: sizes [2, 3, 3] and [3, 2, 4] cannot be multiplied"
    )
    yield addmm(*[t(2, 2, dtype=torch.int64)] * 3, alpha=1e30).invalid(
        "addmm: beta or alpha does not fit in int64"
    )
    yield activation(*[t(2, 2, dtype=torch.int32)] * 3, use_gelu=True).invalid(
        "_addmm_activation: dtype int32; it must be float16, bfloat16, float32 or float64"
    )
    yield mm_plus_mm(t(2, 2), t(3, 2), t(2, 2), t(2, 2), t(2, 2)).invalid(
        "_mm_plus_mm: an output of [2, 2]; the first product is [3, 2]"
    )


def _groups() -> Iterator[Call]:
    def ends(*values: int) -> Input:
        return exactly(values, torch.int32)

    for d in (torch.float32, torch.float16, torch.bfloat16):
        left, right = t(3, 5, 8, dtype=d), t(3, 6, 8, dtype=d).mT
        yield grouped(left, right)
        yield grouped(left[0], right, ends(2, 2, 5))
        yield grouped(left, right[0], ends(0, 1, 6))
        yield grouped(left[0], right[0], ends(3, 3, 8), out_dtype=d)
    left, right = t(2, 5, 8), t(2, 8, 4)
    yield grouped(left[0], right, ends(2, 9))
    yield grouped(left[0, :0], right, ends(0, 0))
    yield grouped(left.spoilt()[0], right, ends(1, 5))
    yield grouped(left[0], right, ends(4, 2)).unsupported(
        "_grouped_mm: offset 2 after 4; Wick needs them in order"
    )
    yield grouped(left[0], right, ends(5)).invalid("_grouped_mm: 1 offsets; there are 2 matrices")
    yield grouped(left[0], right).invalid(
        "_grouped_mm: ranks 2 and 3; there must be offsets exactly when one is 2"
    )
    yield grouped(left, right, bias=t(4)).invalid(
        "_grouped_mm: a bias was given; this operator takes none"
    )


def _triples() -> Iterator[Call]:
    bilinear = [1, 3], [0], [1, 2], [2, 3]
    for d in NUMBERS:
        yield trilinear(t(2, 3, dtype=d), t(4, 3, 2, dtype=d), t(2, 2, dtype=d).mT, *bilinear)
    # A running float32 would drift over so many terms.
    yield trilinear(
        t(1, 300, among=[0.1]), t(1, 300, 300, among=[1]), t(1, 300, among=[1]), *bilinear
    )
    yield trilinear(t(0, 3), t(4, 3, 2), t(0, 2), *bilinear)
    yield trilinear(t(2, 0), t(4, 0, 2), t(2, 2), *bilinear)
    yield trilinear(t(5, 3).patched({4: nan}), t(4, 3, 2), t(5, 2), *bilinear)
    # The gradients of a bilinear layer, by its first input and by its weight.
    yield trilinear(t(2, 4), t(4, 3, 5), t(2, 5), [2, 3], [0], [1, 2], [1, 3])
    yield trilinear(t(2, 3), t(2, 4), t(2, 5), [1, -1], [2, 3], [1, 2], [0])
    yield trilinear(t(2, 3), t(4, 5, 2), t(2, 2), *bilinear).invalid(
        "_trilinear: sizes 3 and 5 in dimension -2; they must match, or one must be 1"
    )
    yield trilinear(t(2, 3), t(4, 3, 2), t(2, 2), *bilinear, 4).invalid(
        "_trilinear: unroll_dim 4; it must be from 0 to 3"
    )


def _distances() -> Iterator[Call]:
    for p in (0.0, 0.5, 1.0, 2.0, 3.0, inf):
        for d in (torch.float32, torch.float64):
            yield cdist(t(2, 1, 3, 4, dtype=d), t(3, 4, 2, dtype=d).mT, p, None)
            yield pdist(t(5, 3, dtype=d), p)
        yield cdist(t(4, 3, among=[0.0, 1.0]), t(3, 3, among=[0.0, 1.0]), p, 2)
        yield cdist(t(6, 3).spoilt(), t(2, 3), p, 2)
        yield pdist(t(6, 3).spoilt(), p)
    for m, k in [(0, 3), (1, 3), (3, 0)]:
        yield cdist(t(m, k), t(2, k), 2.0, None)
        yield pdist(t(m, k))
    yield cdist(t(3, 4), t(2, 4), 2.0, 1)
    yield cdist(t(3, 4), t(2, 5), 2.0, None).invalid(
        "cdist: sizes [3, 4] and [2, 5]; both must hold matrices with the same number of columns"
    )
    yield cdist(t(3, 4), t(2, 4), -1.0, None).invalid("cdist: p is -1; it must not be negative")
    yield cdist(t(3, 4), t(2, 4), 2.0, 3).invalid("cdist: mode 3; it must be 0, 1 or 2")
    yield pdist(t(3, 2, dtype=torch.int32)).invalid(
        "pdist: dtype int32; it must be float16, bfloat16, float32 or float64"
    )


def cases() -> Iterator[Call]:
    for family in (_arrangements, _groups, _triples, _distances):
        yield from family()
