"""ATen's views, joins and padding."""

from collections.abc import Iterator
from itertools import product

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.dtypes import COMPLEXES, DTYPES
from tests.conformance.generator.inputs import tensor as t
from tests.conformance.generator.tables.views import layouts

narrow = aten("narrow")
aten_narrow = aten("narrow", entry="aten_narrow")
slice_ = aten("slice.Tensor")
squeeze = aten("squeeze.dim")
permute = aten("permute")
reshape = aten("reshape")
as_real = aten("view_as_real")
first_as_real = aten("view_as_real", entry="view_as_real")
as_complex = aten("view_as_complex")
first_view_dtype = Function("aoti_torch_view_dtype", torch.Tensor.view)
cat = aten("cat")
pad = aten("pad")
aten_pad = aten("pad", entry="aten_pad")
copy = Function("aoti_torch_cpu_copy_", lambda self, source, _: self.copy_(source))
resize = aten("resize_")
resize_as = aten("resize_as_")
set_ = aten("set_.source_Tensor")

LARGEST = 2**63 - 1


def _parts() -> Iterator[Call]:
    x = t(4, 6)[1:].mT
    for arguments in [(0, 1, 3), (-1, -2, 2), (1, 3, 0), (0, -6, 6)]:
        yield narrow(x, *arguments)
    yield aten_narrow(x, 1, 1, 1)
    for start, length in [(4, 3), (-7, 1), (0, -1), (LARGEST, LARGEST)]:
        yield narrow(x, 0, start, length).invalid(
            f"narrow: start {start} and length {length}; they must lie within 6"
        )
    yield narrow(t(), 0, 0, 1).invalid("narrow: a 0-d tensor; it needs a dimension")
    for start, end, step in product((None, 2, -2, -9, 9), (None, 5, -3, LARGEST), (1, 3)):
        yield slice_(x, 0, start, end, step)
    yield slice_(x, -1, 1, None, 2**40)
    yield slice_(x, 0, 0, 1, 0).invalid("slice: step 0; it must be positive")
    yield slice_(t()).invalid("slice: a 0-d tensor; it needs a dimension")
    for dim in (0, 1, -1):
        yield squeeze(t(2, 1, 3)[:, :, 1:2], dim)
    yield squeeze(t(), -1)
    yield squeeze(t(1), 1).invalid("squeeze: dimension 1; it must be from -1 to 0")


def _shapes() -> Iterator[Call]:
    yield permute(t(2, 3, 4)[1:], [-1, 0, 1])
    yield permute(t(), [])
    yield permute(t(2, 3), [0]).invalid("permute: 1 dimensions; the input has 2")
    yield permute(t(2, 3), [0, -2]).invalid("permute: dimension 0 comes twice; each may come once")
    for x in layouts():
        count = x.shape.numel()
        shapes = [[count], [1, *x.shape], [*x.shape[:-1], 1, count and -1]]
        for shape in shapes + [[size, -1] for size in (2, 3, 4, 6) if count % size == 0]:
            yield reshape(x, shape)
    yield reshape(t(4, 12)[:, :6].mT, [2, 3, 2, 2])
    yield reshape(t(1, 1), [])
    for x, shape in [(t(6), [4]), (t(6), [4, -1]), (t(6), [-1, -1]), (t(0), [0, -1])]:
        yield reshape(x, shape).invalid(
            f"reshape: sizes {shape}; they must hold {x.shape.numel()} elements"
        )
    yield reshape(t(1), [1] * 17).unsupported("reshape: rank 17; Wick stops at 16")


def _pairs() -> Iterator[Call]:
    for dtype in COMPLEXES:
        yield as_real(t(3, 4, dtype=dtype)[1:, ::2].mT)
        yield as_complex(t(3, 4, 2, dtype=dtype.to_real())[1:].permute(1, 0, 2))
    yield first_as_real(t(dtype=torch.complex64))
    yield first_view_dtype(t(2, 4), torch.complex64)
    yield as_real(t(0, dtype=torch.complex64))
    yield as_complex(t(2))
    yield as_complex(t(0, 2))
    yield as_real(t(2)).invalid("view_as_real: dtype float32; it must be complex")
    yield as_real(t(*[1] * 16, dtype=torch.complex64)).unsupported(
        "view_as_real: rank 17; Wick stops at 16"
    )
    yield as_complex(t(2, dtype=torch.int32)).invalid(
        "view_as_complex: dtype int32; it must be float16, float32 or float64"
    )
    yield as_complex(t(2, 3)).invalid("view_as_complex: sizes [2, 3]; the last must be 2")
    for x in (t(2, 2).mT, t(2, 3)[:, :2], t(3)[1:]):
        yield as_complex(x).invalid(
            f"view: float32 {[*x.shape]} as complex64; "
            "its rows must be dense and hold whole elements"
        )


def _joins() -> Iterator[Call]:
    for dtype in DTYPES:
        yield cat([t(2, 1, dtype=dtype), t(3, 2, dtype=dtype).mT], -1)
    yield cat([t(0, dtype=torch.float64), t(2, 2, dtype=torch.int8), t(0, 2), t(2).expand(3, 2)])
    yield cat([t(2, dtype=torch.uint8), t(1, dtype=torch.int8)])
    yield cat([t(0), t(0)], 0)
    yield cat([t(2, 0), t(3, 0)])
    yield cat([]).invalid("cat: no tensors; it needs one or more")
    yield cat([t(2), t()]).invalid("cat: tensor 1 is 0-d; each needs a dimension")
    yield cat([t(2)], 1).invalid("cat: dimension 1; it must be from -1 to 0")
    yield cat([t(2, 3), t(2, 4)]).invalid(
        "cat: tensor 1 has sizes [2, 4]; outside dimension 0 they must match [2, 3]"
    )
    yield copy(t(2, 3, dtype=torch.complex64).mT, t(2, dtype=torch.complex128), 0)


def _padding() -> Iterator[Call]:
    for dtype in (torch.bool, torch.uint16, torch.bfloat16, torch.complex128):
        yield pad(t(2, 3, dtype=dtype), [1, 2], value=3.0)
    for amounts in ([], [0, 0], [-1, 2, 1, -1], [-3, 1], [1, 0, 0, 1, 2, 0]):
        yield pad(t(2, 3, 2).mT, amounts)
    yield aten_pad(t(0, 2), [1, 1, 1, 0], value=-torch.inf)
    for mode in ("reflect", "replicate", "circular"):
        for amounts in ([2, 3], [-1, 2], [2, -1], [0, 0], [1, 2, 2, 0], [2, -1, -1, 1]):
            yield pad(t(2, 5, 3).mT, amounts, mode)
        yield pad(t(1, 2, 2, 3, dtype=torch.int16), [1, 2, 1, 0, 1, 1], mode)
        yield pad(t(0, 2, 3, dtype=torch.complex64), [1, 1], mode)
    yield pad(t(1, 3), [5, -4], "replicate")
    yield pad(t(1, 3), [3, 3], "circular")
    for amounts, mode, rule in [
        ([-2, -2], "constant", "it cannot crop more than there is"),
        ([3, 0], "reflect", "a reflection must be shorter than the size"),
        ([-1, -2], "replicate", "neither size may be zero"),
        ([0, 4], "circular", "it cannot wrap round more than once"),
    ]:
        yield pad(t(1, 3), amounts, mode).invalid(
            f"pad: {amounts[0]} and {amounts[1]} round a size of 3; {rule}"
        )
    yield pad(t(3), [LARGEST, 1]).invalid("pad: the size of dimension 0 overflows")
    yield pad(t(3), [1]).invalid("pad: 1 amounts; there must be two each for up to 1 dimensions")
    yield pad(t(3), [1, 1], "edge").invalid(
        "pad: mode 'edge'; it must be constant, reflect, replicate or circular"
    )
    yield pad(t(1, 3), [1, 1], "reflect", 2.0).invalid("pad: a value of 2; mode reflect takes none")
    yield pad(t(3), [1, 1], "reflect").invalid(
        "pad: 1 of 1 dimensions; mode reflect pads one to three, after one or two others"
    )


def _rebinding() -> Iterator[Call]:
    """These change no element. tests/shim/resize_test.cc checks what they do change."""
    yield resize(t(6), [2, 2])
    yield resize_as(t(6), t(2, 3))
    yield set_(t(2), t(3))
    yield resize(t(6), [2, 3], memory_format=torch.channels_last).invalid(
        "resize_: memory format 2; it must be one that rank 2 has"
    )
    yield resize(t(6), [-1]).invalid(
        "tensor: size -1 and stride 1 in dimension 0; neither may be negative"
    )
    yield set_(t(2), t(2, dtype=torch.int32)).against_contract(
        "set_: the source has dtype int32; it must be float32"
    )


def cases() -> Iterator[Call]:
    for rows in (_parts, _shapes, _pairs, _joins, _padding, _rebinding):
        yield from rows()
