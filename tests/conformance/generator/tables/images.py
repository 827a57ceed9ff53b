"""ATen's pooling, unpooling and resampling, with the strides that ATen gives."""

from collections.abc import Iterator
from math import inf, nan

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call
from tests.conformance.generator.inputs import Input, channels_last, exactly
from tests.conformance.generator.inputs import tensor as t

FLOATS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)


def _pair(name: str, *, rounds: bool = False) -> dict:
    return {n: aten(name.format(n), rounds=rounds, any_strides=False) for n in (2, 3)}


average = _pair("avg_pool{}d", rounds=True)
adaptive_average = _pair("_adaptive_avg_pool{}d", rounds=True)
maximum = _pair("max_pool{}d_with_indices")
adaptive_maximum = _pair("adaptive_max_pool{}d")
fractional = _pair("fractional_max_pool{}d")
unpool = _pair("max_unpool{}d")
sample = aten("grid_sampler_3d", rounds=True, any_strides=False)
convolution = aten("convolution", entry="convolution", rounds=True, any_strides=False)

SIZES = {2: (6, 7), 3: (4, 5, 6)}


def _images(axes: int) -> list[Input]:
    sizes = SIZES[axes]
    return [
        t(2, 2, *sizes),
        t(2, *sizes),
        t(0, 2, *sizes),
        channels_last(2, 2, *sizes),
        channels_last(1, 4, *sizes)[:, ::2],
        t(1, 2, *sizes[:-2], sizes[-1], sizes[-2]).mT,
        t(1, 2, *sizes).spoilt(),
        t(1, 2, *sizes, among=[nan, 1.0, 1.0, -inf, -inf, 0.0]),
        t(1, 2, *sizes, dtype=torch.float64),
    ]


def _sliding(axes: int) -> Iterator[Call]:
    def each(*values: int) -> list[int]:
        return list(values[-axes:])

    sizes = SIZES[axes]
    for x in _images(axes):
        yield average[axes](x, each(2, 3, 2), [2], [1])
        yield maximum[axes](x, each(2, 3, 2), [2], [1])
    x = t(1, 1, *sizes)
    for ceil in (False, True):
        yield maximum[axes](x, [2], [], [0], [1], ceil)
        yield maximum[axes](x, each(2, 3, 2), each(1, 2, 3), each(1, 1, 0), each(3, 2, 2), ceil)
        for padding_counts, divisor in [(True, None), (False, None), (True, -3)]:
            yield average[axes](x, [3], each(3, 2, 3), [1], ceil, padding_counts, divisor)
    # The one window has both its taps in the padding.
    for d in (torch.float32, torch.int8):
        yield maximum[axes](t(1, 1, *[1] * axes, dtype=d), [2], [1], [1], [2])
    for d in (torch.float16, torch.bfloat16, torch.uint8, torch.int8, torch.int32):
        yield maximum[axes](t(1, *sizes, dtype=d), [3])
    yield maximum[axes](t(1, *sizes, dtype=torch.int64, among=[2**60, 2**60 + 1, -5]), [2])
    for d in (torch.int64, *([torch.float16, torch.bfloat16] if axes == 2 else [])):
        yield average[axes](t(1, *sizes, dtype=d), [2])

    yield average[axes](x, [2], divisor_override=0).invalid(
        f"avg_pool{axes}d: a divisor of 0; it must be another number"
    )
    yield average[axes](x, [2], [1], [2]).invalid(
        f"avg_pool{axes}d: padding 2; it must be at most half the kernel's 2"
    )
    yield maximum[axes](x, [9]).invalid(
        f"max_pool{axes}d: size {sizes[0]} along axis 0 is too small for a kernel of 9"
    )
    yield maximum[axes](x, []).invalid(
        f"max_pool{axes}d: no kernel size; there must be 1 or {axes}"
    )
    yield maximum[axes](t(3), [1]).invalid(
        f"max_pool{axes}d: an input of [3]; its rank must be {axes + 1} or {axes + 2}"
    )


def _adaptive(axes: int) -> Iterator[Call]:
    halves = [t(1, 2, *SIZES[axes], dtype=d) for d in (torch.float16, torch.bfloat16)]
    for name, pool in [("avg", adaptive_average[axes]), ("max", adaptive_maximum[axes])]:
        for x in _images(axes) + halves:
            yield pool(x, [3, 2, 4][-axes:])
        for sizes in ([1, 1, 1], [5, 1, 9], [2, 0, 2]):
            yield pool(t(1, 1, *SIZES[axes]), sizes[-axes:])
        yield pool(t(1, 1, *SIZES[axes][1:], 0), [1] * axes).invalid(
            f"adaptive_{name}_pool{axes}d: an axis of size 0; it must be at least 1"
        )


def _fractional(axes: int) -> Iterator[Call]:
    kernel, sizes = [1, 2, 2][-axes:], [3, 3, 4][-axes:]
    halves = [t(1, 2, *SIZES[axes], dtype=d) for d in (torch.float16, torch.bfloat16)]
    for x in _images(axes) + halves:
        samples = t(2, 2, axes, dtype=x.layout.dtype, among=[0.0, 0.1, 1 / 3, 0.5, 0.77, 0.95])
        yield fractional[axes](x, kernel, sizes, samples)
    x, samples = t(1, 2, *SIZES[axes]), t(1, 2, axes, among=[0.25])
    yield fractional[axes](x, kernel, [1] * axes, samples)
    yield fractional[axes](x, [4] * axes, [4] * axes, samples).invalid(
        f"fractional_max_pool{axes}d: size {SIZES[axes][0]} along axis 0 "
        "is too small for 4 windows of 4"
    )
    yield fractional[axes](x, kernel, sizes, samples[:, :1]).invalid(
        f"fractional_max_pool{axes}d: samples of [1, 1, {axes}]; they must be [1, 2, {axes}]"
    )


def _unpooling(axes: int) -> Iterator[Call]:
    sizes = [1, 2, 3][-axes:]
    rest = [[1, 3, 4], [1, 1, 1], [0, 0, 0]] if axes == 3 else [[3, 4]]
    indices = exactly([11, 0, 5, 3, 8, 2]).view(lambda x: x.view(sizes))
    for x in (
        *(t(2, *sizes, dtype=d) for d in FLOATS),
        t(2, 2, *sizes).spoilt(),
        channels_last(2, 2, *sizes),
        t(0, 2, *sizes),
    ):
        yield unpool[axes](x, indices.expand(*x.shape), *rest)
    x = t(1, *sizes)
    for index in (-1, 12):
        yield unpool[axes](x, indices.patched({2: index})[None], *rest).invalid(
            f"max_unpool{axes}d: index {index}; a plane of the output has 12 elements"
        )


def _grids() -> Iterator[Call]:
    x = t(2, 2, 3, 1, 4)
    # Ties between pixels, the edges, and places that are several reflections away.
    wide = t(2, 2, 2, 3, 3, among=[-3.3, -1.0, -0.5, -0.1, 0.0, 0.3, 0.5, 0.8, 1.0, 1.2, 6.1])
    odd = t(1, 1, 3, 4, 3, among=[nan, inf, -inf, 0.2, 0.2, -0.4, -0.4, 0.1])
    for mode in (0, 1):
        for padding in (0, 1, 2):
            for corners in (False, True):
                yield sample(x, wide, mode, padding, corners)
            yield sample(t(1, 1, 3, 3, 3), odd, mode, padding, False)
    for d in FLOATS:
        yield sample(
            channels_last(1, 2, 3, 3, 3, dtype=d), t(1, 2, 2, 3, 3, dtype=d).mT, 0, 0, True
        )
    yield sample(t(1, 1, 3, 3, 3).spoilt(), t(1, 2, 2, 3, 3), 0, 1, False)
    yield sample(x, wide[:, :0], 0, 0, False)
    yield sample(x, wide, 2, 0, False).invalid(
        "grid_sampler_3d: interpolation mode 2; it must be bilinear (0) or nearest (1)"
    )
    yield sample(x, wide[:1], 0, 0, False).invalid(
        "grid_sampler_3d: a grid of [1, 2, 2, 3, 3]; it must have a batch of 2 and 3 coordinates"
    )


def _antialiasing() -> Iterator[Call]:
    for kind in ("bilinear", "bicubic", "lanczos"):
        name = f"_upsample_{kind}2d_aa"
        resize = aten(name, rounds=True, any_strides=False)
        for d in (torch.float32, torch.float64, torch.uint8):
            x = t(1, 2, 9, 11, dtype=d)
            for sizes in ([4, 3], [13, 5], [9, 4], [1, 1], [9, 11]):
                yield resize(x, sizes, False)
            yield resize(x, [4, 13], True)
            yield resize(x, [1, 3], True)
            yield resize(x, [4, 7], False, 0.5, 0.7)
            yield resize(x, [9, 7], False, 1.1, 0.7)
            yield resize(channels_last(2, 3, 6, 5, dtype=d), [3, 4], False)
        yield resize(t(1, 1, 40, 30).patched({0: nan, 1199: inf}), [10, 9], False)
        yield resize(t(1, 1, 5, 6).mT, [2, 2], False)
        yield resize(t(0, 1, 5, 6), [2, 2], False)
        yield resize(t(1, 1, 5, 6), [0, 2], False).invalid(
            f"{name}: an output of [1, 1, 0, 2]; its height and width must be positive"
        )


def _first_convolution() -> Iterator[Call]:
    window = [2, 1], [1, 0], [1, 2]
    for x in (t(2, 4, 5, 6), channels_last(2, 4, 5, 6), channels_last(1, 8, 5, 6)[:, ::2]):
        yield convolution(x, t(6, 2, 3, 2), t(6), *window, False, [0, 0], 2)
    yield convolution(t(1, 4, 3, 3), t(4, 3, 3, 2), None, *window, True, [1, 0], 2)


def cases() -> Iterator[Call]:
    for axes in (2, 3):
        for family in (_sliding, _adaptive, _fractional, _unpooling):
            yield from family(axes)
    yield from _grids()
    yield from _antialiasing()
    yield from _first_convolution()
