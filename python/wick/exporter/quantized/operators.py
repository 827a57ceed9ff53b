"""shim/prelude/quantized_layers.h's layers as operators, and the float layers that they replace."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, fx

from wick.exporter import layers
from wick.exporter.graph import Constant, Graph, Packing, arguments

INT8_MAX_TERMS = 1 << 15


@dataclass(frozen=True)
class Kind:
    """One way to pack integer weights, and the layers that take it."""

    pack: str
    linear: Any
    convolution: Any = None


def _convolution_shape(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    *rest: Any,
) -> list[int]:
    return layers.convolution_shape(input, weight, bias, stride, padding, dilation, False, [])


def _linear(name: str, grid: str = "") -> Any:
    parameters = f"Tensor input, Tensor weight, Tensor? bias, {grid}{layers.EPILOGUE}"
    return layers.define(f"{name}_linear", parameters, layers.linear_shape, layers.DENSE)


def _convolution(name: str, grid: str = "") -> Any:
    parameters = (
        "Tensor input, Tensor weight, Tensor? bias, int[] stride, int[] padding, int[] dilation, "
        f"{grid}{layers.EPILOGUE}"
    )
    return layers.define(f"{name}_convolution", parameters, _convolution_shape, layers.DENSE)


_GRID = "float step, int low, int high, "
INT8 = Kind("wick_pack_int8", _linear("int8", _GRID), _convolution("int8", _GRID))
INT8_BLOCKS = Kind("wick_pack_int8_blocks", _linear("int8_block"), _convolution("int8_block"))
INT4 = Kind("wick_pack_int4", _linear("int4"))


@dataclass(frozen=True)
class Grid:
    """What INT8 rounds its input to. The default is a grid fitted to each row or image.

    That has the most steps that Winograd's method takes, since they cost nothing in 16-bit lanes.
    """

    step: float = 0.0
    low: int = 0
    high: int = 480


@dataclass(frozen=True)
class Integers:
    """A weight as `kind` stores it."""

    kind: Kind
    values: Tensor
    scales: Tensor


def float_layers(graph: Graph) -> Iterator[fx.Node]:
    """The lowered linear layers and convolutions, outside branches and loops."""
    nodes = list(graph.module.graph.nodes)
    return (node for node in nodes if node.target in (layers.linear, layers.convolution))


def has_integer_form(layer: fx.Node, weight: Tensor) -> bool:
    given = arguments(layer)
    is_plain = given.get("groups", 1) == 1 and not given.get("transposed")
    return is_plain and weight.numel() > 0 and weight[0].numel() <= INT8_MAX_TERMS


def swap(
    graph: Graph,
    layer: fx.Node,
    name: str,
    weight: Integers,
    bias: fx.Node | None,
    grid: Grid | None = None,
) -> None:
    """Puts an integer layer in place of a float one."""
    packing = Packing(weight.kind.pack, weight.scales, second_name="scales")
    constant = graph.add_constant(Constant(name, weight.values, packing=packing))
    given = arguments(layer) | vars(grid or Grid()) | {"weight": constant, "bias": bias}
    operator = weight.kind.linear if layer.target is layers.linear else weight.kind.convolution
    operands = [given[parameter.name] for parameter in operator._schema.arguments]
    layer.replace_all_uses_with(graph.caller(layer, layer)(operator, *operands))
    layer.graph.erase_node(layer)


def pack_halves(values: Tensor) -> Tensor:
    """Values from -8 to 7, two to a byte along the last dimension."""
    raised = (values + 8).to(torch.uint8)
    return raised[..., 0::2] | raised[..., 1::2] << 4
