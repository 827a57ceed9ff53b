"""Wick's linear and convolution layers. Each row runs with a plain weight and with a packed one."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import inf, nan
from typing import Any, NamedTuple

import torch
from torch.nn import functional

from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.inputs import Input, exactly
from tests.conformance.generator.inputs import tensor as t
from tests.conformance.generator.tables.tiles import COLUMNS, LONG_SUM, LONGEST_SUM, ROWS, WIDEST

# In the order of wick_activation_t.
ACTIVATIONS = (
    lambda x: x,
    functional.gelu,
    lambda x: functional.gelu(x, approximate="tanh"),
    functional.silu,
    functional.hardswish,
)


class Epilogue(NamedTuple):
    residual: Any = None
    activation: int = 0
    low: float = -inf
    high: float = inf

    def apply(self, y: torch.Tensor) -> torch.Tensor:
        y = y.contiguous() if self.residual is None else (y + self.residual).contiguous()
        return ACTIVATIONS[self.activation](y).clamp(self.low, self.high)


NOTHING = Epilogue()
RELU = Epilogue(low=0.0)


def _unpack(weight: Any, bias: Any) -> Any:
    return weight if isinstance(weight, tuple) else (weight, bias)


def _linear_oracle(x, weight, bias, *epilogue):
    return Epilogue(*epilogue).apply(functional.linear(x, *_unpack(weight, bias)))


def _convolution_oracle(x, weight, bias, *options):
    weight, bias = _unpack(weight, bias)
    window, epilogue = options[:6], Epilogue(*options[6:])
    transposed, groups = window[3], window[5]
    if transposed:
        weight = weight.unflatten(0, (groups, -1)).movedim(-1, 1).flatten(0, 1)
    else:
        weight = weight.movedim(-1, 1)
    y = torch.convolution(x.movedim(-1, 1).contiguous(), weight.contiguous(), bias, *window)
    return epilogue.apply(y.movedim(1, -1))


_linear = Function("aoti_torch_cpu_wick_linear", _linear_oracle, rounds=True)
_convolution = Function("aoti_torch_cpu_wick_convolution", _convolution_oracle, rounds=True)
_pack_linear = Function("wick_pack_linear", lambda weight, bias, _: (weight, bias))
_pack_convolution = Function("wick_pack_convolution", lambda weight, bias, _: (weight, bias))


def linear(
    x: Input, weight: Input, bias: Input | None = None, then: Epilogue = NOTHING
) -> list[Call]:
    packed = _pack_linear(weight, bias, None)
    return [_linear(x, weight, bias, *then), _linear(x, packed, None, *then)]


def conv(
    x: Input,
    weight: Input,
    bias: Input | None = None,
    then: Epilogue = NOTHING,
    *,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0,
    dilation: int | Sequence[int] = 1,
    transposed: bool = False,
    output_padding: int = 0,
    groups: int = 1,
) -> list[Call]:
    strides, paddings, dilations, extras = (
        [value] * (len(weight.shape) - 2) if isinstance(value, int) else [*value]
        for value in (stride, padding, dilation, output_padding)
    )
    options = strides, paddings, dilations, transposed, extras, groups, *then
    packed = _pack_convolution(weight, bias, (groups, transposed, *strides, *dilations))
    return [_convolution(x, weight, bias, *options), _convolution(x, packed, None, *options)]


def _epilogues(*sizes: int) -> Iterator[Epilogue]:
    yield from (
        RELU,
        Epilogue(low=-0.25, high=0.5),
        Epilogue(t(*sizes)),
        Epilogue(t(*sizes), 0, 0.0),
    )
    for activation in range(1, len(ACTIVATIONS)):
        yield Epilogue(None, activation)
        yield Epilogue(t(*sizes), activation, -0.125, 0.75)


def _linears() -> Iterator[list[Call]]:
    yield from (linear(t(m, 3), t(33, 3), t(33)) for m in ROWS)
    yield from (linear(t(8, 5), t(n, 5), t(n)) for n in COLUMNS)
    yield from (linear(t(2, k), t(3, k)) for k in (1, 2, 4, 7, 8, 9))
    yield linear(t(8, LONG_SUM), t(41, LONG_SUM), t(41), Epilogue(t(8, 41), 3))
    yield linear(t(2, LONGEST_SUM), t(33, LONGEST_SUM), t(33))
    yield linear(t(5), t(3, 5), t(3))
    yield linear(t(2, 1, 3, 5), t(3, 5), t(3))
    yield linear(t(5, 2, 3).permute(1, 2, 0), t(5, 4).mT, t(8)[::2], Epilogue(t(2, 4, 3).mT))
    yield linear(t(4, 7)[1:, 2:], t(5, 5)[1:], t(1).expand(4), Epilogue(t(4).expand(3, 4)))
    yield linear(t(0, 5), t(3, 5), t(3))
    yield linear(t(2, 5), t(0, 5), t(0))
    for then in (NOTHING, RELU, Epilogue(t(2, 35), 1)):
        yield linear(t(2, 0), t(35, 0), t(35), then)
    yield linear(t(2, 0), t(3, 0))
    yield from (linear(t(8, 6), t(9, 6), t(9), then) for then in _epilogues(8, 9))


def _convolutions() -> Iterator[list[Call]]:
    yield from (conv(t(1, m, 2), t(9, 3, 2), t(9), padding=1) for m in ROWS)
    yield from (conv(t(1, 3, 5, 3), t(n, 2, 2, 3), t(n)) for n in COLUMNS)
    yield from (conv(t(1, 2, 3, c), t(3, 2, 2, c), padding=(0, 1)) for c in (1, 2, 4, 5, 8, 9))
    yield conv(
        t(1, 4, 4, LONG_SUM // 6), t(41, 2, 3, LONG_SUM // 6), t(41), Epilogue(t(1, 3, 2, 41))
    )
    yield conv(t(1, 3, 4), t(WIDEST, 2, 2), t(WIDEST), Epilogue(t(1, 2, WIDEST)), groups=2)
    yield conv(t(1, 4, LONG_SUM), t(70, 2, LONG_SUM // 2), t(70), Epilogue(t(1, 3, 70)), groups=2)
    # Rows wide enough that some tiles touch no padding, and tiles that span rows and images.
    yield conv(t(2, 5, 37, 3), t(2, 7, 7, 3), t(2), RELU, stride=2, padding=3)
    yield conv(t(2, 3, 19, 2), t(2, 3, 3, 2), t(2), padding=1)
    yield conv(t(3, 4, 4, 2), t(2, 3, 3, 2), padding=(1, 0))
    yield conv(t(1, 2, 19, 2), t(2, 1, 3, 2), dilation=(1, 2))
    yield conv(t(1, 2, 2, 2), t(2, 2, 2, 2), t(2), padding=3)
    yield conv(t(2, 3, 3, 4, 2), t(3, 2, 3, 2, 2), stride=(1, 2, 1), padding=1, dilation=(2, 1, 2))
    # Pointwise, and nearly so.
    for options in [
        {},
        {"stride": 2},
        {"padding": 1},
        {"transposed": True},
        {"transposed": True, "stride": 2},
        {"transposed": True, "dilation": 2, "output_padding": 1},
    ]:
        yield conv(t(2, 2, 3, 4), t(3, 1, 1, 4), t(3), **options)
    yield conv(t(1, 2, 3, 6), t(6, 1, 1, 2), t(6), groups=3)
    yield conv(
        t(1, 3, 3, 6), t(34, 2, 2, 3), t(34), Epilogue(t(1, 4, 4, 34), 1), padding=1, groups=2
    )
    yield conv(t(1, 4, 4, 3), t(6, 3, 3, 1), t(6), padding=1, groups=3)
    yield conv(
        t(2, 2, 3, 4),
        t(6, 3, 2, 2),
        t(6),
        RELU,
        stride=2,
        padding=1,
        transposed=True,
        output_padding=1,
        groups=2,
    )
    yield conv(t(1, 3, 4, 5).permute(0, 2, 3, 1), t(2, 3, 2, 2).permute(0, 2, 3, 1), t(4)[::2])
    yield conv(t(3, 3, 3, 2)[1:2], t(3, 2, 2, 2)[1:], t(2), Epilogue(t(2).expand(1, 2, 2, 2)))
    yield conv(t(0, 3, 3, 2), t(2, 2, 2, 2), t(2))
    for then in _epilogues(1, 2, 4, 5):
        yield conv(t(1, 2, 4, 3), t(5, 3, 3, 3), t(5), then, padding=1)
        yield conv(t(1, 2, 4, 3), t(5, 1, 1, 3), t(5), then)


def _depthwise() -> Iterator[list[Call]]:
    for c, size in product(COLUMNS[1:-2], (3, 5)):
        yield conv(t(1, size, size + 1, c), t(c, size, size, 1), t(c), groups=c, padding=(0, 1))
    for kernel in [
        (1, 1),
        (2, 2),
        (3, 3),
        (1, 9),
        (9, 1),
        (2, 5),
        (5, 5),
        (2, 13),
        (7, 7),
        (5, 10),
        (9, 9),
    ]:
        padding = [size // 2 for size in kernel]
        for options in ({}, {"stride": (1, 2)}, {"stride": 3}):
            yield conv(t(2, 3, 7, 2), t(2, *kernel, 1), t(2), groups=2, padding=padding, **options)
    for size in (3, 5):
        x, weight = t(1, 3, 4, 3), t(3, size, size, 1)
        yield conv(x, weight, groups=3, padding=size, dilation=2)
        yield conv(x, weight, groups=3, padding=size, dilation=(2, 1))
        yield conv(x, weight, groups=3, padding=2, transposed=True, stride=2, output_padding=1)
    for kernel in (3, 9, 31):
        yield conv(t(2, 12, 3), t(3, kernel, 1), t(3), groups=3, padding=kernel // 2)
    yield conv(t(1, 3, 3, 4, 3), t(3, 3, 3, 3, 1), t(3), groups=3, padding=1)
    yield conv(t(1, 4, 2, 4, 3), t(3, 3, 1, 3, 1), t(3), groups=3, padding=1)
    yield conv(t(1, 3, 4, 5).permute(0, 2, 3, 1), t(3, 3, 3, 1), groups=3)
    for size, then in product((3, 7), _epilogues(1, 2, 3, 5)):
        yield conv(t(1, 2, 3, 5), t(5, size, size, 1), t(5), then, groups=5, padding=size // 2)


def _not_finite() -> Iterator[list[Call]]:
    sweep = exactly(
        [[x] for x in (nan, inf, -inf, -9.0, -4.0, -3.0, -0.5, 0.0, 2.5, 3.0, 4.0, 9.0)]
    )
    # Far from 0 each activation is exactly 0 or x, which the bounds keep in scale.
    extremes = exactly([[x] for x in (-3e38, -1e10, -200.0, -90.0, 90.0, 200.0, 1e10, 1e37)])
    for activation in range(len(ACTIVATIONS)):
        yield linear(sweep, exactly([[1.0]]), None, Epilogue(None, activation))
        yield linear(extremes, exactly([[1.0]]), None, Epilogue(None, activation, -1.0, 1.0))
    for then in (NOTHING, RELU, Epilogue(low=0.0, high=6.0), Epilogue(None, 3)):
        yield linear(t(8, 2).spoilt(), t(9, 2), t(9), then)
        yield linear(t(1, 2), t(33, 2).spoilt(), t(33).patched({3: nan}), then)
        yield conv(t(1, 12, 2).spoilt(), t(3, 2, 2), t(3), then, padding=1)
        for taps in (2, 9, 11, 25, 27):
            yield conv(
                t(1, 30, 3).spoilt(), t(3, taps, 1), t(3), then, groups=3, stride=4, padding=1
            )
    yield conv(t(1, 3, 33).spoilt(), t(33, 2, 1), groups=33)
    yield linear(t(3, 2), t(9, 2), t(9), Epilogue(t(3, 9).spoilt(), 0, 0.0))
    yield linear(t(2, 0), t(9, 0), t(9).spoilt(), RELU)


def _refusals() -> Iterator[list[Call]]:
    x, weight, doubles = t(2, 3), t(4, 3), t(4, 3, dtype=torch.float64)
    image, filters = t(1, 4, 3), t(2, 2, 3)
    packed = _pack_convolution(filters, None, (1, 0, 1, 1))
    for calls, message in [
        (linear(t(2, 5), weight), "linear: an input of [2, 5]; its last size must be 3"),
        (linear(t(), weight), "linear: an input of []; its last size must be 3"),
        (linear(x, t(1, 4, 3)), "linear: the weight has rank 3; it must be 2"),
        (linear(x, doubles), "linear: the weight has dtype float64; it must be float32"),
        (linear(x, weight, t(3)), "linear: a bias of 3; there are 4 outputs"),
        (conv(t(1, 4, 2), filters), "convolution: 2 input channels; the weight takes 3"),
        (conv(image, t(2, 3)), "convolution: rank 2; it must be from 3 to 5"),
        (conv(image, filters, t(3)), "convolution: a bias of 3; there are 2 outputs"),
    ]:
        yield [call.invalid(message) for call in calls]
    for calls, message in [
        (linear(doubles, weight), "linear: the input has dtype float64; it must be float32"),
        (
            linear(x, weight, None, Epilogue(t(4))),
            "linear: a residual of [4]; the result is [2, 4]",
        ),
        (linear(x, weight, None, Epilogue(None, 5)), "linear: activation 5 is unknown"),
        (conv(image, filters, None, Epilogue(None, -1)), "convolution: activation -1 is unknown"),
        (
            conv(image, filters, None, Epilogue(low=1.0, high=0.0)),
            "convolution: the clamp's bounds are out of order",
        ),
        (
            [_linear(t(1, 2), packed, None, *NOTHING)],
            "linear: the weight has rank 3; it must be 2",
        ),
        (
            [_convolution(t(1, 4, 6), packed, None, [1], [0], [1], False, [0], 2, *NOTHING)],
            "convolution: 2 groups; the weight was packed for 1",
        ),
    ]:
        yield [call.against_contract(message) for call in calls]


def cases() -> Iterator[Call]:
    for rows in (_linears, _convolutions, _depthwise, _not_finite, _refusals):
        for calls in rows():
            yield from calls
