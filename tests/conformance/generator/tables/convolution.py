"""ATen's convolution. Its float32 kernels are the layer's, whose table has the tile edges."""

from collections.abc import Iterator, Sequence
from itertools import product

import torch

from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.inputs import Input, channels_last
from tests.conformance.generator.inputs import tensor as t


def _oracle(x, weight, bias, stride, padding, dilation, transposed, extra, groups):
    if not x.is_complex():
        return torch.convolution(
            x, weight, bias, stride, padding, dilation, transposed, extra, groups
        )
    # Only the operators above ATen's convolution take complex numbers.
    if transposed:
        return torch.conv_transpose2d(x, weight, bias, stride, padding, extra, groups, dilation)
    return torch.conv2d(x, weight, bias, stride, padding, dilation, groups)


_convolution = Function("aoti_torch_cpu_convolution", _oracle, rounds=True)


def conv(
    x: Input,
    weight: Input,
    bias: Input | None = None,
    *,
    stride: Sequence[int] = (1,),
    padding: Sequence[int] = (0,),
    dilation: Sequence[int] = (1,),
    transposed: bool = False,
    output_padding: Sequence[int] = (0,),
    groups: int = 1,
) -> Call:
    window = [*stride], [*padding], [*dilation]
    return _convolution(x, weight, bias, *window, transposed, [*output_padding], groups)


def _geometry() -> Iterator[Call]:
    for image, kernel in [((7,), (3,)), ((5, 6), (2, 3)), ((4, 3, 5), (3, 1, 2))]:
        x, axes = t(2, 4, *image), len(image)
        for options in [
            {},
            {"stride": (2, 1, 3)[:axes], "padding": (1, 0, 2)[:axes]},
            {"stride": (2,), "padding": (2,), "dilation": (2, 3, 1)[:axes]},
        ]:
            yield conv(x, t(3, 4, *kernel), t(3), **options)
            yield conv(x, t(2, 2, *kernel), groups=2, **options)
        yield conv(x[:1], t(4, 1, *kernel), t(4), groups=4, padding=[1])
        yield conv(x[:1], t(8, 1, *kernel), t(8), groups=4)
        yield conv(t(0, 4, *image), t(3, 4, *kernel), t(3))


def _transposed() -> Iterator[Call]:
    for image, kernel in [((5,), (3,)), ((3, 4), (2, 3)), ((2, 2, 3), (3, 1, 2))]:
        x, axes = t(1, 4, *image), len(image)
        for options in [
            {},
            {"stride": (3, 1, 2)[:axes], "output_padding": (2, 0, 1)[:axes]},
            {"stride": (2,), "padding": (1,), "output_padding": (1,)},
            {"dilation": (2,), "output_padding": (1,)},
        ]:
            yield conv(x, t(4, 2, *kernel), t(2), transposed=True, **options)
        yield conv(x, t(4, 3, *kernel), t(6), transposed=True, groups=2)
        yield conv(x, t(4, 1, *kernel), transposed=True, groups=4, stride=[2])


def _dtypes() -> Iterator[Call]:
    for d in (torch.bfloat16, torch.float16, torch.float64, torch.int64, torch.complex64):
        x, bias = t(2, 4, 3, 4, dtype=d), t(2, dtype=d)
        yield conv(x, t(2, 2, 2, 3, dtype=d), bias, groups=2, padding=[0, 1])
        yield conv(x[:1], t(4, 1, 2, 2, dtype=d), bias, groups=2, transposed=True, stride=[1, 2])
    for d in (torch.uint8, torch.int8, torch.int16, torch.int32):
        yield conv(t(1, 3, 6, dtype=d), t(2, 3, 3, dtype=d), t(2, dtype=d))


def _memory_formats() -> Iterator[Call]:
    """Generated code reads the result with the strides that PyTorch would have given it."""
    for axes, last_input, last_weight in product((1, 2, 3), (False, True), (False, True)):
        x = (channels_last if last_input else t)(1, 4, *(3, 2, 2)[:axes])
        make_weight = channels_last if last_weight else t
        kernel = (2, 1, 2)[:axes]
        yield conv(x, make_weight(2, 4, *kernel))
        yield conv(x, make_weight(2, 4, *kernel), dilation=[2, 1, 1][:axes])
        yield conv(x, make_weight(4, 2, *kernel), groups=2)
        yield conv(x, make_weight(4, 1, *kernel), groups=4)
        yield conv(x, make_weight(4, 2, *kernel), transposed=True)
        yield conv(x, make_weight(4, 2, *kernel), transposed=True, groups=2)
    # Where sizes of 1 or gaps leave the format in doubt.
    for x in [
        channels_last(2, 3, 1, 1),
        channels_last(2, 1, 2, 3),
        channels_last(2, 3, 2, 1),
        channels_last(2, 1, 1, 1),
        channels_last(2, 5, 2, 3)[:, 1:4],
        channels_last(1, 3, 4, 4)[:, :, ::2, 1:],
        t(2, 3, 2, 3).mT,
        t(2, 1, 2, 2).expand(2, 3, 2, 2),
        t(2, 3, 1, 1).expand(2, 3, 2, 2),
        t(3, 2, 2, 2).permute(1, 0, 2, 3),
    ]:
        for make_weight, size in product((t, channels_last), (1, 2)):
            yield conv(x, make_weight(2, x.shape[1], size, size), t(4)[::2], padding=[size - 1])
    for x in (channels_last(2, 1, 3), channels_last(2, 3, 1), t(2, 1, 3), t(2, 3, 1)):
        for make_weight in (t, channels_last):
            yield conv(x, make_weight(2, x.shape[1], 1), padding=[1])
    yield conv(channels_last(1, 3, 2, 2, dtype=torch.float16), t(2, 3, 1, 1, dtype=torch.float16))


def _not_finite() -> Iterator[Call]:
    for d in (torch.float32, torch.float64):
        x = t(1, 2, 6, 7, dtype=d).spoilt()
        yield conv(x, t(2, 2, 2, 2, dtype=d), padding=[1])
        yield conv(x, t(2, 1, 2, 2, dtype=d), transposed=True)
    yield conv(t(1, 2, 5), t(6, 2, 2).spoilt(), t(6))


def _refusals() -> Iterator[Call]:
    x, weight, flags = t(1, 4, 5, 5), t(2, 4, 3, 3), t(1, 1, 2, dtype=torch.bool)
    limit = 2**30
    for call, message in [
        (conv(t(4, 5), t(2, 4)), "a weight of rank 2; it must be from 3 to 5"),
        (conv(t(4, 5, 5), weight), "the input has rank 3; it must be 4"),
        (conv(t(1, 3, 5, 5), weight), "3 input channels; the weight takes 4"),
        (conv(x, weight, t(3)), "a bias of 3; there are 2 outputs"),
        (conv(x, weight, t(2, 1)), "the bias has rank 2; it must be 1"),
        (conv(flags, flags), "dtype bool; it must be a number"),
        (
            conv(x, t(2, 4, 3, 3, dtype=torch.float64)),
            "the weight has dtype float64; it must be float32",
        ),
        (conv(x, weight, stride=[1, 1, 1]), "3 values of stride; there must be 1 or 2"),
        (conv(x, weight, stride=[0]), f"stride 0; it must be from 1 to {limit}"),
        (conv(x, weight, padding=[0, -1]), f"padding -1; it must be from 0 to {limit}"),
        (conv(x, weight, dilation=[0]), f"dilation 0; it must be from 1 to {limit}"),
        (conv(x, t(2, 4, 0, 3)), f"kernel size 0; it must be from 1 to {limit}"),
        (
            conv(t(1, 4, 0, 5), weight, padding=[2]),
            f"size 0 along axis 0; it must be from 1 to {limit}",
        ),
        (conv(x, weight, dilation=[1, 3]), "size 5 along axis 1 is too small for a kernel of 3"),
        (conv(x, weight, groups=0), "2 output channels in 0 groups; each needs an equal share"),
        (
            conv(x, t(3, 2, 3, 3), groups=2),
            "3 output channels in 2 groups; each needs an equal share",
        ),
        (
            conv(x, t(4, 1, 3, 3), transposed=True, groups=3),
            "4 input channels in 3 groups; each needs an equal share",
        ),
        (
            conv(x, t(0, 4, 3, 3), transposed=True, groups=2**62),
            f"0 input channels in {2**62} groups; each needs an equal share",
        ),
        (
            conv(x, t(4, 1, 3, 3), transposed=True, stride=[2], output_padding=[2]),
            "output padding 2; it must be below the stride or the dilation",
        ),
    ]:
        yield call.invalid(f"convolution: {message}")
    yield conv(t(1, 0, 5), t(2, 0, 3)).unsupported(
        "convolution: no input channels; Wick needs at least one"
    )


def cases() -> Iterator[Call]:
    for rows in (_geometry, _transposed, _dtypes, _memory_formats, _not_finite, _refusals):
        yield from rows()
