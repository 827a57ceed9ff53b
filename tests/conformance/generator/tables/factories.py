"""Operators that make or fill a tensor."""

from collections.abc import Iterator
from math import inf, nan

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.dtypes import DTYPES, name_of
from tests.conformance.generator.inputs import tensor as t

full = aten("full", entry="aten_full")
new_empty = aten("new_empty", entry="aten_new_empty")
new_zeros = aten("new_zeros", entry="aten_new_zeros")
hann_window = aten("hann_window", rounds=True)
fill = aten("fill_.Scalar")
aten_fill = aten("fill_.Scalar", entry="aten_fill__Scalar")
# ATen's own result has no storage to read.
zero_tensor = Function(
    "aoti_torch_cpu__efficientzerotensor", lambda size, dtype, *_: torch.zeros(size, dtype=dtype)
)
placed = Function(
    "aoti_torch_cpu__efficientzerotensor",
    lambda size, _, layout, device, *rest: torch.zeros(
        size, layout=torch.sparse_coo if layout else None, device="meta" if device else None
    ),
)


def _new() -> Iterator[Call]:
    for dtype in DTYPES:
        yield full([2, 3], 2.75, dtype=dtype)
        yield new_zeros(t(1, dtype=dtype), [3])
    yield full([], -0.0, layout=torch.strided, device="cpu", pin_memory=False)
    yield full([0, 2], 1.0)
    yield full([2], 2**63 - 1, dtype=torch.int64)
    yield full([2], -(2**63), dtype=torch.int64)
    yield full([-1], 1.0).invalid(
        "tensor: size -1 and stride 1 in dimension 0; neither may be negative"
    )
    yield new_zeros(t(1), [2, 1], dtype=torch.int16)
    # Only a result with no elements has known ones.
    yield new_empty(t(1, dtype=torch.int8), [0, 3])
    yield new_empty(t(1), [2, 0], dtype=torch.complex64)
    yield zero_tensor([2, 3], None, None, None, 0, None)
    yield zero_tensor([], torch.int64, 0, 0, 0, 0)
    yield placed([2], None, 1, None, 0, None).unsupported(
        "efficientzerotensor: layout 1; Wick has only strided tensors"
    )
    yield placed([2], None, None, 9, 0, None).unsupported(
        "efficientzerotensor: device type 9; this build has only the CPU"
    )


def _windows() -> Iterator[Call]:
    for length in (0, 1, 2, 7, 400):
        yield hann_window(length)
    for dtype in (torch.float16, torch.bfloat16, torch.float64):
        yield hann_window(6, dtype=dtype)
    yield hann_window(4, dtype=torch.int64).invalid("hann_window: dtype int64; it must be floating")
    yield hann_window(-1).invalid(
        "tensor: size -1 and stride 1 in dimension 0; neither may be negative"
    )


def _fills() -> Iterator[Call]:
    for dtype in DTYPES:
        yield fill(t(3, 4, dtype=dtype)[1:, ::2], 3)
    for value in (inf, -inf, nan):
        yield fill(t(2, dtype=torch.float16), value)
    yield fill(t(2, dtype=torch.uint8), -1)
    yield fill(t(2, dtype=torch.bool), 0.25)
    yield fill(t(4)[:2].expand(3, 2), 1.5)
    yield fill(t(0), 1)
    yield aten_fill(t(), -7)
    for dtype, value in [
        (torch.uint8, 256),
        (torch.int8, -129),
        (torch.int32, nan),
        (torch.int64, 1e19),
        (torch.float16, 1e5),
        (torch.float32, 1e39),
    ]:
        yield fill(t(2, dtype=dtype), value).invalid(
            f"fill_: the value {value:g}; it must fit in {name_of(dtype)}"
        )


def cases() -> Iterator[Call]:
    for rows in (_new, _windows, _fills):
        yield from rows()
