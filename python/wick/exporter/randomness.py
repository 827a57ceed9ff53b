"""Makes random operators give each element the sample that eager PyTorch would.

PyTorch fills a tensor in the order of its memory, and Wick picks its own strides. So each operator
that takes its layout from an argument is given a blank tensor laid out as PyTorch's was. This must
come before any pass that changes a layout.
"""

from __future__ import annotations

import operator
from collections.abc import Callable

import torch
from torch import fx
from torch._prims_common import compute_elementwise_output_logical_to_physical_perm

from wick.exporter.graph import Graph, arguments, value

aten = torch.ops.aten

# They read nothing of their first argument but its sizes, dtype and layout.
_LIKE = {
    aten.cauchy,
    aten.exponential,
    aten.geometric,
    aten.log_normal,
    aten.normal_functional,
    aten.rand_like,
    aten.randint_like,
    aten.randn_like,
    aten.random,
    aten.uniform,
}


def follow_eager_order(graph: Graph) -> None:
    for module in graph.modules():
        for node in list(module.graph.nodes):
            call = graph.caller(node, node)
            if node.target is aten.native_dropout.default:
                _split_dropout(node, call)
            elif node.target is aten.bernoulli.default:
                # Inductor's own version draws other bits for float64, and takes any probability.
                p = arguments(node)["self"]
                blank = call(aten.empty_like.default, p, memory_format=torch.contiguous_format)
                _replace(node, call(aten.bernoulli.Tensor, blank, p))
            elif node.target is aten.bernoulli.Tensor or _packet(node) in _LIKE:
                node.update_arg(0, _blank(arguments(node)["self"], call))


def _packet(node: fx.Node) -> object:
    return getattr(node.target, "overloadpacket", None)


def _replace(node: fx.Node, replacement: fx.Node) -> None:
    node.replace_all_uses_with(replacement)
    node.graph.erase_node(node)


def _orders(like: fx.Node) -> tuple[list[int], list[int]]:
    """The permutation that makes a tensor's memory row-major, and its inverse."""
    order, _ = compute_elementwise_output_logical_to_physical_perm(value(like))
    return order, sorted(range(len(order)), key=order.__getitem__)


def _row_major_blank(like: fx.Node, call: Callable[..., fx.Node], **options: object) -> fx.Node:
    permuted = call(aten.permute.default, like, _orders(like)[0])
    return call(aten.empty_like.default, permuted, memory_format=torch.contiguous_format, **options)


def _blank(like: fx.Node, call: Callable[..., fx.Node]) -> fx.Node:
    return call(aten.permute.default, _row_major_blank(like, call), _orders(like)[1])


def _split_dropout(node: fx.Node, call: Callable[..., fx.Node]) -> None:
    """The product then joins the loops around it, too."""
    named = arguments(node)
    source, keep = named["input"], 1.0 - named["p"]
    if named["train"] is False or not value(source).dtype.is_floating_point:
        return
    drawn = call(aten.bernoulli.p, _row_major_blank(source, call, dtype=torch.bool), keep)
    mask = call(aten.permute.default, drawn, _orders(source)[1])
    result = call(aten.mul.Tensor, call(aten.mul.Tensor, source, mask), 1.0 / keep if keep else 0.0)
    for user in list(node.users):
        assert user.target is operator.getitem
        _replace(user, mask if user.args[1] else result)
    node.graph.erase_node(node)
