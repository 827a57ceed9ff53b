"""Swaps a model's lowered float layers, and its embeddings, for integer ones."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping

import torch
from torch import Tensor, fx

from wick.exporter import layers, tracing
from wick.exporter.graph import Constant, Graph, arguments, aten
from wick.exporter.quantized import operators, rounding
from wick.exporter.quantized.calibration import Key, Moments
from wick.exporter.quantized.operators import INT4, INT8, INT8_BLOCKS, Integers, Kind

# Below these there is nothing to gain.
_LEAST_TERMS = 16
_LEAST_BLOCK_CHANNELS = 32
_LEAST_TABLE = 4096


def quantize(graphs: Collection[Graph], scheme: str, moments: Mapping[Key, Moments]) -> None:
    # Entry points share what is rounded, and so does an embedding that is tied to a layer.
    rounded: dict[bytes, dict[Kind, Integers]] = {}
    for graph in graphs:
        for layer in operators.float_layers(graph):
            _quantize_layer(graph, layer, scheme, moments, rounded)
    for graph in graphs:
        graph.finish()
        for table in list(graph.constants):
            _quantize_table(graph, table, rounded)


def _digest(weight: Tensor) -> bytes:
    hasher = hashlib.sha256(str(weight.shape).encode())
    hasher.update(weight.contiguous().numpy().data)
    return hasher.digest()


def _is_finite(weight: Tensor) -> bool:
    return all(bound.isfinite() for bound in weight.aminmax())


def _choose_kind(layer: fx.Node, weight: Tensor, scheme: str) -> Kind:
    channels = weight.shape[-1]
    if layer.target is layers.linear:
        is_int4 = scheme == "int4" and channels % rounding.INT4_GROUP == 0
        return INT4 if is_int4 else INT8_BLOCKS
    given = arguments(layer)
    steps = {*given["stride"], *given["dilation"]}
    # Winograd's method adds up neighbouring pixels, so they need one grid.
    suits_winograd = weight.shape[1:-1] == (3, 3) and steps == {1} and channels % 8 == 0
    return INT8 if suits_winograd or channels < _LEAST_BLOCK_CHANNELS else INT8_BLOCKS


def _quantize_layer(
    graph: Graph,
    layer: fx.Node,
    scheme: str,
    moments: Mapping[Key, Moments],
    rounded: dict[bytes, dict[Kind, Integers]],
) -> None:
    constant = graph.constants.get(arguments(layer)["weight"])
    if constant is None or constant.packing is None:
        return
    name, weight, bias = constant.name, constant.tensor, constant.packing.second
    if not operators.has_integer_form(layer, weight):
        return
    terms = weight[0].numel()
    if terms < _LEAST_TERMS or not _is_finite(weight):
        return
    kind = _choose_kind(layer, weight, scheme)
    forms = rounded.setdefault(_digest(weight), {})
    if kind not in forms:
        forms[kind] = (
            rounding.to_int4(weight)
            if kind is INT4
            else rounding.to_int8(weight, kind, moments.get((name, terms)))
        )
    bias_node = None if bias is None else graph.add_constant(Constant(f"{name}.bias", bias))
    operators.swap(graph, layer, name, forms[kind], bias_node)


def _quantize_table(
    graph: Graph, table: fx.Node, rounded: Mapping[bytes, Mapping[Kind, Integers]]
) -> None:
    """A lookup is cheap at any width, so a table has 8 bits unless a layer shares it."""
    weight = graph.known(table)
    if weight is None or weight.dtype != torch.float32 or weight.numel() < _LEAST_TABLE:
        return
    if any(user.target is not aten.embedding.default for user in table.users):
        return
    if not _is_finite(weight):
        return
    tied = rounded.get(_digest(weight))
    integers = next(iter(tied.values())) if tied else rounding.to_int8(weight, INT8)
    name = graph.constants[table].name
    values = graph.add_constant(Constant(name, integers.values))
    scales = graph.add_constant(Constant(f"{name}.scales", integers.scales))
    look_up = _look_up_int4 if integers.kind is INT4 else _look_up_int8
    for user in list(table.users):
        indices = arguments(user)["indices"]
        (rows,), _ = tracing.inline(graph, user, look_up, [values, scales, indices])
        user.replace_all_uses_with(rows)


def _look_up_int8(values: Tensor, scales: Tensor, indices: Tensor) -> list[Tensor]:
    return [aten.embedding(values, indices).float() * aten.embedding(scales[:, None], indices)]


def _look_up_int4(values: Tensor, scales: Tensor, indices: Tensor) -> list[Tensor]:
    pairs = aten.embedding(values, indices).int()
    rows = torch.stack([pairs & 15, pairs >> 4], -1).flatten(-2) - 8
    groups = rows.float().unflatten(-1, (-1, rounding.INT4_GROUP))
    return [(groups * aten.embedding(scales, indices).float()[..., None]).flatten(-2)]
