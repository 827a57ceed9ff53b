"""Chooses the dtypes and samples of PyTorch's operator database that a sweep takes."""

from __future__ import annotations

import copy
import random
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

import torch
from torch.testing._internal import common_methods_invocations as database
from torch.testing._internal.common_utils import set_rng_seed
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from wick import dtypes
from wick.errors import summary

OPERATORS: dict[str, Any] = {info.full_name: info for info in database.op_db}

# A sweep takes the first of each row that the operator has.
_KINDS = [
    [torch.float32, torch.complex64, torch.float8_e4m3fn],
    [torch.int64, torch.int32, torch.uint8],
    [torch.float16, torch.bfloat16],
]


def swept_dtypes(operator: str) -> list[str]:
    """An operator with no dtype on the CPU gets float32, so that it is accounted for."""
    supported = OPERATORS[operator].supported_dtypes("cpu")
    found = [next((dtype for dtype in kind if dtype in supported), None) for kind in _KINDS]
    return [dtypes.name(dtype) for dtype in found if dtype] or ["float32"]


@dataclass(eq=False)
class Sample:
    """One call of an operator, with eager PyTorch's answer."""

    operator: str
    dtype: str
    index: int
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    expected: list[Any] = field(default_factory=list)
    inputs_after: list[torch.Tensor] = field(default_factory=list)
    """The tensor arguments as the call left them."""
    aten_names: set[str] = field(default_factory=set)
    is_random: bool = False

    @property
    def label(self) -> str:
        return f"<{self.operator} {self.dtype} {self.index}>"

    def inputs(self) -> list[torch.Tensor]:
        """Copies of the tensor arguments, with their strides and what surrounds them in storage."""
        leaves = pytree.tree_leaves((self.args, self.kwargs))
        return [_copy(leaf) for leaf in leaves if isinstance(leaf, torch.Tensor)]

    def call(self, inputs: list[torch.Tensor]) -> list[Any]:
        given = iter(inputs)
        args, kwargs = pytree.tree_map_only(
            torch.Tensor, lambda _: next(given), (self.args, self.kwargs)
        )
        # The database reseeds round random operators, which export cannot trace.
        with patch.object(database, "wrapper_set_seed", _just_call):
            return list(_flatten(self.function(*args, **kwargs)))

    def run_eagerly(self) -> None:
        self.inputs_after = self.inputs()
        generator = torch.get_rng_state()
        with _Watcher(self.aten_names):
            self.expected = self.call(self.inputs_after)
        self.is_random = not torch.equal(generator, torch.get_rng_state())


class NoSamplesError(Exception):
    """Eager PyTorch runs none of an operator's samples on the CPU."""


def choose(operator: str, dtype: str, count: int) -> list[Sample]:
    """One sample from each of `count` equal runs of the database's list, the same every time."""
    info = OPERATORS[operator]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        set_rng_seed(0)
        try:
            given = list(info.sample_inputs("cpu", getattr(torch, dtype), set_seed=False))
        except Exception as error:
            raise NoSamplesError(summary(error)) from error
        samples = [
            Sample(operator, dtype, index, info.op, (each.input, *each.args), each.kwargs)
            for index, each in enumerate(given)
        ]
        shuffler = random.Random(f"{operator} {dtype}")
        chosen, reason = [], "the database has no sample for the CPU"
        count = min(count, len(samples))
        for part in range(count):
            run = samples[part * len(samples) // count : (part + 1) * len(samples) // count]
            shuffler.shuffle(run)
            # Many samples are empty or have one element. They may not crowd out all the others.
            if part != 1:
                run.sort(key=_is_slight)
            for sample in run:
                try:
                    sample.run_eagerly()
                except Exception as error:
                    reason = summary(error)
                else:
                    chosen.append(sample)
                    break
    if not chosen:
        raise NoSamplesError(reason)
    return chosen


def _is_slight(sample: Sample) -> bool:
    first = pytree.tree_leaves(sample.args)[:1]
    return any(isinstance(leaf, torch.Tensor) and leaf.numel() <= 1 for leaf in first)


def _just_call(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


def _flatten(result: Any) -> Iterator[Any]:
    if isinstance(result, list | tuple):
        for item in result:
            yield from _flatten(item)
    else:
        yield result


class _Watcher(TorchDispatchMode):
    def __init__(self, names: set[str]) -> None:
        super().__init__()
        self._names = names

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._names.add(func.overloadpacket.__name__)
        return func(*args, **(kwargs or {}))


def _copy(tensor: torch.Tensor) -> torch.Tensor:
    return copy.deepcopy(tensor.detach()) if tensor.layout == torch.strided else tensor.clone()
