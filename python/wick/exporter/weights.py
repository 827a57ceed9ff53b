"""Writes weights.safetensors.

The safetensors library would sort the tensors by name. They are laid out by hand because the
runtime wants them in the order of use, and the fingerprint at a fixed place.
"""

from __future__ import annotations

import hashlib
import json
import struct
from dataclasses import dataclass
from pathlib import Path

import torch

from wick import dtypes
from wick.errors import Error
from wick.exporter.graph import Constant
from wick.exporter.signature import MAX_RANK

FORMAT = "1"
_ALIGNMENT = 64


@dataclass
class Stored:
    name: str
    tensor: torch.Tensor
    digest: str
    offset: int = 0
    """From the start of the file."""


@dataclass(frozen=True)
class Slot:
    """A wick_constant_t."""

    stored: int
    bias: int
    is_state: bool
    pack: str | None
    attributes: tuple[int, ...]


@dataclass(frozen=True)
class WeightsFile:
    stored: list[Stored]
    slots: list[Slot]
    slot_of: list[int]
    """For each constant that was given, its place in `slots`."""
    fingerprint: str
    start: bytes
    bytes: int


def write(constants: list[Constant], path: Path) -> WeightsFile:
    """Equal tensors are stored once, and equal layers are packed once."""
    by_digest: dict[str, Stored] = {}

    def store(name: str, tensor: torch.Tensor | None) -> str | None:
        if tensor is None:
            return None
        if dtypes.name(tensor.dtype) not in dtypes.ALL or tensor.dim() > MAX_RANK:
            raise Error(
                f"the weight {name!r} is {tensor.dtype} of rank {tensor.dim()}, which Wick lacks"
            )
        hasher = hashlib.sha256(f"{tensor.dtype} {list(tensor.shape)}".encode())
        hasher.update(_bytes(tensor))
        digest = hasher.hexdigest()
        return by_digest.setdefault(digest, Stored(name, tensor, digest)).digest

    def store_parts(constant: Constant) -> tuple[str | None, str | None]:
        form = constant.narrow or constant.packing
        first = store(constant.name, (constant.narrow or constant).tensor)
        return first, store(f"{constant.name}.{form.second_name}", form.second) if form else None

    parts = [store_parts(constant) for constant in constants]
    # The format allows no gaps, so only this order keeps every tensor aligned.
    stored = sorted(by_digest.values(), key=lambda item: -item.tensor.element_size())
    place: dict[str | None, int] = {item.digest: i for i, item in enumerate(stored)} | {None: -1}

    # Buffers that start out equal are one piece of state only if they have one name.
    keyed = [
        (_slot(constant, place[weight], place[bias]), constant.name if constant.is_state else "")
        for constant, (weight, bias) in zip(constants, parts, strict=True)
    ]
    ordered = sorted(dict.fromkeys(keyed), key=lambda key: max(key[0].stored, key[0].bias))
    numbers = {key: number for number, key in enumerate(ordered)}
    slots = [slot for slot, _ in ordered]

    # The slots count too: they tell apart models that use the same tensors in other ways.
    described = repr([(item.name, item.digest) for item in stored]) + repr(slots)
    fingerprint = hashlib.sha256(described.encode()).hexdigest()
    header = _header(stored, fingerprint)
    with path.open("wb") as file:
        file.write(header)
        for item in stored:
            item.offset = file.tell()
            file.write(_bytes(item.tensor))
        length = file.tell()
    start = header[: header.index(fingerprint.encode()) + len(fingerprint)]
    return WeightsFile(stored, slots, [numbers[key] for key in keyed], fingerprint, start, length)


def sha256(path: Path) -> str:
    hasher = hashlib.sha256()
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            hasher.update(piece)
    return hasher.hexdigest()


def _slot(constant: Constant, stored: int, bias: int) -> Slot:
    packing = constant.packing
    pack = packing.function if packing else None
    if constant.narrow:
        pack = f"wick_widened<{constant.narrow.function}, {pack or 'nullptr'}>"
    return Slot(stored, bias, constant.is_state, pack, packing.attributes if packing else ())


def _bytes(tensor: torch.Tensor) -> memoryview:
    dense = torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu").copy_(tensor)
    return dense.view(-1).view(torch.uint8).numpy().data


def _header(stored: list[Stored], fingerprint: str) -> bytes:
    document: dict[str, object] = {
        "__metadata__": {"wick_format": FORMAT, "wick_fingerprint": fingerprint}
    }
    offset = 0
    for index, item in enumerate(stored):
        dtype = dtypes.ALL[dtypes.name(item.tensor.dtype)]
        document[f"{index}:{item.name}"] = {
            "dtype": dtype.stored_as,
            "shape": [*item.tensor.shape, *([2] if dtype.parts == 2 else [])],
            "data_offsets": [offset, offset + item.tensor.nbytes],
        }
        offset += item.tensor.nbytes
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-(8 + len(text)) % _ALIGNMENT)
    return struct.pack("<Q", len(text)) + text
