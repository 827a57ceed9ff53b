"""The dtypes that Wick has, by PyTorch's names."""

from __future__ import annotations

from typing import NamedTuple


class DType(NamedTuple):
    code: int
    """Its wick_dtype_t."""
    stored_as: str
    """Its name in safetensors."""
    parts: int = 1
    """2 for a complex type that safetensors lacks, and that is stored as pairs."""


ALL = {
    "uint8": DType(0, "U8"),
    "int8": DType(1, "I8"),
    "int16": DType(2, "I16"),
    "int32": DType(3, "I32"),
    "int64": DType(4, "I64"),
    "float16": DType(5, "F16"),
    "float32": DType(6, "F32"),
    "float64": DType(7, "F64"),
    "complex32": DType(8, "F16", 2),
    "complex64": DType(9, "C64"),
    "complex128": DType(10, "F64", 2),
    "bool": DType(11, "BOOL"),
    "bfloat16": DType(15, "BF16"),
    "float8_e5m2": DType(23, "F8_E5M2"),
    "float8_e4m3fn": DType(24, "F8_E4M3"),
    "float8_e5m2fnuz": DType(25, "F8_E5M2FNUZ"),
    "float8_e4m3fnuz": DType(26, "F8_E4M3FNUZ"),
    "uint16": DType(27, "U16"),
    "uint32": DType(28, "U32"),
    "uint64": DType(29, "U64"),
}


def name(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")
