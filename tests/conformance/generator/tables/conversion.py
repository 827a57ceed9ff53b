"""copy_, zero_, item and scalar_to_tensor. Every result must match bit for bit, NaNs aside."""

from collections.abc import Iterator
from itertools import product
from math import inf, nan

import torch

from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.dtypes import DTYPES, FLOAT8S, INTEGERS, name_of
from tests.conformance.generator.inputs import exactly
from tests.conformance.generator.inputs import tensor as t


def _copy(target: torch.Tensor, source: torch.Tensor) -> None:
    # Wick reads before it writes, where PyTorch refuses some overlaps and garbles others.
    target.copy_(source.clone())


def _zero(target: torch.Tensor) -> None:
    target.zero_()


_copy_ = Function("aoti_torch_copy_", lambda target, source, _: _copy(target, source))
tensor_copy_ = Function("aoti_torch_tensor_copy_", lambda source, target: _copy(target, source))
zero_ = Function("aoti_torch_zero_", _zero)


def copy_(target, source) -> Call:
    return _copy_(target, source, False)


def convert(values: torch.Tensor, dtype: torch.dtype) -> Call:
    return copy_(t(len(values), dtype=dtype), exactly(values))


# The second is a tie in float32 only if it is first rounded to a double.
WHOLE = [
    0,
    2**60 + 2**36 + 1,
    1,
    -1,
    127,
    -128,
    255,
    257,
    2049,
    65520,
    2**24 + 1,
    -(2**31),
    2**63 - 1,
]
REAL = [0.0, -0.0, 0.1, -2.5, 1 + 2**-11 + 2**-40, 464.0, 1e5, -1e39, 1e-6, -1e-46, inf, -inf, nan]


def _samples(source: torch.dtype, target: torch.dtype) -> torch.Tensor:
    if not (source.is_floating_point or source.is_complex):
        return torch.tensor(WHOLE).to(source)
    values = REAL
    if target in INTEGERS:  # C++ leaves the rest undefined, and so does PyTorch.
        values = [0.0, -0.0, 0.75, -0.75, 1.5, 2.5, 100.0]
        values += [-1.5, -100.0] if target.is_signed or target == torch.uint8 else []
    reals = torch.tensor(values, dtype=torch.float64)
    return (torch.complex(reals, reals.roll(1)) if source.is_complex else reals).to(source)


def _pairs() -> Iterator[Call]:
    for source, target in product(DTYPES, DTYPES):
        yield convert(_samples(source, target), target)
    for dtype in INTEGERS:
        limits = torch.iinfo(dtype)
        ends = torch.tensor([limits.min, limits.max], dtype=torch.float64)
        yield convert(ends.nextafter(torch.zeros_like(ends)), dtype)


def _codes(dtype: torch.dtype) -> torch.Tensor:
    """Every value of an 8-bit type. Of a 16-bit type, those around its edges and a spread."""
    if dtype.itemsize == 1:
        return torch.arange(256).to(torch.uint8).view(dtype)
    edges = torch.tensor([0.0, torch.finfo(dtype).tiny, 1.0, inf], dtype=dtype).view(torch.int16)
    codes = torch.cat(
        [(edges[:, None] + torch.arange(-2, 3)).flatten(), torch.arange(0, 2**16, 1499)]
    )
    return codes.to(torch.int16).view(dtype)


def _rounding() -> Iterator[Call]:
    for dtype in (*FLOAT8S, torch.float16, torch.bfloat16):
        codes = _codes(dtype)
        yield convert(codes, torch.float32)
        # Each finite value's tie with the next, and the floats on either side of that tie.
        bits = codes.view(torch.uint8 if dtype.itemsize == 1 else torch.int16)
        low, high = codes.double(), (bits + 1).view(dtype).double()
        high = high.where(high.isfinite(), 2 * low - (bits - 1).view(dtype).double())
        ties = ((low + high) / 2).float()
        ties = ties[ties.isfinite()]
        yield convert(torch.cat([ties, ties.nextafter(ties * 2), ties.nextafter(ties * 0)]), dtype)


def _layouts() -> Iterator[Call]:
    for source, target in [
        (d, d) for d in (torch.int8, torch.float16, torch.float32, torch.int64, torch.complex128)
    ] + [(torch.int16, torch.float64)]:
        yield copy_(t(2, 3, 2, dtype=target), t(2, 2, 3, dtype=source).permute(1, 2, 0))
        yield copy_(t(3, 7, dtype=target)[1:, 1::2], t(2, 1, dtype=source))
        yield copy_(t(2, 2, 4, dtype=target)[..., :3], t(dtype=source))
        yield copy_(t(0, 3, dtype=target), t(3, dtype=source))
        yield zero_(t(3, 5, dtype=target)[1:, ::2])
    yield copy_(t(), t())
    yield copy_(t(*[2, 1] * 3, *[1] * 10), t(*[1] * 10, *[1, 2] * 3).permute(*range(15, -1, -1)))
    yield tensor_copy_(t(3), t(2, 3, dtype=torch.float64))
    yield from (zero_(x) for x in (t(), t(0), t(2, 3).spoilt(), t(3).expand(2, 3)))
    square, row = t(3, 3), t(8)
    yield copy_(square, square)
    yield copy_(square, square.mT)
    yield copy_(square, square[:, 1])
    yield copy_(row[2::2], row[:-2:2])
    yield copy_(row[:4], row[4:])
    yield copy_(t(2, 3), t(2)).invalid("copy_: a source of [2]; it must broadcast to [2, 3]")
    yield copy_(t(3), t(1, 3)).invalid("copy_: a source of [1, 3]; it must broadcast to [3]")
    yield copy_(t(2, 1).expand(2, 3), t(2, 3)).invalid(
        "copy_: the target has stride 0 in dimension 1; its elements must not share memory"
    )


def _scalars() -> Iterator[Call]:
    for dtype in (
        torch.bool,
        *INTEGERS,
        torch.float32,
        torch.float64,
        torch.float16,
        torch.bfloat16,
    ):

        def scalar(value, dtype=dtype):
            return torch.tensor(int(value) if dtype in INTEGERS else value, dtype=dtype)

        item = Function(f"aoti_torch_item_{name_of(dtype)}", lambda x, f=scalar: f(x.item()))
        to_tensor = Function(f"aoti_torch_scalar_to_tensor_{name_of(dtype)}", scalar)
        if dtype in INTEGERS:
            values = [torch.iinfo(dtype).min, torch.iinfo(dtype).max]
        else:
            values = [False, True] if dtype == torch.bool else [0.1, -0.0, -inf, nan]
        for value in values:
            yield item(exactly([[0, value]], dtype)[:, 1:])
            if dtype not in (torch.float16, torch.bfloat16):
                yield to_tensor(value)
        yield item(exactly(3.0))
        yield item(exactly(100))
        for count in (0, 2):
            yield item(t(count, dtype=dtype)).invalid(
                f"item: a tensor of [{count}]; it must have one element"
            )


def _item_overflow() -> Iterator[Call]:
    """fill_ converts its number with the same check as Tensor::item<T>() in C++."""
    for dtype, source, fitting, overflowing in [
        (torch.int8, torch.int64, [-128, 127], [-129, 128]),
        (torch.uint8, torch.int64, [-255, 255], [-256, 256]),
        (torch.int32, torch.int64, [-(2**31)], [2**31]),
        (torch.int64, torch.uint64, [2**63 - 1], [2**63]),
        (torch.int8, torch.float32, [-128.0, 127.5], [-128.5, 128.0, nan]),
        (torch.uint8, torch.float32, [255.5], [-1.0]),
        (torch.int64, torch.float64, [-(2.0**63)], [2.0**63, inf]),
        (torch.float16, torch.float32, [65504.0, inf], [1e5]),
        (torch.float32, torch.float64, [-inf, nan], [-1e39]),
        (torch.float32, torch.complex64, [2 + 0j], [2 + 1j]),
        (torch.bool, torch.float32, [nan, 300.0], []),
    ]:
        item = Function(
            f"aoti_torch_item_{name_of(dtype)}",
            lambda x, dtype=dtype: torch.empty(2, dtype=dtype).fill_(x.item())[0],
        )
        yield from (item(exactly(value, source)) for value in fitting)
        for value in overflowing:
            yield item(exactly(value, source)).invalid(
                f"item: a value of {name_of(source)}; it must fit in {name_of(dtype)}"
            )


def cases() -> Iterator[Call]:
    for rows in (_pairs, _rounding, _layouts, _scalars, _item_overflow):
        yield from rows()
