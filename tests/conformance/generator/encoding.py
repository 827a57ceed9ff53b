"""A tree of values as bytes; value.cc reads them.

After the header comes one value: a tag, then what the tag's comment says. Numbers are LEB128.
"""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any

# Raise it with any change to this encoding, to the records or to the inputs' formula.
HEADER = b"wick conformance 1\n"

NONE = 0
INTEGER = 1  # Its low 64 bits.
REAL = 2  # A little-endian double.
BYTES = 3  # A length, then the bytes. Strings are stored so too.
LIST = 4  # A length, then the values.
REPEAT = 5  # The index of earlier bytes or an earlier list, counted as each one ends.


def _number(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _number(value >> 7)


def encode(tree: Any) -> bytes:
    seen: dict[str, int] = {}

    def write(value: Any) -> bytes:
        if value is None:
            return bytes([NONE])
        if isinstance(value, int):
            return bytes([INTEGER]) + _number(value % 2**64)
        if isinstance(value, float):
            return bytes([REAL]) + struct.pack("<d", value)
        value = value.encode() if isinstance(value, str) else value
        # Unlike the value, its repr tells 1 from 1.0.
        key = repr(value)
        if key in seen:
            return bytes([REPEAT]) + _number(seen[key])
        tag, body = (
            (BYTES, value) if isinstance(value, bytes) else (LIST, b"".join(map(write, value)))
        )
        seen[key] = len(seen)
        return bytes([tag]) + _number(len(value)) + body

    return HEADER + write(tree)


def _read_number(stream: Iterator[int]) -> int:
    byte = next(stream)
    return byte if byte < 128 else byte & 127 | _read_number(stream) << 7


def decode(data: bytes) -> Any:
    if not data.startswith(HEADER):
        raise ValueError(f"the cases do not begin with {HEADER!r}")
    stream = iter(data[len(HEADER) :])
    seen: list[Any] = []

    def read() -> Any:
        tag = next(stream)
        if tag == NONE:
            return None
        if tag == REAL:
            return struct.unpack("<d", bytes(islice(stream, 8)))[0]
        number = _read_number(stream)
        if tag == INTEGER:
            return number
        if tag == REPEAT:
            return seen[number]
        value = bytes(islice(stream, number)) if tag == BYTES else [read() for _ in range(number)]
        seen.append(value)
        return value

    return read()
