"""A model's ports: their names, how they nest, and the rules for their sizes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import sympy
import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import ConstantArgument, InputKind, OutputKind
from torch.utils._pytree import TreeSpec

from wick import dtypes
from wick.errors import Error
from wick.exporter.graph import Graph, value
from wick.manifest import Entry, Port, Size

MAX_RANK = 16


def describe(name: str, program: ExportedProgram, graph: Graph) -> Entry:
    call = program.module_call_graph[0].signature
    assert call is not None
    specs = program.graph_signature
    given = [spec.arg for spec in specs.input_specs if spec.kind == InputKind.USER_INPUT]
    returned = [spec.arg for spec in specs.output_specs if spec.kind == OutputKind.USER_OUTPUT]

    args, kwargs = call.in_spec.children()
    positional = (call.forward_arg_names or [])[: args.num_children]
    positional += [f"input{index}" for index in range(len(positional), args.num_children)]
    parameters = zip(
        [*positional, *kwargs.context], [*args.children(), *kwargs.children()], strict=True
    )
    inputs = _Namer(given)
    input_tree = {"dict": [[name, inputs.tree(spec, name)] for name, spec in parameters]}
    outputs = _Namer(returned)
    output_tree = outputs.tree(call.out_spec, "")

    sizes = _Sizes(program)
    results: Any = graph.module.graph.output_node().args[0]
    input_ports = [
        sizes.port(name, value(node), True, node in graph.mutated)
        for name, node in zip(inputs.names, graph.inputs, strict=True)
    ]
    output_ports = [
        sizes.port(name, value(node), False, False)
        for name, node in zip(outputs.names, results, strict=True)
    ]
    return Entry(name, input_ports, output_ports, input_tree, output_tree)


class _Namer:
    """Walks a pytree, naming each tensor by its path."""

    def __init__(self, leaves: Sequence[object]) -> None:
        self._leaves: Iterator[object] = iter(leaves)
        self.names: list[str] = []

    def tree(self, spec: TreeSpec, path: str) -> Any:
        if spec.is_leaf():
            leaf = next(self._leaves)
            if isinstance(leaf, ConstantArgument):
                return {"value": leaf.value}
            name = path or "output"
            while name in self.names:  # Such as {"a.b": x, "a": {"b": y}}.
                name += "_"
            self.names.append(name)
            return {"port": len(self.names) - 1}

        keys = _keys(spec)
        if keys is not None:
            paths = [f"{path}.{key}" if path else str(key) for key in keys]
            children = map(self.tree, spec.children(), paths)
            return {"dict": [[key, child] for key, child in zip(keys, children, strict=True)]}
        prefix = f"{path}." if path else "output"
        items = [self.tree(child, f"{prefix}{i}") for i, child in enumerate(spec.children())]
        return {"list" if spec.type is list else "tuple": items}


def _keys(spec: TreeSpec) -> list[str | int] | None:
    """The field names of a dict, a library's output class, a named tuple or a dataclass."""
    context = spec.context
    candidates: list[Any] = [getattr(context, "_fields", None), context]
    if isinstance(context, list | tuple):
        candidates += list(context[:2])
    for keys in candidates:
        fits = isinstance(keys, list | tuple) and len(keys) == spec.num_children
        if fits and all(isinstance(key, str | int) for key in keys):
            return list(keys)
    return None


class _Sizes:
    def __init__(self, program: ExportedProgram) -> None:
        self._ranges = program.range_constraints
        self._names: dict[sympy.Symbol, str] = {}

    def port(self, name: str, example: torch.Tensor, is_input: bool, mutated: bool) -> Port:
        what = f"{'input' if is_input else 'output'} {name!r}"
        dtype = dtypes.name(example.dtype)
        if dtype not in dtypes.ALL:
            raise Error(f"{what} has dtype {dtype}, which Wick lacks; convert it in the model")
        if example.dim() > MAX_RANK:
            raise Error(f"{what} has rank {example.dim()}; Wick stops at {MAX_RANK}")
        shape = [self._size(size, is_input) for size in example.shape]
        if is_input and any(size.min != size.max and size.symbol is None for size in shape):
            raise Error(f"{what} has a size that Wick cannot check; give it a Dim of its own")
        return Port(name, dtype, shape, mutated)

    def _size(self, size: Any, is_input: bool) -> Size:
        """`size` is an int or a SymInt."""
        expression = sympy.Integer(size) if isinstance(size, int) else size.node.expr
        if expression.is_Integer:
            return Size(int(expression), int(expression))
        offset, term = expression.as_coeff_Add()
        scale, symbol = term.as_coeff_Mul()
        linear = symbol.is_Symbol and scale.is_Integer and scale > 0 and offset.is_Integer
        if not linear or not (is_input or symbol in self._names):
            return Size(0, None)

        bounds = self._ranges.get(symbol) or size.node.shape_env.var_to_range[symbol]
        low = int(bounds.lower)
        high = int(bounds.upper) if bounds.upper < 2**62 // scale else None
        # Dim.AUTO and Dim.DYNAMIC record "2 or more", though PyTorch then runs them at 1 too.
        if low == 2 and high is None:
            low = 1
        scale, offset = int(scale), int(offset)
        name = self._names.setdefault(symbol, f"s{len(self._names)}")
        top = None if high is None else scale * high + offset
        return Size(max(scale * low + offset, 0), top, name, scale, offset)
