"""Input tensors, described so briefly that the file need not hold their elements."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch


def bytes_of(tensor: torch.Tensor) -> bytes:
    """Its elements in row-major order."""
    dense = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.flatten())
    return dense.view(torch.uint8).numpy().tobytes() if dense.numel() else b""


@dataclass(frozen=True, eq=False)
class Storage:
    """`count` elements, picked from `palette` by a hash or in turn, with a few then replaced."""

    palette: torch.Tensor
    count: int
    hashed: bool
    patches: Mapping[int, float] = field(default_factory=dict)

    def fill(self, seed: int) -> torch.Tensor:
        """case.cc has the same formula."""
        picks = np.arange(self.count, dtype=np.uint32)
        if self.hashed:
            picks = (picks + np.uint32(seed << 24)) * np.uint32(0x9E3779B1)
            picks = (picks ^ picks >> 15) * np.uint32(0x85EBCA6B)
            picks ^= picks >> 13
        elements = torch.empty(self.count, dtype=self.palette.dtype)
        # As bytes, since not every dtype can be indexed.
        rows = self.palette.view(torch.uint8).reshape(len(self.palette), -1).numpy()
        if self.count:
            elements.view(torch.uint8).numpy()[:] = rows[picks % len(rows)].ravel()
        for index, value in self.patches.items():
            elements[index] = value
        return elements


@dataclass(frozen=True)
class Input:
    storage: Storage
    layout: torch.Tensor  # On the meta device.

    def view(self, function: Callable[[torch.Tensor], torch.Tensor]) -> "Input":
        return Input(self.storage, function(self.layout))

    def __getitem__(self, index: Any) -> "Input":
        return self.view(lambda x: x[index])

    def permute(self, *order: int) -> "Input":
        return self.view(lambda x: x.permute(order))

    def expand(self, *sizes: int) -> "Input":
        return self.view(lambda x: x.expand(sizes))

    def strided(self, sizes: Sequence[int], strides: Sequence[int], offset: int = 0) -> "Input":
        return self.view(lambda x: x.as_strided(sizes, strides, offset))

    def patched(self, patches: Mapping[int, float]) -> "Input":
        """With other values at these indices of the storage."""
        return Input(replace(self.storage, patches=patches), self.layout)

    def spoilt(self) -> "Input":
        """With an infinity of each sign and a NaN, far apart."""
        count = self.storage.count
        return self.patched({count // 7: math.inf, count // 2: math.nan, count - 2: -math.inf})

    @property
    def mT(self) -> "Input":
        return self.view(lambda x: x.mT)

    @property
    def shape(self) -> torch.Size:
        return self.layout.shape


def _palette(dtype: torch.dtype) -> torch.Tensor:
    steps = torch.arange(-30, 31)
    if dtype == torch.bool:
        return steps % 3 != 0
    # 31sts use every bit of the significand, and sums of these integers overflow the narrow types.
    reals = steps.double() / 31
    if dtype.is_complex:
        return torch.complex(reals, reals[steps * 7 % 61]).to(dtype)
    return (reals if dtype.is_floating_point else steps * 3).to(dtype)


def tensor(*sizes: int, dtype: torch.dtype = torch.float32, among: Sequence[Any] = ()) -> Input:
    """A row-major tensor of arbitrary values. Unless `among` lists them, floats lie in (-1, 1)."""
    palette = torch.tensor(among, dtype=dtype) if among else _palette(dtype)
    layout = torch.empty(sizes, dtype=dtype, device="meta")
    return Input(Storage(palette, math.prod(sizes), hashed=True), layout)


def exactly(values: Any, dtype: torch.dtype | None = None) -> Input:
    """A row-major tensor of these values."""
    given = torch.as_tensor(values, dtype=dtype)
    layout = torch.empty(given.shape, dtype=given.dtype, device="meta")
    return Input(Storage(given.flatten(), given.numel(), hashed=False), layout)


def channels_last(*sizes: int, dtype: torch.dtype = torch.float32) -> Input:
    """`sizes` are [batch, channels, ...]."""
    return tensor(sizes[0], *sizes[2:], sizes[1], dtype=dtype).view(lambda x: x.movedim(-1, 1))
