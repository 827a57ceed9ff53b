"""Sample inputs, for calibration and for `wick check`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from wick import dtypes, trees
from wick.errors import Error, summary
from wick.manifest import Entry, Port
from wick.precision import Samples

_FORM = "a list of samples, each a tuple of arguments or a dict of keyword arguments"


def read(given: Samples) -> list[Any]:
    if isinstance(given, str | os.PathLike):
        given = _load(Path(given))
    if isinstance(given, torch.Tensor | Mapping | str) or not hasattr(given, "__iter__"):
        raise Error(f"the samples are a {type(given).__name__}; give {_FORM}")
    samples = list(given)
    if not samples:
        raise Error(f"there are no samples; give {_FORM}")
    return samples


def inputs_for(entries: Sequence[Entry], sample: Any, number: int) -> dict[str, list[torch.Tensor]]:
    """A sample's tensors, for each entry point that takes it. At least one must."""
    taken, refusals = {}, []
    for entry in entries:
        try:
            taken[entry.name] = _bind(entry, sample)
        except Error as error:
            refusals.append(f"{entry.name}: {error}" if len(entries) > 1 else str(error))
    if not taken:
        raise Error(f"sample {number} does not fit the model: {'; '.join(refusals)}")
    return taken


def _load(path: Path) -> Any:
    if not path.is_file():
        raise Error(f"{path} is not a file; save {_FORM}, with torch.save")
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        raise Error(
            f"{path} could not be loaded ({summary(error)}); save {_FORM}, with torch.save"
        ) from None


def _bind(entry: Entry, sample: Any) -> list[torch.Tensor]:
    if isinstance(sample, torch.Tensor):
        sample = (sample,)
    if isinstance(sample, Mapping):
        inputs = trees.bind(entry.input_tree, (), dict(sample))
    elif not isinstance(sample, tuple | list):
        raise Error(f"it is a {type(sample).__name__}, not a tuple or a dict")
    elif all(isinstance(argument, torch.Tensor) for argument in sample):
        inputs = list(sample)
    else:
        inputs = trees.bind(entry.input_tree, tuple(sample), {})
    if len(inputs) != len(entry.inputs):
        raise Error(f"it has {len(inputs)} tensors, and the model takes {len(entry.inputs)}")
    for port, tensor in zip(entry.inputs, inputs, strict=True):
        _require_fit(port, tensor)
    return [tensor.detach().cpu() for tensor in inputs]


def _require_fit(port: Port, tensor: object) -> None:
    if not isinstance(tensor, torch.Tensor):
        raise Error(f"input {port.name!r} is a {type(tensor).__name__}, not a tensor")
    fits = tensor.dim() == len(port.shape) and all(
        size.min <= given and (size.max is None or given <= size.max)
        for size, given in zip(port.shape, tensor.shape, strict=False)
    )
    if not fits or dtypes.name(tensor.dtype) != port.dtype:
        raise Error(
            f"input {port.name!r} is {dtypes.name(tensor.dtype)} {list(tensor.shape)}, "
            f"and the model takes {port.dtype} [{', '.join(map(str, port.shape))}]"
        )
