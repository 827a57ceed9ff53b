"""Walks the graph, replacing each complex step by its rule or else by its decomposition.

A rewritten value is an `aten.complex` node of two parts with equal sizes. Later rules read through
it, so it stays only where a call or an output needs the complex tensor itself.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import fx
from torch._decomp import core_aten_decompositions, get_decompositions
from torch._ops import OpOverload
from torch._subclasses.functional_tensor import (
    FunctionalTensorMode,
    dispatch_functionalize,
)
from torch.utils import _pytree as pytree

from wick.errors import Error, summary
from wick.exporter import tracing
from wick.exporter.complex_numbers import rules
from wick.exporter.complex_numbers.pairs import Pair
from wick.exporter.graph import Graph, aten, value

# A decomposition that nests deeper is going round in a circle.
_MAX_DEPTH = 12


def split_into_parts(graph: Graph) -> None:
    for module in graph.modules():
        rewriter = _Rewriter(graph)
        for node in list(module.graph.nodes):
            rewriter.visit(node, 0)
        for node in module.graph.find_nodes(op="call_function", target=aten.complex.default):
            _interleave(graph, node)


class _Functionalize(FunctionalTensorMode):
    """Leaves torch.linalg's error checks as plain calls. PyTorch would want a token for each."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is aten._linalg_check_errors.default:
            return func(args[0].from_functional(), *args[1:], **kwargs)
        return super().__torch_dispatch__(func, types, args, kwargs)


class _Rewriter:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._parts: dict[fx.Node, list[Any]] = {}

    def visit(self, node: fx.Node, depth: int) -> None:
        if node._erased:
            return
        op = node.target
        # A second copy of a step with a data-dependent size would get a size of its own.
        if isinstance(op, OpOverload) and _involves_complex(node) and not _makes_sizes(node):
            if rule := rules.find(op):
                self._apply(node, op, rule)
                return
            if depth < _MAX_DEPTH and (decomposition := _decomposition(op)):
                for added in self._decompose(node, decomposition):
                    self.visit(added, depth + 1)
                return
        example = node.meta.get("val")
        # Wick has no lazy conjugates or negations: a tensor holds the values that it stands for.
        if isinstance(example, torch.Tensor) and (example.is_conj() or example.is_neg()):
            node.meta["val"] = self._graph.row_major(example)

    def _apply(self, node: fx.Node, op: OpOverload, rule: rules.Rule) -> None:
        sources = {source: self._split(source, node) for source in node.all_input_nodes}
        expected = pytree.tree_leaves(value(node))
        dtype = getattr(expected[0], "dtype", torch.int64) if expected else torch.int64

        def compute(*fakes: Any) -> list[Any]:
            remaining = iter(fakes)
            operands: dict[fx.Node, Any] = {
                source: Pair(next(remaining), next(remaining))
                if len(parts) == 2
                else next(remaining)
                for source, parts in sources.items()
            }
            args, kwargs = fx.node.map_arg((node.args, node.kwargs), operands.__getitem__)
            results = pytree.tree_leaves(rule(op, dtype, *args, **kwargs))
            return [_finish(result, like) for result, like in zip(results, expected, strict=True)]

        self._replace(node, compute, [part for parts in sources.values() for part in parts])

    def _decompose(self, node: fx.Node, decomposition: Callable[..., Any]) -> list[fx.Node]:
        sources = node.all_input_nodes

        def compute(*fakes: Any) -> list[Any]:
            operands = dict(zip(sources, fakes, strict=True))
            args, kwargs = fx.node.map_arg((node.args, node.kwargs), operands.__getitem__)
            # Some decompositions change their lists, which those of a graph forbid.
            args = tuple(list(arg) if isinstance(arg, list) else arg for arg in args)
            return list(pytree.tree_leaves(decomposition(*args, **kwargs)))

        return self._replace(node, dispatch_functionalize(compute, _Functionalize()), sources)

    def _replace(
        self, node: fx.Node, compute: Callable[..., list[Any]], inputs: list[fx.Node]
    ) -> list[fx.Node]:
        try:
            results, added = tracing.inline(self._graph, node, compute, inputs)
        except Exception as error:
            raise Error(
                f"Wick cannot take {node.target} on complex numbers: {summary(error)}"
            ) from error
        if isinstance(value(node), list | tuple):
            for user in list(node.users):
                assert user.target is operator.getitem and isinstance(user.args[1], int)
                user.replace_all_uses_with(results[user.args[1]])
                node.graph.erase_node(user)
        else:
            node.replace_all_uses_with(results[0])
        node.graph.erase_node(node)
        return added

    def _split(self, source: fx.Node, user: fx.Node) -> list[Any]:
        """The real and imaginary parts of `source`, or `source` alone if it is not complex."""
        if not _is_complex(value(source)):
            return [source]
        if source.target is aten.complex.default:
            return list(source.args)
        if source not in self._parts:
            call = self._graph.caller(user, user)
            pairs = call(aten.view_as_real.default, source)
            self._parts[source] = [call(aten.select.int, pairs, -1, part) for part in range(2)]
        return self._parts[source]


def _is_complex(item: object) -> bool:
    if isinstance(item, fx.Node):
        return any(map(_is_complex, pytree.tree_leaves(item.meta.get("val"))))
    return isinstance(item, complex) or (isinstance(item, torch.Tensor) and item.is_complex())


def _involves_complex(node: fx.Node) -> bool:
    # These may be real outside, and complex inside.
    hidden = str(node.target).startswith(("aten.fft_", "aten.stft.", "aten._neg_view."))
    return hidden or any(map(_is_complex, pytree.tree_leaves((node, node.args, node.kwargs))))


def _makes_sizes(node: fx.Node) -> bool:
    return bool(node.meta.get("unbacked_bindings"))


def _finish(result: Any, like: Any) -> Any:
    if isinstance(result, Pair):
        parts = result.to(like.dtype.to_real())
        return torch.complex(*torch.broadcast_tensors(parts.real, parts.imag))
    return result.to(like.dtype) if isinstance(result, torch.Tensor) else result


@functools.cache
def _decompositions() -> dict[Any, Callable[..., Any]]:
    more = [aten.addmm, aten.addmv, aten.dist, aten.var_mean]
    return {**core_aten_decompositions(), **get_decompositions(more), aten.stft.default: _stft}


def _decomposition(op: OpOverload) -> Callable[..., Any] | None:
    if op is not aten.stft.default and op._can_decompose():
        return op.decompose
    # Some decompositions give primitives, each of which knows its ATen form.
    return _decompositions().get(op) or getattr(op, "impl_aten", None)


def _stft(*args: Any, **kwargs: Any) -> Any:
    """The other overload's decomposition keeps sizes dynamic, and counts on no strides."""
    names = ["n_fft", "hop_length", "win_length", "window", "normalized", "onesided"]
    named = dict(zip([*names, "return_complex", "align_to_window"], args[1:], strict=False))
    return aten.stft.center.decompose(args[0], center=False, **named, **kwargs)


def _interleave(graph: Graph, node: fx.Node) -> None:
    call = graph.caller(node, node)
    pairs = call(aten.stack.default, list(node.args), -1)
    pairs = call(aten.clone.default, pairs, memory_format=torch.contiguous_format)
    node.replace_all_uses_with(call(aten.view_as_complex.default, pairs))
    node.graph.erase_node(node)
