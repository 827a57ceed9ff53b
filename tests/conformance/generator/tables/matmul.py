from collections.abc import Callable, Iterator
from math import inf, nan

import torch

from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.inputs import tensor as t
from tests.conformance.generator.tables.tiles import COLUMNS, LONG_SUM, ROWS, WIDEST


def _product(operator: Callable[..., torch.Tensor]) -> Function:
    # Wick reads its operands before it writes, so `out` may alias them.
    def oracle(out: torch.Tensor, *arguments: torch.Tensor) -> None:
        factors = dict(zip(("beta", "alpha"), arguments[3:], strict=False))
        out.copy_(operator(*arguments[:3], **factors))

    return Function(f"aoti_torch_cpu_{operator.__name__}_out", oracle, rounds=True)


mm, bmm, addmm, baddbmm = map(_product, (torch.mm, torch.bmm, torch.addmm, torch.baddbmm))

DTYPES = (
    *(torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.bfloat16, torch.float16, torch.float64, torch.complex64, torch.complex128),
)


def _sizes() -> Iterator[Call]:
    for m, k, n in [
        *((m, 5, 9) for m in ROWS),
        *((3, 4, n) for n in COLUMNS),
        *((2, k, 3) for k in (1, 2, 3, 8, 9)),
        (3, LONG_SUM, 70),
        (2, 3, WIDEST),
    ]:
        yield mm(t(m, n), t(m, k), t(k, n))
    yield mm(t(2, 40), t(2, LONG_SUM), t(40, LONG_SUM).mT)
    yield bmm(t(2, 2, 35), t(2, 2, LONG_SUM), t(2, LONG_SUM, 35))
    for b, m, k, n in [(3, 8, 5, 9), (1, 1, 1, 1), (2, 3, 0, 4), (2, 0, 3, 4), (2, 3, 4, 0)]:
        yield mm(t(m, n), t(m, k), t(k, n))
        yield addmm(t(m, n), t(n), t(m, k), t(k, n), 0.5, 2.0)
        yield bmm(t(b, m, n), t(b, m, k), t(b, k, n))
        yield baddbmm(t(b, m, n), t(m, 1), t(b, m, k), t(b, k, n), 0.5, 2.0)
    yield bmm(t(0, 2, 3), t(0, 2, 4), t(0, 4, 3))


def _dtypes() -> Iterator[Call]:
    for d in DTYPES:
        a, b, addend = t(2, 3, 5, dtype=d), t(2, 4, 5, dtype=d).mT, t(4, dtype=d)
        yield mm(t(3, 4, dtype=d), a[1], b[0])
        yield bmm(t(2, 4, 3, dtype=d).mT, a, b)
        yield addmm(t(3, 4, dtype=d), addend, a[0], b[1], 2.0, 3.0)
        yield baddbmm(t(2, 3, 4, dtype=d), addend, a, b, 1.0, 1.0)
        yield mm(t(3, 4, dtype=d), t(3, 0, dtype=d), t(0, 4, dtype=d))
    # These are past what a double holds exactly, and their sums wrap.
    large = t(3, 3, dtype=torch.int64, among=[2**62 + 1, -(2**55) - 3, 7])
    yield mm(t(3, 3, dtype=torch.int64), large, large.mT)
    integers = t(3, 3, dtype=torch.int32)
    for beta, alpha in [(-2.0, -1.0), (0.5, 2.5)]:
        yield addmm(t(3, 3, dtype=torch.int32), integers, integers, integers, beta, alpha)


def _strides() -> Iterator[Call]:
    def layouts(rows: int, columns: int) -> list:
        return [
            t(columns, rows).mT,
            t(rows + 1, columns + 3)[1:, 2:-1],
            t(rows, 2 * columns)[:, ::2],
            t(columns).expand(rows, columns),
            t(rows, 1).expand(rows, columns),
        ]

    yield from (mm(t(8, 9), a, t(3, 9)) for a in layouts(8, 3))
    yield from (mm(t(2, 33), t(2, 3), b) for b in layouts(3, 33))
    yield from (mm(out, t(3, 2), t(2, 4)) for out in layouts(3, 4)[:3])
    yield from (addmm(t(3, 4), c, t(3, 2), t(2, 4), 1.0, 1.0) for c in [*layouts(3, 4), t(), t(1)])
    yield bmm(t(3, 2, 4).permute(1, 0, 2), t(3, 5, 2).permute(2, 0, 1), t(5, 4).expand(2, 5, 4))
    yield bmm(t(4, 3, 4)[1:3], t(3, 5).expand(2, 3, 5), t(5, 2, 4).permute(1, 0, 2))


def _aliases() -> Iterator[Call]:
    square, stack, pool = t(9, 9), t(2, 5, 5), t(12, 4)
    yield mm(square, square, t(9, 9))
    yield mm(square, t(9, 9), square)
    yield mm(square, square, square.mT)
    yield addmm(square, square, t(9, 2), t(2, 9), 2.0, 3.0)
    yield addmm(square, square[0], t(9, 2), t(2, 9), 1.0, 1.0)
    yield baddbmm(stack, stack, stack, stack, 1.0, 1.0)
    yield mm(pool[4:8], pool[:4], pool[8:])
    yield mm(pool[3:7], pool[:4], pool[6:10])


def _factors() -> Iterator[Call]:
    for beta, alpha in [(1.0, 1.0), (0.0, 1.0), (1.0, 0.0), (0.0, 0.0), (-0.75, 1.5)]:
        for addend in (t(3, 4), t(3, 4).spoilt()):
            yield addmm(t(3, 4, among=[nan]), addend, t(3, 5), t(5, 4), beta, alpha)
            yield baddbmm(t(2, 3, 4, among=[nan]), addend, t(2, 3, 5), t(2, 5, 4), beta, alpha)
    yield addmm(t(3, 4), t(4), t(3, 0), t(0, 4), 2.0, inf)
    yield addmm(t(3, 4), t(4, among=[nan]), t(3, 0), t(0, 4), 0.0, 1.0)


def _not_finite() -> Iterator[Call]:
    for d in (torch.float32, torch.float64, torch.float16):
        yield mm(t(8, 9, dtype=d), t(8, 3, dtype=d).spoilt(), t(3, 9, dtype=d))
        yield bmm(t(2, 1, 9, dtype=d), t(2, 1, 3, dtype=d), t(2, 3, 9, dtype=d).spoilt())
    yield addmm(t(8, 9), t(9), t(8, 3).spoilt(), t(3, 9), 1.0, -2.0)


def _refusals() -> Iterator[Call]:
    flags, integers = t(2, 2, dtype=torch.bool), t(2, 2, dtype=torch.int64)
    yield mm(t(2, 2), t(6), t(6, 2)).invalid("mm: the first matrix has rank 1; it must be 2")
    yield bmm(t(1, 2, 2), t(1, 2, 2), t(2, 2)).invalid(
        "bmm: the second matrix has rank 2; it must be 3"
    )
    yield mm(t(2, 5), t(2, 0), t(1, 5)).invalid("mm: sizes [2, 0] and [1, 5] cannot be multiplied")
    yield bmm(t(2, 2, 2), t(2, 2, 2), t(1, 2, 2)).invalid(
        "bmm: sizes [2, 2, 2] and [1, 2, 2] cannot be multiplied"
    )
    yield mm(t(2, 2), t(2, 2), integers).invalid(
        "mm: the second matrix has dtype int64; it must be float32"
    )
    yield mm(flags, flags, flags).invalid("mm: dtype bool; it must be a number")
    yield mm(t(2).expand(2, 2), t(2, 2), t(2, 2)).invalid(
        "mm: the output has stride 0 in dimension 0; its elements must not share memory"
    )
    yield addmm(t(2, 2), t(3), t(2, 2), t(2, 2), 0.0, 1.0).invalid(
        "addmm: an addend of [3]; it must broadcast to [2, 2]"
    )
    yield baddbmm(t(1, 2, 2), integers, t(1, 2, 2), t(1, 2, 2), 1.0, 1.0).invalid(
        "baddbmm: the addend has dtype int64; it must be float32"
    )
    for beta, alpha in [(1e30, 1.0), (1.0, nan)]:
        yield addmm(integers, integers, integers, integers, beta, alpha).invalid(
            "addmm: beta or alpha does not fit in int64"
        )
    yield mm(t(2, 3), t(2, 2), t(2, 2)).against_contract(
        "mm: an output of [2, 3]; the product is [2, 2]"
    )
    yield mm(integers, t(2, 2), t(2, 2)).against_contract(
        "mm: the output has dtype int64; it must be float32"
    )


def cases() -> Iterator[Call]:
    for rows in (_sizes, _dtypes, _strides, _aliases, _factors, _not_finite, _refusals):
        yield from rows()
