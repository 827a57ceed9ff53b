"""Fourier transforms."""

from collections.abc import Iterator
from itertools import product

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call
from tests.conformance.generator.inputs import Input
from tests.conformance.generator.inputs import tensor as t

c2c = aten("_fft_c2c", rounds=True)
first_c2c = aten("_fft_c2c", entry="_fft_c2c", rounds=True)
r2c = aten("_fft_r2c", rounds=True)
c2r = aten("_fft_c2r", rounds=True)

# Each radix alone and mixed, the largest radix, and lengths that need the convolution.
LENGTHS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 25, 30, 31, 37, 49, 64, 74, 77, 127, 400)


def z(*sizes: int, dtype: torch.dtype = torch.complex64) -> Input:
    return t(*sizes, dtype=dtype)


def _lengths() -> Iterator[Call]:
    for length in LENGTHS:
        yield c2c(z(length, dtype=torch.complex128), [0], 0, length % 3 != 0)
        yield r2c(t(2, length), [1], 0, True)
        yield c2r(z(length // 2 + 1), [0], 2, length)
    yield c2c(z(1031), [0], 1, True)
    yield r2c(t(37, dtype=torch.float64), [0], 1, False)
    yield c2r(z(19, dtype=torch.complex128), [0], 1, 37)


def _dimensions() -> Iterator[Call]:
    for dims, normalization in product(([0], [1], [0, 2], [2, 1], [0, 1, 2]), range(3)):
        flag = normalization != 1
        yield c2c(z(3, 4, 5), dims, normalization, flag)
        yield r2c(t(3, 4, 5), dims, normalization, flag)
        yield c2r(z(3, 3, 3), dims, normalization, 4 + flag)
    yield first_c2c(z(2, 6), [1], 2, False)
    yield c2c(z(2, 3), [], 0, True)
    yield c2c(z(4, 12)[1:, ::2].mT, [0], 0, True)
    yield r2c(t(6).expand(2, 6), [0, 1], 0, True)
    yield r2c(t(20).strided([4, 8], [4, 1]), [1], 0, True)  # Frames that overlap.
    yield c2r(z(4, 3).mT, [1], 0, 6)
    yield r2c(t(3, 1).patched({1: torch.nan}), [1], 0, True)


def _refusals() -> Iterator[Call]:
    yield r2c(t(4, dtype=torch.float16), [0], 0, True).invalid(
        "fft_r2c: dtype float16; it must be float32 or float64"
    )
    yield c2c(t(4), [0], 0, True).invalid(
        "fft_c2c: dtype float32; it must be complex64 or complex128"
    )
    # ATen leaves these checks to torch.fft, and may crash without them.
    for call, message in [
        (c2c(z(4), [0], 3, True), "fft_c2c: normalization 3; it must be 0, 1 or 2"),
        (c2c(z(4), [1], 0, True), "fft_c2c: dimension 1; it must be from -1 to 0"),
        (c2c(z(), [0], 0, True), "fft_c2c: 1 dimensions; the input has 0"),
        (c2c(z(2, 2), [1, -1], 0, True), "fft_c2c: dimension 1 comes twice; each may come once"),
        (r2c(t(4), [], 0, True), "fft_r2c: no dimensions; it needs one or more"),
        (c2r(z(4), [], 0, 1), "fft_c2r: no dimensions; it needs one or more"),
        (
            r2c(t(2, 0), [1], 0, True),
            "fft_r2c: dimension 1 is empty; a transform needs a point or more",
        ),
    ]:
        yield call.against_contract(message)
    for length in (0, 6):
        yield c2r(z(3), [0], 0, length).against_contract(
            f"fft_c2r: a length of {length} from 3 terms; "
            "it must be positive, and below twice their number"
        )


def cases() -> Iterator[Call]:
    for rows in (_lengths, _dimensions, _refusals):
        yield from rows()
