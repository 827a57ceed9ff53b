"""Random numbers. Every case starts from one seed, so they must be PyTorch's very numbers."""

import math
from collections.abc import Iterator

import torch
from torch import bfloat16, complex64, complex128, float16, float32, float64, int64

from tests.conformance.generator.aten import Operator, aten
from tests.conformance.generator.case import Call
from tests.conformance.generator.inputs import channels_last, exactly
from tests.conformance.generator.inputs import tensor as t

FLOATS = (float16, bfloat16, float32, float64)
NUMBERS = (torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, int64, *FLOATS)
NOT_FLOATING = "dtype int64; it must be float16, bfloat16, float32 or float64"


def exact(overload: str) -> Operator:
    return aten(overload, any_strides=False)


def close(overload: str) -> Operator:
    """Its transform calls the maths library, whose last bits differ from one to another."""
    return aten(overload, rounds=True, any_strides=False)


def _layouts() -> Iterator:
    yield from (t(), t(0, 3), t(5, 4).mT, t(4, 6)[1:, ::2], t(3, 1).expand(3, 6))
    yield from (channels_last(2, 3, 1, 4), t(2, 1, 3).expand(2, 2, 3).permute(2, 1, 0))


def _factories() -> Iterator[Call]:
    for name, make in [("rand", exact), ("randn", close)]:
        plain, like = make(name), make(f"{name}_like")
        for dtype in (*FLOATS, complex64, complex128):
            yield from (plain([count], dtype=dtype) for count in (5, 21))
        yield from (plain(size) for size in ([], [0, 2], [15], [4, 8]))
        yield make(f"{name}.generator")([3], generator=None)
        yield make(f"{name}_like.generator")(t(3), generator=None)
        yield from map(like, _layouts())
        yield like(t(2, 3, dtype=int64).mT, dtype=float64, memory_format=torch.contiguous_format)
        yield like(t(2, 3, 2, 2), memory_format=torch.channels_last)
        yield like(t(1, 3, 2, 2, 2), memory_format=torch.channels_last_3d)
        yield like(t(2, 3), memory_format=torch.channels_last).invalid(
            f"{name}_like: memory format 2 at rank 2; channels last needs rank 4, or 5 in 3-D"
        )
        yield plain([2], dtype=int64).invalid(f"{name}: {NOT_FLOATING}")
    # Past the generator's 624 words, and often enough to round up to the excluded 1.
    yield exact("rand")([1400], dtype=bfloat16)
    yield close("normal.float_float")(3.0, 0.5, [20])
    yield close("normal.float_float")(3.0, -1.0, [2]).invalid(
        "normal: a deviation of -1; it must not be negative"
    )


def _integers() -> Iterator[Call]:
    randint = exact("randint.low")
    for dtype in (*NUMBERS, torch.uint16, torch.uint32, torch.uint64):
        yield randint(0, 2 if dtype == torch.bool else 100, [6], dtype=dtype)
    # The width of a draw changes at 2**28.
    for low, high in [(-5, 5), (0, 2**28 - 1), (0, 2**28), (-(2**63), 2**63 - 1), (7, 8)]:
        yield randint(low, high, [4])
    # Bounds that the dtype rounds.
    yield randint(4097, 4107, [12], dtype=float16)
    yield randint(-1027, 1031, [12], dtype=bfloat16)
    yield randint(2**26 + 2, 2**26 + 30, [12], dtype=float32)
    yield randint(0, 5, [3], dtype=None)
    for low, high, dtype in [(3, 3, int64), (0, 129, torch.int8), (-1, 2, torch.uint8)]:
        name = str(dtype).removeprefix("torch.")
        yield randint(low, high, [2], dtype=dtype).invalid(
            f"randint: bounds {low} and {high}; they must be in order, and fit in {name}"
        )
    yield exact("randint")(9, [2, 3])
    yield exact("randint")(9, [0])
    yield exact("randint.generator")(9, [3], generator=None)
    yield exact("randint.low_generator")(4, 9, [3], generator=None)
    yield exact("randint.low_out")(-3, 9, [3, 2], out=t(2, 3, dtype=torch.int32).mT)
    yield exact("randint_like")(t(2, 3).mT, 50)
    yield exact("randint_like.generator")(t(3), 50, generator=None)
    yield exact("randint_like.low_dtype")(t(3), -9, 50, dtype=torch.int16)
    yield exact("randint_like.low_generator_dtype")(t(3), -9, 50, generator=None)
    yield from (exact("random")(t(5, dtype=dtype)) for dtype in NUMBERS)
    yield exact("random.to")(t(2, 3).mT, 10)

    randperm = exact("randperm")
    yield from (randperm(n) for n in (0, 1, 2, 30))
    yield from (randperm(9, dtype=dtype) for dtype in NUMBERS[1:])
    yield randperm(128, dtype=torch.int8)
    yield exact("randperm.generator")(6, generator=None)
    yield randperm(-1).invalid("randperm: a length of -1; it must not be negative")
    yield randperm(129, dtype=torch.int8).invalid(
        "randperm: a length of 129; int8 cannot count that far"
    )
    yield randperm(2050, dtype=float16).invalid(
        "randperm: a length of 2050; float16 cannot count that far"
    )


def _distributions() -> Iterator[Call]:
    for name, parameters in [
        ("uniform", (-2.0, 3.5)),
        ("normal_functional", (1.0, 2.0)),
        ("exponential", (0.5,)),
        ("cauchy", (1.0, 0.5)),
        ("log_normal", (0.2, 0.5)),
    ]:
        function = close(name)
        yield from (function(t(18, dtype=dtype), *parameters) for dtype in FLOATS)
        yield from (function(x, *parameters) for x in (t(), t(0), t(6, 3).mT))
        yield function(t(2, dtype=int64), *parameters).invalid(
            f"{name.removesuffix('_functional')}: {NOT_FLOATING}"
        )
    yield close("uniform")(t(2, 3, dtype=complex64).mT, 1.0, 2.0)
    yield close("normal_functional")(t(9, dtype=complex64), 1.0, 2.0)
    yield exact("uniform")(t(3), 2.0, 2.0)
    rule = "they must be in order, and float16 must hold their difference"
    for low, high in [(2.0, 1.0), (-6e4, 6e4), (0.0, math.inf), (math.nan, 1.0)]:
        yield exact("uniform")(t(2, dtype=float16), low, high).invalid(
            f"uniform: bounds {low:g} and {high:g}; {rule}"
        )
    yield from (exact("geometric")(t(8, dtype=dtype), 0.3) for dtype in NUMBERS[1:])
    yield exact("geometric")(t(2), 1.0).invalid(
        "geometric: a probability of 1; it must be between 0 and 1"
    )
    yield close("exponential")(t(2), 0.0).invalid("exponential: a rate of 0; it must be positive")
    yield close("cauchy")(t(2), 0.0, 0.0).invalid("cauchy: a scale of 0; it must be positive")
    yield close("log_normal")(t(2), 0.0, 0.0).invalid(
        "log_normal: a deviation of 0; it must be positive"
    )


def _bernoulli() -> Iterator[Call]:
    scalar, each = exact("bernoulli_.float"), exact("bernoulli_.Tensor")
    chances = (0.0, 0.2, 0.5, 0.9, 1.0)
    yield from (scalar(t(12, dtype=dtype), 0.4) for dtype in NUMBERS)
    yield from (scalar(x, 0.5) for x in (t(0), t(5, 4).mT, t(4, 6)[1:, ::2]))
    yield from (scalar(t(4), p) for p in (0.0, 1.0))
    yield from (each(t(20), t(20, dtype=dtype, among=chances)) for dtype in FLOATS)
    yield each(t(5, 4, dtype=torch.bool).mT, t(5, among=chances))
    yield exact("bernoulli.Tensor")(t(5, 4).mT, t(4, 5, among=chances))
    for p in (1.5, math.nan):
        message = f"bernoulli: a probability of {p:g}; it must be from 0 to 1"
        yield scalar(t(2), p).invalid(message)
        yield each(t(2), exactly([p, 0.5])).invalid(message)
    yield each(t(2), t(3, among=chances)).invalid(
        "bernoulli: a parameter of [3]; it must broadcast to [2]"
    )
    yield scalar(t(1).expand(3), 0.5).invalid(
        "bernoulli: the target has stride 0 in dimension 0; its elements must not share memory"
    )


def _parameters() -> Iterator[Call]:
    spreads = (0.0, 0.5, 3.0)
    for dtype in FLOATS:
        mean, std = t(3, 6, dtype=dtype), t(6, dtype=dtype, among=spreads)
        yield close("normal.Tensor_float")(mean.mT, 0.5)
        yield close("normal.float_Tensor")(0.3, std)
        yield close("normal.Tensor_Tensor")(mean, std)
        yield exact("poisson")(t(5, 8, dtype=dtype, among=(0.0, 0.3, 9.5, 10.0, 37.0, 2e3)).mT)
    yield close("normal.Tensor_Tensor")(t(0, 2), t(2, among=spreads))
    yield close("normal.float_Tensor")(0.0, exactly([-1.0])).invalid(
        "normal: a deviation of -1; it must be from 0 to inf"
    )
    yield close("normal.Tensor_float")(t(2, dtype=complex64), 1.0).unsupported(
        "normal: a complex mean; Wick takes only real ones"
    )
    yield exact("poisson")(t(200, among=(10.0, 12.5, 150.0, 1e6)))
    yield exact("poisson")(exactly([-1.0])).invalid(
        "poisson: a rate of -1; it must be from 0 to inf"
    )
    for dtype in (float32, float64):
        counts = t(150, dtype=dtype, among=(0.0, 1.0, 7.0, 25.0, 60.0, 1e3, 1e5))
        chances = t(150, dtype=dtype, among=(0.0, 0.01, 0.3, 0.5, 0.55, 0.97, 1.0))
        yield exact("binomial")(counts, chances)
        shapes = t(5, 8, dtype=dtype, among=(0.0, 0.3, 0.9, 1.0, 2.5, 40.0))
        yield close("_standard_gamma")(shapes.mT)
        yield close("_sample_dirichlet")(shapes)
    yield exact("binomial")(exactly([5.0, 5.0, -1.0]), exactly([math.nan, 2.0, 0.5]))
    yield close("_standard_gamma")(exactly([math.nan, math.inf, 1.0]))
    yield close("_sample_dirichlet")(t(2, 0))
    yield close("_standard_gamma")(t(2, dtype=float16)).invalid(
        "standard_gamma: dtype float16; it must be float32 or float64"
    )


def _multinomial() -> Iterator[Call]:
    multinomial = exact("multinomial")
    weights = (0.0, 0.1, 0.7, 1.0, 3.0)
    for dtype in FLOATS:
        x = t(3, 20, dtype=dtype, among=weights)
        yield from (multinomial(x, count, replace) for count in (1, 5) for replace in (False, True))
    yield multinomial(t(9, 4, among=weights[1:]).mT, 9)
    yield multinomial(t(9, 4, among=weights[1:]).mT, 12, True)
    yield multinomial(exactly([0.0, 2.0, 1.0, 0.0]), 20, True)
    yield multinomial(t(0, 3), 2)
    for replace in (False, True):
        for bad in (-1.0, math.inf, math.nan):
            yield multinomial(exactly([1.0, bad]), 2, replace).invalid(
                f"multinomial: a weight of {bad:g}; it must be from 0 to 1.79769e+308"
            )
        yield multinomial(exactly([[1.0, 1.0], [0.0, 0.0]]), 2, replace).invalid(
            "multinomial: row 1 has no weight; its sum must be positive"
        )
    for count in (0, 3):
        yield multinomial(exactly([1.0, 1.0]), count).invalid(
            f"multinomial: {count} samples of 2 categories; it must be positive, "
            "and without replacement no more than those"
        )
    yield multinomial(t(2, 2, 2), 1).invalid("multinomial: rank 3; it must be 1 or 2")


def _noise() -> Iterator[Call]:
    dropout = close("native_dropout")
    yield from (dropout(t(10, dtype=dtype), 0.3, True) for dtype in (*FLOATS, complex64))
    yield from (dropout(x, 0.5, None) for x in _layouts())
    yield from (dropout(t(14).spoilt(), p, True) for p in (0.0, 0.5, 1.0))
    yield dropout(t(2, 3, dtype=int64).mT, 0.5, False)
    yield dropout(t(2), 1.5, True).invalid("dropout: a probability of 1.5; it must be from 0 to 1")
    rrelu = aten("rrelu_with_noise_functional", rounds=True)
    for dtype in (bfloat16, float32, float64):
        x, noise = t(14, dtype=dtype).spoilt(), t(14, dtype=dtype)
        yield from (rrelu(x, noise, 0.1, 0.4, training) for training in (False, True))
    yield rrelu(t(3, 4).mT, t(4, 3), 0.1, 0.4, True)


def cases() -> Iterator[Call]:
    for family in (_factories, _integers, _distributions, _bernoulli):
        yield from family()
    for family in (_parameters, _multinomial, _noise):
        yield from family()
