"""Rewrites the steps that read a tensor's storage or strides, so that they need neither.

Wick picks its own strides, but these steps mean the ones that PyTorch had when it traced the model.
This must come before any pass that changes a layout.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import fx
from torch._prims_common import compute_elementwise_output_logical_to_physical_perm
from torch.export import ExportedProgram
from torch.fx.experimental.symbolic_shapes import statically_known_true

from wick.errors import Error
from wick.exporter import coverage
from wick.exporter.graph import Graph, arguments, aten, value

Call = Callable[..., fx.Node]


def resolve(graph: Graph, program: ExportedProgram) -> None:
    """`program` still has the strides of the inputs and weights, which `graph` has forgotten."""
    examples = {node.name: value(node) for node in program.graph.find_nodes(op="placeholder")}
    for module in graph.modules():
        rewriter = _Rewriter(examples if module is graph.module else {})
        # Last first, so that each step still finds the views that it was traced with.
        for node in reversed(list(module.graph.nodes)):
            if (rule := _RULES.get(node.target)) and _reaches_a_result(node):
                node.replace_all_uses_with(rule(rewriter, node, graph.caller(node, node)))
                module.graph.erase_node(node)
        for node in module.graph.find_nodes(op="call_function", target=aten.view.dtype):
            _keep_elements_together(graph, node)


def _reaches_a_result(node: fx.Node) -> bool:
    """Export also reads strides and offsets just to assert their ranges."""
    if node.op == "output" or isinstance(node.meta.get("val"), torch.Tensor | list | tuple):
        return True
    return any(map(_reaches_a_result, node.users))


def _keep_elements_together(graph: Graph, view: fx.Node) -> None:
    """A view with another element size needs its last dimension to be dense."""
    source = view.all_input_nodes[0]
    if value(source).element_size() != value(view).element_size():
        dense = graph.caller(view, view)(aten.contiguous.default, source)
        view.update_arg(0, dense)


class _Rewriter:
    def __init__(self, examples: dict[str, Any]) -> None:
        self._examples = examples

    def read(self, node: fx.Node, call: Call) -> fx.Node:
        given = arguments(node)
        base = given["self"]
        while _is_view(base):
            base = base.all_input_nodes[0]
        places = self._places(node, call, base)
        return call(aten.index.Tensor, self._storage(node, call, base), [places])

    def write(self, node: fx.Node, call: Call) -> fx.Node:
        given = arguments(node)
        base = given["self"]
        places = self._places(node, call, base)
        source = call(aten._to_copy.default, given["src"], dtype=value(base).dtype)
        flat = call(aten.index_put.default, self._storage(node, call, base), [places], source)
        order = self._order(node, base)
        shaped = call(aten.reshape.default, flat, [_size(call, base, axis) for axis in order])
        return call(aten.permute.default, shaped, sorted(range(len(order)), key=order.__getitem__))

    def stride(self, node: fx.Node, call: Call) -> fx.Node:
        tensor, axis = arguments(node).values()
        # Slicing with a step of 1 keeps the strides.
        while tensor.target is aten.slice.Tensor and arguments(tensor)["step"] == 1:
            tensor = tensor.args[0]
        order = self._order(node, tensor)
        product = call(operator.mul, 1, 1)
        for inner in order[order.index(axis % len(order)) + 1 :]:
            product = call(operator.mul, product, _size(call, tensor, inner))
        return product

    def offset(self, node: fx.Node, call: Call) -> fx.Node:
        raise _refusal(node, "the storage offset of a tensor with dynamic sizes")

    def _traced(self, node: fx.Node) -> Any:
        return self._examples.get(node.name, value(node))

    def _order(self, node: fx.Node, tensor: fx.Node) -> list[int]:
        """Its dimensions from the outermost in memory to the innermost."""
        traced = self._traced(tensor)
        order, _ = compute_elementwise_output_logical_to_physical_perm(traced)
        with traced.fake_mode:
            if not traced.permute(order).is_contiguous():
                raise _refusal(node, "the memory of a tensor that has gaps or overlaps")
        return order

    def _storage(self, node: fx.Node, call: Call, base: fx.Node) -> fx.Node:
        in_order = call(aten.permute.default, base, self._order(node, base))
        return call(aten.reshape.default, in_order, [-1])

    def _places(self, node: fx.Node, call: Call, base: fx.Node) -> fx.Node:
        """For each element of the strided view, how far it is from the start of `base`."""
        given = arguments(node)
        viewed, whole = self._traced(given["self"]), self._traced(base)
        if viewed.dtype != whole.dtype:
            raise _refusal(node, "memory that was viewed as another dtype")
        start = given["storage_offset"]
        start = viewed.storage_offset() if start is None else start
        if isinstance(start, torch.SymInt) or not isinstance(whole.storage_offset(), int):
            raise _refusal(node, "the storage offset of a tensor with dynamic sizes")

        def traced(number: Any) -> Any:
            return value(number) if isinstance(number, fx.Node) else number

        sizes, strides = given["size"], given["stride"]
        first = traced(start) - whole.storage_offset()
        last = first + sum((traced(n) - 1) * traced(s) for n, s in zip(sizes, strides, strict=True))
        # Indexing checks `last` again as the model runs.
        outside = not statically_known_true(first >= 0) and whole.storage_offset() > 0
        if (outside or statically_known_true(last >= whole.numel())) and 0 not in sizes:
            raise _refusal(node, "memory outside the tensor that it is given")

        places = call(aten.full.default, [], -whole.storage_offset(), dtype=torch.int64)
        places = call(aten.add.Tensor, places, start)
        for size, stride in zip(sizes, strides, strict=True):
            steps = call(aten.mul.Tensor, call(aten.arange.default, size), stride)
            places = call(aten.add.Tensor, call(aten.unsqueeze.default, places, -1), steps)
        return places


def _is_view(node: fx.Node) -> bool:
    if node.target is operator.getitem:
        return _is_view(node.all_input_nodes[0])
    return bool(getattr(node.target, "is_view", False))


def _size(call: Call, tensor: fx.Node, axis: int) -> int | fx.Node:
    size = value(tensor).shape[axis]
    return size if isinstance(size, int) else call(aten.sym_size.int, tensor, axis)


def _refusal(node: fx.Node, what: str) -> Error:
    return Error(
        f"{node.target} reads {what}{coverage.source_line(node.meta.get('stack_trace'))}\n"
        "Wick lays tensors out in its own way. Write that step with slices or indexing."
    )


_RULES: dict[Any, Callable[[_Rewriter, fx.Node, Call], fx.Node]] = {
    aten.as_strided.default: _Rewriter.read,
    aten.as_strided_copy.default: _Rewriter.read,
    aten.as_strided_scatter.default: _Rewriter.write,
    aten.sym_stride.int: _Rewriter.stride,
    aten.sym_storage_offset.default: _Rewriter.offset,
}
