"""Complex arithmetic on two real tensors.

The formulas avoid overflow and cancellation, and keep the signs of zeros, which pick the side of a
branch cut. The inverse functions use Kahan's products of square roots.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor


@dataclass(frozen=True)
class Pair:
    """The parts have one dtype. Either may be short of dimensions that broadcasting would add."""

    real: Tensor
    imag: Tensor

    @staticmethod
    def of(operand: Any, dtype: torch.dtype) -> Pair:
        """A pair, a real tensor or a number, with parts of `dtype`."""
        if isinstance(operand, Pair):
            return operand.to(dtype)
        imag = torch.scalar_tensor(operand.imag if isinstance(operand, complex) else 0, dtype=dtype)
        if isinstance(operand, Tensor):
            return Pair(operand.to(dtype), imag)
        real = operand.real if isinstance(operand, complex) else operand
        return Pair(torch.scalar_tensor(real, dtype=dtype), imag)

    def to(self, dtype: torch.dtype) -> Pair:
        return Pair(self.real.to(dtype), self.imag.to(dtype))

    def constant(self, number: complex) -> Pair:
        return Pair.of(number, self.real.dtype)

    def scaled(self, factor: Tensor | float) -> Pair:
        return Pair(self.real * factor, self.imag * factor)

    def shifted(self, amount: float) -> Pair:
        return Pair(self.real + amount, self.imag)

    def conjugate(self) -> Pair:
        return Pair(self.real, -self.imag)

    def swapped(self) -> Pair:
        """i * conjugate(z). For odd f, f(z.swapped()).swapped() is f(iz) / i."""
        return Pair(self.imag, self.real)

    def __neg__(self) -> Pair:
        return Pair(-self.real, -self.imag)

    def __add__(self, other: Pair) -> Pair:
        return Pair(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: Pair) -> Pair:
        return Pair(self.real - other.real, self.imag - other.imag)

    def __mul__(self, other: Pair) -> Pair:
        return Pair(
            self.real * other.real - self.imag * other.imag,
            self.real * other.imag + self.imag * other.real,
        )

    def __truediv__(self, other: Pair) -> Pair:
        """Smith's method, which squares nothing."""
        wide = other.real.abs() >= other.imag.abs()
        top = where(wide, self, self.swapped())
        bottom = where(wide, other, other.swapped())
        ratio = bottom.imag / bottom.real
        quotient = Pair(top.real + top.imag * ratio, top.imag - top.real * ratio)
        quotient = quotient.scaled(1 / (bottom.real + bottom.imag * ratio))
        quotient = where(wide, quotient, quotient.conjugate())
        return where(is_nonzero(other), quotient, self.scaled(math.inf))


def where(condition: Tensor, a: Pair, b: Pair) -> Pair:
    return Pair(torch.where(condition, a.real, b.real), torch.where(condition, a.imag, b.imag))


def is_nonzero(z: Pair) -> Tensor:
    return (z.real != 0) | (z.imag != 0)


def is_infinite(z: Pair) -> Tensor:
    return z.real.isinf() | z.imag.isinf()


def magnitude(z: Pair) -> Tensor:
    if z.real.dtype == torch.float64:
        return torch.hypot(z.real, z.imag)
    # Squares of floats fit in doubles, and this vectorises where hypot does not.
    wide = z.to(torch.float64)
    length = (wide.real * wide.real + wide.imag * wide.imag).sqrt().to(z.real.dtype)
    return torch.where(is_infinite(z), math.inf, length)


def angle(z: Pair) -> Tensor:
    return torch.atan2(z.imag, z.real)


def sign(z: Pair) -> Pair:
    length = magnitude(z)
    return where(length == 0, z.constant(0), Pair(z.real / length, z.imag / length))


def _times(large: Tensor, small: Tensor) -> Tensor:
    """A product that is zero if `small` is, though `large` has overflowed."""
    return torch.where(small == 0, small * torch.ones_like(large).copysign(large), large * small)


def exp(z: Pair) -> Pair:
    length = z.real.exp()
    # An angle that is not finite says nothing about a length of zero.
    turn = torch.where((z.real == -math.inf) & ~z.imag.isfinite(), 0.0, z.imag)
    return Pair(length * turn.cos(), _times(length, turn.sin()))


def expm1(z: Pair) -> Pair:
    half = (z.imag / 2).sin()
    return Pair(z.real.expm1() * z.imag.cos() - 2 * half * half, z.real.exp() * z.imag.sin())


def log(z: Pair) -> Pair:
    return Pair(magnitude(z).log(), angle(z))


def log1p(z: Pair) -> Pair:
    plain = log(z.shifted(1))
    near_zero = (z.real * (z.real + 2) + z.imag * z.imag).log1p() / 2
    return Pair(torch.where(magnitude(z) < 0.5, near_zero, plain.real), plain.imag)


def sqrt(z: Pair) -> Pair:
    larger = (z.real.abs() / 2 + magnitude(z) / 2).sqrt()
    smaller = torch.where(larger == 0, 0.0, z.imag.abs() / (2 * larger))
    root = where(z.real >= 0, Pair(larger, smaller), Pair(smaller, larger))
    root = where(z.imag.isinf(), z.constant(complex(math.inf, math.inf)), root)
    return Pair(root.real, root.imag.copysign(z.imag))


def power(base: Pair, exponent: Pair) -> Pair:
    return exp(exponent * log(base))


def sinh(z: Pair) -> Pair:
    return Pair(z.real.sinh() * z.imag.cos(), _times(z.real.cosh(), z.imag.sin()))


def cosh(z: Pair) -> Pair:
    return Pair(z.real.cosh() * z.imag.cos(), _times(z.real.sinh(), z.imag.sin()))


def tanh(z: Pair) -> Pair:
    # Top and bottom are divided by cosh(x)^2, so that nothing overflows.
    slope, decay = z.real.tanh(), 1 / z.real.cosh()
    cosine = z.imag.cos() * decay
    return Pair(slope, z.imag.sin() * decay * cosine).scaled(1 / (slope * slope + cosine * cosine))


def asin(z: Pair) -> Pair:
    below, above = sqrt((-z).shifted(1)), sqrt(z.shifted(1))
    return Pair(torch.atan2(z.real, (below * above).real), (below.conjugate() * above).imag.asinh())


def acos(z: Pair) -> Pair:
    below, above = sqrt((-z).shifted(1)), sqrt(z.shifted(1))
    return Pair(2 * torch.atan2(below.real, above.real), (above.conjugate() * below).imag.asinh())


def acosh(z: Pair) -> Pair:
    below, above = sqrt(z.shifted(-1)), sqrt(z.shifted(1))
    return Pair((below.conjugate() * above).real.asinh(), 2 * torch.atan2(below.imag, above.real))


def atanh(z: Pair) -> Pair:
    return (log1p(z) - log1p(-z)).scaled(0.5)
