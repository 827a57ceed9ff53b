"""The dtypes that Wick has, and PyTorch's codes for them."""

import ctypes
from pathlib import Path

import torch

INTEGERS = (
    *(torch.uint8, torch.uint16, torch.uint32, torch.uint64),
    *(torch.int8, torch.int16, torch.int32, torch.int64),
)
FLOAT8S = (torch.float8_e5m2, torch.float8_e4m3fn, torch.float8_e5m2fnuz, torch.float8_e4m3fnuz)
FLOATS = (*FLOAT8S, torch.bfloat16, torch.float16, torch.float32, torch.float64)
COMPLEXES = (torch.complex32, torch.complex64, torch.complex128)
DTYPES = (torch.bool, *INTEGERS, *FLOATS, *COMPLEXES)

_LIBTORCH = ctypes.CDLL(str(next(Path(torch.__file__).parent.glob("lib/libtorch_cpu.*"))))


def name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def shim_code(name: str) -> int:
    """Asks PyTorch's own shim, since Python does not show these numbers."""
    return getattr(_LIBTORCH, f"aoti_torch_{name}")()


def code_of(dtype: torch.dtype) -> int:
    return shim_code(f"dtype_{name_of(dtype)}")
