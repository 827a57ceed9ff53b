"""Adds to a graph whatever a Python function of tensors does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from torch import fx
from torch._dispatch.python import enable_python_dispatcher
from torch.fx.experimental.proxy_tensor import make_fx

from wick.exporter.graph import Graph, aten, value


def inline(
    graph: Graph, before: fx.Node, function: Callable[..., Sequence[Any]], inputs: Sequence[fx.Node]
) -> tuple[list[Any], list[fx.Node]]:
    """Traces `function` of `inputs` into the graph ahead of `before`, with its source line.

    Gives the function's results as nodes, and all the nodes that were added.
    """
    with graph.fake_mode, enable_python_dispatcher():
        traced = make_fx(lambda *fakes: list(function(*fakes)))(*map(value, inputs)).graph
    traced.eliminate_dead_code()
    copies = dict(zip(traced.find_nodes(op="placeholder"), inputs, strict=True))
    added = []
    for node in traced.nodes:
        if node.op in ("placeholder", "output"):
            continue
        if node.op != "call_function":
            raise NotImplementedError("its decomposition holds a constant tensor")
        with before.graph.inserting_before(before):
            copies[node] = copy = before.graph.node_copy(node, copies.__getitem__)
        copy.meta["stack_trace"] = before.meta.get("stack_trace")
        # Later rewrites may change the strides that allowed a view.
        if copy.target in (aten.view.default, aten._unsafe_view.default):
            copy.target = aten.reshape.default
        added.append(copy)
    results: Any = fx.node.map_arg(traced.output_node().args[0], copies.__getitem__)
    return list(results), added
