"""Keeps `resize_storage_bytes_` to the memory that a run owns.

An input is the caller's, and a weight is shared between instances, so neither can change size.
Leaving them as they are changes no value that PyTorch could read.
"""

from __future__ import annotations

import operator

import torch
from torch import fx

from wick.exporter.graph import Graph

aten = torch.ops.aten


def drop_foreign_resizes(graph: Graph) -> None:
    resize = torch.ops.inductor.resize_storage_bytes_.default
    for module in graph.modules():
        # In a functional graph, a mutated buffer's new value stands for the buffer.
        writes = module.graph.find_nodes(op="call_function", target=aten.copy_.default)
        # Each write takes a copy of that value.
        written_back = {_base(write.all_input_nodes[1].args[0]) for write in writes}
        for node in module.graph.find_nodes(op="call_function", target=resize):
            base = _base(node.args[0])
            if base.op == "placeholder" or base in written_back:
                module.graph.erase_node(node)


def _base(node: object) -> fx.Node:
    assert isinstance(node, fx.Node)
    while node.target is operator.getitem or getattr(node.target, "is_view", False):
        node = node.all_input_nodes[0]
    return node
