"""Chooses the form of attention that reads the fewest keys and values."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import fx

from wick.exporter import fusion, layers
from wick.exporter.graph import Graph, arguments, aten, value

_OVERWRITES = {
    aten.clone.default,
    aten.copy.default,
    aten.index_copy.default,
    aten.index_put.default,
    aten.scatter.src,
    aten.select_scatter.default,
    aten.slice_scatter.default,
}


def as_layer(graph: Graph, node: fx.Node, given: dict[str, Any]) -> fx.Node | None:
    """What stands for a float32 scaled_dot_product_attention, if the kernel can take it."""
    operands = [given[name] for name in ("query", "key", "value")]
    q, k, v = (value(operand).shape for operand in operands)
    mask, scale = given["attn_mask"], given["scale"]
    if given["dropout_p"] != 0 or not len(q) == len(k) == len(v) == 4:
        return None
    # Other ways to broadcast are left to Inductor.
    heads_fit = given["enable_gqa"] or fusion.same_sizes(q[1], k[1])
    if not (heads_fit and fusion.same_sizes(q[0], k[0]) and fusion.same_sizes(k[:3], v[:3])):
        return None
    if not fusion.same_sizes(value(node).shape[:3], q[:3]):
        return None
    if mask is not None and (
        value(mask).dtype not in (torch.bool, torch.float32) or given["is_causal"]
    ):
        return None
    if scale is None and isinstance(q[3], int) and q[3] > 0:
        scale = 1 / math.sqrt(q[3])
    if not isinstance(scale, int | float):
        return None

    query, *pair = operands
    unrepeated = [_before_repeating_heads(operand) for operand in pair]
    if fusion.same_sizes(*(value(operand).shape[1] for operand in unrepeated)):
        pair = unrepeated
    call = graph.caller(node, node)
    if mask is not None and all(_is_cache(graph, operand) for operand in pair):
        result = call(layers.cached_attention, query, *pair, mask, float(scale))
    else:
        result = call(layers.attention, query, *pair, mask, given["is_causal"], float(scale))
    return call(aten.transpose.int, result, 1, 2)


def _source(node: fx.Node, *targets: object) -> fx.Node | None:
    """The first argument of `node`, if that calls one of `targets`."""
    source = node.args[0] if node.target in targets else None
    return source if isinstance(source, fx.Node) else None


def _before_copies(node: fx.Node) -> fx.Node:
    while source := _source(node, aten.clone.default, aten.alias.default, aten.slice.Tensor):
        if not fusion.same_sizes(value(source).shape, value(node).shape):
            break
        node = source
    return node


def _before_repeating_heads(operand: fx.Node) -> fx.Node:
    """Grouped-query models copy each head of keys for the queries that share it. Wick need not."""
    node = _before_copies(operand)
    if source := _source(node, aten.repeat_interleave.self_int):
        return source if arguments(node)["dim"] in (1, -3) else operand
    for target in (aten.reshape.default, aten.expand.default):
        if not (source := _source(node, target)):
            return operand
        node = _before_copies(source)
    source = _source(node, aten.unsqueeze.default)
    if not source or node.args[1] not in (2, -3) or value(source).dim() != 4:
        return operand
    batch, heads, *rest = value(source).shape
    expanded = value(_before_copies(_before_copies(operand).all_input_nodes[0])).shape
    if len(expanded) != 5:
        return operand
    repeats_heads = fusion.same_sizes(expanded, (batch, heads, expanded[2], *rest))
    merges_them = fusion.same_sizes(value(operand).shape, (batch, heads * expanded[2], *rest))
    return source if repeats_heads and merges_them else operand


def _is_cache(graph: Graph, node: fx.Node) -> bool:
    """Whether `node` is memory that lasts between runs, or that memory with a part overwritten."""
    while node.target in _OVERWRITES or getattr(node.target, "is_view", False):
        node = node.all_input_nodes[0]
    return node in graph.mutated or (node in graph.constants and graph.constants[node].is_state)
