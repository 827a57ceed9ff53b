"""The functions that give one number: PyTorch's codes, and a tensor's properties."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.dtypes import DTYPES, code_of, name_of, shim_code
from tests.conformance.generator.inputs import tensor as t

CODES = (
    *("device_type_cpu", "device_type_cuda", "layout_strided"),
    *("memory_format_contiguous_format", "memory_format_preserve_format"),
    *("memory_format_channels_last", "memory_format_channels_last_3d"),
    *(f"device_type_{name}" for name in ("meta", "xpu", "mps", "privateuse1")),
    *(f"layout_sparse_{name}" for name in ("coo", "csr", "csc", "bsr", "bsc")),
    *("layout__mkldnn", "layout_jagged", "dtype_float8_e8m0fnu", "dtype_float4_e2m1fn_x2"),
    *(f"dtype_{name_of(dtype)}" for dtype in DTYPES),
)


def _getter(name: str, dtype: torch.dtype, get: Callable[..., Any]) -> Function:
    return Function(f"aoti_torch_{name}", lambda *given: torch.tensor(get(*given), dtype=dtype))


PROPERTIES = (
    _getter("get_dim", torch.int64, torch.Tensor.dim),
    _getter("get_numel", torch.int64, torch.Tensor.numel),
    _getter("get_storage_offset", torch.int64, torch.Tensor.storage_offset),
    _getter("get_storage_size", torch.int64, lambda x: x.untyped_storage().nbytes()),
    _getter("get_storage_numel", torch.int64, lambda x: x.untyped_storage().nbytes() // x.itemsize),
    _getter("get_dtype", torch.int32, lambda x: code_of(x.dtype)),
    _getter("get_device_type", torch.int32, lambda x: shim_code(f"device_type_{x.device.type}")),
    _getter("get_device_index", torch.int32, torch.Tensor.get_device),
    _getter("get_layout", torch.int32, lambda _: shim_code("layout_strided")),
    _getter("is_contiguous", torch.bool, torch.Tensor.is_contiguous),
    _getter("is_defined", torch.bool, lambda _: True),
)


def cases() -> Iterator[Call]:
    for name in CODES:
        yield _getter(name, torch.int32, partial(shim_code, name))()
    for x in (t(), t(0, 3).mT, t(1, 3).mT, t(3, 4, dtype=torch.int16)[1:, ::2]):
        yield from (function(x) for function in PROPERTIES)
    for name, get in [("get_size", torch.Tensor.size), ("get_stride", torch.Tensor.stride)]:
        function = _getter(name, torch.int64, get)
        yield from (function(t(2, 3, 4).mT, d) for d in (-3, -1, 0, 2))
        for d in (-3, 2):
            yield function(t(2, 3), d).invalid(f"{name}: dimension {d}; the rank is 2")
