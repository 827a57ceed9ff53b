"""Runs a model on sample inputs, and gathers the second moments of what each layer reads."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, fx

from wick import samples as sample_inputs
from wick.errors import Error, summary
from wick.exporter.graph import Graph, arguments, aten
from wick.manifest import Entry

Moments = list[Tensor]
"""Sums of x x^T, for consecutive parts of a layer's terms in the order of `channels_first`."""

Key = tuple[str, int]
"""A weight's name, which lowering keeps, and its terms for one output."""

# The work grows with the square of a part, and with the rows that are taken from each sample.
_PART_TERMS = 1536
_ROWS = 256

_WEIGHT_POSITIONS: dict[Any, tuple[int, int]] = {
    aten.linear.default: (0, 1),
    aten.matmul.default: (0, 1),
    aten.mm.default: (0, 1),
    aten.addmm.default: (1, 2),
}
_CONVOLUTIONS = (aten.convolution, aten.conv1d, aten.conv2d, aten.conv3d)


def channels_first(weight: Tensor) -> Tensor:
    """A row for each output, with a channel's taps together since their inputs are most alike."""
    return weight.movedim(-1, 1).flatten(1)


def channels_last(rows: Tensor, like: Tensor) -> Tensor:
    return rows.reshape(like.movedim(-1, 1).shape).movedim(1, -1)


def observe(
    graphs: Mapping[str, Graph], entries: Sequence[Entry], samples: Sequence[Any]
) -> dict[Key, Moments]:
    """Each sample goes to every entry point that takes it, with the state as it was exported."""
    bound = [sample_inputs.inputs_for(entries, sample, n) for n, sample in enumerate(samples, 1)]
    moments: dict[Key, Moments] = {}
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        for number, taken in enumerate(bound, 1):
            for name, inputs in taken.items():
                try:
                    _Observer(graphs[name], moments).run_on(inputs)
                except Exception as error:
                    cause = error if isinstance(error, Error) else summary(error)
                    raise Error(f"calibration failed on sample {number}: {cause}") from None
    return moments


class _Observer(fx.Interpreter):
    def __init__(self, graph: Graph, moments: dict[Key, Moments]) -> None:
        super().__init__(graph.module)
        self.extra_traceback = False
        self._graph = graph
        self._moments = moments

    def run_on(self, inputs: list[Tensor]) -> None:
        graph = self._graph
        given = dict(zip(graph.inputs, inputs, strict=True))
        given |= {node: constant.tensor for node, constant in graph.constants.items()}
        given |= {node: given[node].clone() for node in graph.mutated if node in given}
        placeholders = graph.module.graph.find_nodes(op="placeholder")
        self.run(*(given[node] for node in placeholders), enable_io_processing=False)

    def run_node(self, node: fx.Node) -> Any:
        is_convolution = getattr(node.target, "overloadpacket", None) in _CONVOLUTIONS
        if is_convolution or node.target in _WEIGHT_POSITIONS:
            source, weight = (node.args[i] for i in _WEIGHT_POSITIONS.get(node.target, (0, 1)))
            known = self._graph.known(weight)
            if known is not None and known.dtype == torch.float32 and known.numel():
                assert isinstance(source, fx.Node) and isinstance(weight, fx.Node)
                input = self.env[source]
                rows = _patches(input, known, arguments(node)) if is_convolution else _rows(input)
                if rows is not None:
                    self._add(self._graph.constants[weight].name, rows)
        return super().run_node(node)

    def _add(self, name: str, rows: Tensor) -> None:
        terms = rows.shape[1]
        parts = rows.tensor_split(math.ceil(terms / _PART_TERMS), 1)
        if (name, terms) not in self._moments:
            self._moments[name, terms] = [torch.zeros(2 * part.shape[1:]) for part in parts]
        for moment, part in zip(self._moments[name, terms], parts, strict=True):
            if not moment.addmm_(part.T, part).diagonal().isfinite().all():
                raise Error(f"the input of {name!r} holds NaN or infinity, or is too large")


def _some(count: int, batch: int) -> Tensor:
    return torch.randperm(count)[: _ROWS * batch]


def _rows(input: Tensor) -> Tensor:
    rows = input.reshape(-1, input.shape[-1])
    return rows[_some(len(rows), len(input) if input.dim() > 1 else 1)]


def _patches(input: Tensor, weight: Tensor, given: dict[str, Any]) -> Tensor | None:
    """Some of a convolution's windows."""
    if given["groups"] != 1 or given.get("transposed"):
        return None
    windows = input if input.dim() == weight.dim() else input[None]
    axes = weight.dim() - 2

    def along(name: str, axis: int) -> int:
        return int(given[name][axis % len(given[name])])

    sliding = []
    for axis in range(axes):
        span = along("dilation", axis) * (weight.shape[2 + axis] - 1) + 1
        if isinstance(given["padding"], str):
            padding = span // 2 if given["padding"] == "same" else 0
        else:
            padding = along("padding", axis)
        windows = F.pad(windows, [0, 0] * (axes - 1 - axis) + [padding, padding])
        sliding.append((span, along("stride", axis), along("dilation", axis)))
    for axis, (span, stride, dilation) in enumerate(sliding):
        windows = windows.unfold(2 + axis, span, stride)[..., ::dilation]
    windows = windows.movedim(1, 1 + axes)
    places = windows.shape[: 1 + axes]
    return windows[torch.unravel_index(_some(places.numel(), len(windows)), places)].flatten(1)
