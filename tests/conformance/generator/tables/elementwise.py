"""Arithmetic, with broadcasting and type promotion."""

from collections.abc import Iterator
from itertools import product
from math import inf, nan

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call
from tests.conformance.generator.dtypes import name_of
from tests.conformance.generator.inputs import exactly
from tests.conformance.generator.inputs import tensor as t

absolute = aten("abs", rounds=True)
angle = aten("angle", rounds=True)
polar = aten("polar", rounds=True)
add = aten("add.Tensor", rounds=True)
add_scalar = aten("add.Scalar", rounds=True)
subtract = aten("subtract.Tensor", entry="aten_subtract_Tensor", rounds=True)
mul = aten("mul.Tensor", rounds=True)
mul_scalar = aten("mul.Scalar", rounds=True)
power = aten("pow.Tensor_Tensor", rounds=True)
to_scalar_power = aten("pow.Tensor_Scalar", rounds=True)
power_of_scalar = aten("pow.Scalar", rounds=True)
gcd = aten("gcd")

INTEGERS = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
FLOATS = (torch.bfloat16, torch.float16, torch.float32, torch.float64)
NUMBERS = (*INTEGERS, *FLOATS, torch.complex64, torch.complex128)
WIDE_UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -2.0, inf, -inf, nan]


def _promotion() -> Iterator[Call]:
    for a, b in product((torch.bool, *NUMBERS), repeat=2):
        yield add(t(3, dtype=a), t(3, dtype=b))
        # ATen has no product for the complex type with 16-bit parts that this would promote to.
        if not (a in (torch.float16, torch.bfloat16) and b.is_complex):
            yield mul(t(3, dtype=a), t(dtype=b))
    for a, b in [(torch.float64, torch.float16), (torch.int64, torch.uint8)]:
        yield add(t(dtype=a), t(2, dtype=b))
        yield add(t(dtype=a), t(dtype=b))
    yield add(t(2, dtype=torch.complex32), t(2, dtype=torch.bfloat16))
    for dtype in WIDE_UNSIGNED:
        yield mul(t(3, dtype=dtype), t(3, dtype=dtype))
        yield mul(t(3, dtype=dtype), t(3))
    for a, b in [(torch.uint16, torch.int32), (torch.float8_e5m2, torch.float32)]:
        yield add(t(2, dtype=a), t(2, dtype=b)).invalid(
            f"add: dtypes {name_of(a)} and {name_of(b)}; they have no common dtype"
        )


def _sums_and_products() -> Iterator[Call]:
    for dtype in NUMBERS:
        x = t(2, 3, dtype=dtype)
        yield add(x, t(3, 2, dtype=dtype).mT, alpha=3)
        yield subtract(x, t(2, 1, dtype=dtype), alpha=2)
        for number in (3, -2.5):
            yield add_scalar(x, number, 2)
            yield mul_scalar(x, number)
    yield add_scalar(t(3, dtype=torch.bool), 2)
    yield add(t(4, dtype=torch.bool), t(4, dtype=torch.bool), alpha=0)
    yield add(exactly([2**62 + 1, -(2**63)]), exactly([1, -1]))
    yield mul_scalar(exactly([2**53 + 1]), 3)
    yield mul_scalar(exactly([1e-3], torch.float16), 100000.5)
    for function in (add, subtract, mul):
        yield function(exactly(SPECIAL), exactly([[x] for x in SPECIAL]))
        yield function(t(0, 3), t(2, 1, 1))
    yield add(t(2), t(3)).invalid(
        "add: sizes 2 and 3 in dimension -1; they must match, or one must be 1"
    )
    yield add(exactly([1]), exactly([1]), alpha=0.5).invalid(
        "add: alpha 0.5; it must be an integer for dtype int64"
    )
    yield subtract(t(2), t(2, dtype=torch.bool)).invalid(
        "subtract: dtype bool; it must be a number"
    )


def _powers() -> Iterator[Call]:
    for dtype in NUMBERS:
        x = t(5, dtype=dtype)
        yield power(x, t(2, 1, dtype=dtype, among=(2, 3, 1)))
        for number in (0, 1, 2, 5, 0.5):
            yield to_scalar_power(x, number)
        for number in (1, 3, 0.75):
            yield power_of_scalar(number, t(5, dtype=dtype, among=(0, 1, 2, 5)))
    yield power(exactly([[-2], [-1], [0], [1], [3]]), exactly([-3, -2, 0, 39, 64, 2**62 + 1]))
    yield power_of_scalar(-1, exactly([-3, -2, 3]))
    yield to_scalar_power(exactly([3, -7]), 39)
    yield power(exactly(SPECIAL), exactly([[x] for x in SPECIAL]))
    yield power(t(4, dtype=torch.complex128), t(4, dtype=torch.complex128))
    yield to_scalar_power(exactly([0j, 2j]), 1.5)
    for number in (0, 0.5, -0.5, -1, 2.5):
        yield to_scalar_power(exactly(SPECIAL), number)
    yield to_scalar_power(exactly([2]), -1).invalid(
        "pow: exponent -1; an integer has no negative powers"
    )
    yield to_scalar_power(exactly([2], torch.int8), 300).invalid(
        "pow: the value 300; it must fit in int8"
    )
    flags = t(2, dtype=torch.bool)
    yield power(flags, flags).invalid("pow: dtype bool; it must be a number")


def _others() -> Iterator[Call]:
    for dtype, function in product(NUMBERS, (absolute, angle)):
        yield function(t(3, 4, dtype=dtype)[:, ::2])
    plane = exactly([complex(x, y) for x in SPECIAL for y in SPECIAL])
    for function, x in product((absolute, angle), (exactly(SPECIAL), plane, t(0))):
        yield function(x)
    yield absolute(exactly([3e38j, 1e30 + 1e30j]))
    yield absolute(exactly([-128, 127], torch.int8))
    yield absolute(t(2, dtype=torch.bool)).invalid("abs: dtype bool; it must be a number")
    for dtype in (torch.float32, torch.float64):
        yield polar(t(3, 1, dtype=dtype), t(4, dtype=dtype))
    yield polar(exactly([1]), exactly([1])).invalid(
        "polar: dtype int64; it must be float32 or float64"
    )
    yield polar(t(2), t(2, dtype=torch.float64)).invalid(
        "polar: the angle has dtype float64; it must be float32"
    )
    for dtype in INTEGERS:
        yield gcd(t(4, 1, dtype=dtype), t(5, dtype=torch.int8))
    yield gcd(exactly([0, 0, -(2**62), 2**60 + 2]), exactly([0, -5, 2**61, 6]))
    yield gcd(t(2), t(2)).invalid("gcd: dtype float32; it must be an integer")


def cases() -> Iterator[Call]:
    for rows in (_promotion, _sums_and_products, _powers, _others):
        yield from rows()
