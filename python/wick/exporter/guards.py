"""Turns assumptions about sizes into checks in the generated code.

With Dim.AUTO, a model that branches on `rows * columns < 1000` exports one branch and records that
rule as Python source. Tracing it again and compiling it can add more rules. No range on a single
size can say them, and a size that broke one would silently get a wrong answer.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

import sympy
import torch
from torch.export import ExportedProgram
from torch.utils._sympy.functions import FloorDiv
from torch.utils._sympy.printers import PythonPrinter

from wick.errors import Error
from wick.exporter import c_text, small_sizes
from wick.manifest import Entry

# Sizes are exact as doubles, and in doubles nothing overflows or traps.
_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "({} + {})",
    ast.Sub: "({} - {})",
    ast.Mult: "({} * {})",
    ast.Div: "({} / {})",
    ast.FloorDiv: "std::floor({} / {})",
    ast.Mod: "({0} - {1} * std::floor({0} / {1}))",
    ast.Pow: "std::pow({}, {})",
    ast.USub: "(-{})",
    ast.Not: "(!{})",
    ast.And: "({} && {})",
    ast.Or: "({} || {})",
    ast.Eq: "({} == {})",
    ast.NotEq: "({} != {})",
    ast.Lt: "({} < {})",
    ast.LtE: "({} <= {})",
    ast.Gt: "({} > {})",
    ast.GtE: "({} >= {})",
}
_FUNCTIONS = {
    **{name: f"std::{name}({{}})" for name in ("floor", "ceil", "trunc", "sqrt", "abs", "log2")},
    "max": "std::fmax({}, {})",
    "min": "std::fmin({}, {})",
    "int": "std::trunc({})",
    "round": "std::nearbyint({})",
    "float": "{}",
}


# Where PyTorch compares layouts, to see whether a tensor is dense or a view changes nothing.
_STRIDE_TESTS = re.compile(r"(_prims_common/__init__.py:\d+ in __lt__| in has_same_metadata)\)$")


class Assumptions:
    """Make it before anything traces the program again."""

    def __init__(self, program: ExportedProgram) -> None:
        # Wick takes any strides, and other rules are about inputs that export has fixed.
        self._recorded = [
            rule
            for rule in program._guards_code
            if ".size()" in rule and not re.search(r"\.(stride|storage_offset)\(", rule)
        ]
        self._module = program.graph_module
        self._squeezed = list(_squeezed_sizes(program))
        given = set(program.graph_signature.user_inputs)
        values = [
            node.meta.get("val")
            for node in program.graph.find_nodes(op="placeholder")
            if node.name in given
        ]
        tensors: list[Any] = [value for value in values if isinstance(value, torch.Tensor)]
        varying = {
            (port, dim): size.node
            for port, tensor in enumerate(tensors)
            for dim, size in enumerate(tensor.shape)
            if isinstance(size, torch.SymInt) and size.node.expr.free_symbols
        }
        self._sizes = {place: size.expr for place, size in varying.items()}
        self._examples = {place: size.hint for place, size in varying.items()}
        self._shapes: Any = next((tensors[p].shape[d].node.shape_env for p, d in self._sizes), None)
        if self._shapes and not hasattr(self._shapes, "wick_exported_guards"):
            # A rule is added only once, so a second build of this program counts from here too.
            self._shapes.wick_exported_guards = len(self._shapes.guards)

    def checks(self, entry: Entry, variables: list[str]) -> str:
        """`variables` are the generated code's names for the entry point's inputs."""
        lines = []
        sources = self._sources(entry)
        rules = dict.fromkeys([*self._recorded, *self._added(sources)], "")
        for needed, operator in small_sizes.rules(self._module, *self._symbol_values(entry)):
            rule = PythonPrinter().doprint(needed.xreplace(sources))
            rules.setdefault(rule, f", as {operator} was traced for larger sizes")
        for size in self._squeezed:
            if size.free_symbols <= sources.keys():
                rule = PythonPrinter().doprint(sympy.Ne(size.xreplace(sources), 1))
                rules[rule] = ", as squeeze would drop that dimension; squeeze the others by number"
        for rule, advice in rules.items():
            translator = _Translator(entry, variables)
            try:
                condition = translator.to_c(ast.parse(rule, mode="eval").body)
            except (KeyError, IndexError, SyntaxError):
                raise Error(
                    f"PyTorch assumed that {rule}, which Wick cannot check; "
                    "give those sizes a named Dim with bounds, or fix them"
                ) from None
            names = " and ".join(map(repr, dict.fromkeys(translator.names)))
            readable = re.sub(
                r"L\['flat_args'\]\[(\d+)\]", lambda m: entry.inputs[int(m[1])].name, rule
            )
            readable = re.sub(r"L\['(\w+)'\]", r"\1", readable).replace(".size()", ".shape")
            message = f"input {names}: the sizes break a rule that export recorded, {readable}"
            message += advice
            lines.append(f"    WICK_CHECK({condition}, {c_text.string(message)});\n")
        return "".join(lines)

    def _sources(self, entry: Entry) -> dict[sympy.Symbol, sympy.Expr]:
        """Each symbol in terms of an input's size, spelt as export spells it."""
        sources: dict[sympy.Symbol, sympy.Expr] = {}
        for (port, dim), size in self._sizes.items():
            if self._shapes.replace(size).is_number:
                raise Error(
                    f"PyTorch's compiler fixed dimension {dim} of input "
                    f"{entry.inputs[port].name!r} at {self._shapes.replace(size)}, since an "
                    "operator needs it so; export it as a fixed size"
                )
            given = sympy.Symbol(f"L['flat_args'][{port}].size()[{dim}]")
            offset, term = size.as_coeff_Add()
            scale, symbol = term.as_coeff_Mul()
            sources.setdefault(symbol, given if size == symbol else FloorDiv(given - offset, scale))
        return sources

    def _symbol_values(self, entry: Entry) -> tuple[small_sizes.Sizes, small_sizes.Sizes]:
        """Each symbol's value in the example, and the least that a run may give it."""
        examples, least = {}, {}
        for (port, dim), size in self._sizes.items():
            [symbol] = size.free_symbols
            allowed = entry.inputs[port].shape[dim]
            least[symbol] = (allowed.min - allowed.offset) // allowed.scale
            example = int(self._examples[port, dim] or allowed.min)
            examples[symbol] = (example - allowed.offset) // allowed.scale
        return examples, least

    def _added(self, sources: dict[sympy.Symbol, sympy.Expr]) -> Iterator[str]:
        """The rules that have come since export."""
        for guard in (
            self._shapes.guards[self._shapes.wick_exported_guards :] if self._shapes else ()
        ):
            if guard.expr.free_symbols <= sources.keys() and not _is_about_layout(guard):
                yield PythonPrinter().doprint(guard.expr.xreplace(sources))


def _squeezed_sizes(program: ExportedProgram) -> Iterator[sympy.Expr]:
    """Export keeps a dynamic dimension that squeeze would drop at size 1, and records no rule."""
    aten = torch.ops.aten
    for node in program.graph.nodes:
        if getattr(node.target, "overloadpacket", None) in (aten.squeeze, aten.squeeze_):
            source: Any = node.args[0]
            shape = source.meta["val"].shape
            dims: Any = node.args[1] if len(node.args) > 1 else range(len(shape))
            for dim in [dims] if isinstance(dims, int) else dims:
                size = shape[dim] if shape else 1
                if isinstance(size, torch.SymInt) and not size.node.expr.is_number:
                    yield size.node.expr


def _is_about_layout(guard: Any) -> bool:
    """Such a rule chose between two ways to the same result, and the code is right without it."""
    origin = str(guard.sloc)
    picks_atens_convolution = origin.endswith("in conv)")
    # Code that took two strides as equal would count on it, so such a rule stays.
    tests_strides = bool(_STRIDE_TESTS.search(origin)) and not isinstance(guard.expr, sympy.Eq)
    rule = guard.expr.canonical if guard.expr.is_Relational else guard.expr
    edge = {sympy.Ne: 1, sympy.Gt: 1, sympy.Ge: 2}.get(type(rule))
    # A rule about a stride, such as 24 * n != 24, is one about a size of 1 too.
    at_edge = edge is not None and rule.rhs in (edge, edge * rule.lhs.as_coeff_Mul()[0])
    return picks_atens_convolution or tests_strides or at_edge


class _Translator:
    def __init__(self, entry: Entry, variables: list[str]) -> None:
        self._entry = entry
        self._variables = variables
        self.names: list[str] = []

    def to_c(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(int() | float() as number):
                return repr(float(number))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self._apply(_OPERATORS[type(op)], [left, right])
            case ast.UnaryOp(op, operand):
                return _OPERATORS[type(op)].format(self.to_c(operand))
            case ast.BoolOp(op, values):
                return self._apply(_OPERATORS[type(op)], values)
            case ast.IfExp(test, body, orelse):
                return "({} ? {} : {})".format(*map(self.to_c, (test, body, orelse)))
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), arguments, []):
                return self._apply(_FUNCTIONS[name.removeprefix("sym_")], arguments)
            case ast.Subscript(ast.Call(ast.Attribute(tensor, "size")), ast.Constant(int() as dim)):
                port = self._port(_path(tensor))
                self.names.append(self._entry.inputs[port].name)
                return f"static_cast<double>({self._variables[port]}.size({dim}))"
        raise KeyError(node)

    def _apply(self, form: str, operands: list[ast.expr]) -> str:
        first, *rest = map(self.to_c, operands)
        for operand in rest:
            first = form.format(first, operand)
        return first if rest else form.format(first)

    def _port(self, path: list[str]) -> int:
        """Export spells an input of *args as rest[0], where its port is named rest_0."""
        ports = {_spelling([port.name]): i for i, port in enumerate(self._entry.inputs)}
        if _spelling(path) in ports:
            return ports[_spelling(path)]
        root, key, *rest = path if len(path) > 1 else [*path, ""]
        if root == "flat_args":
            return int(key)
        if root == "args":
            key = self._entry.input_tree["dict"][int(key)][0]
        return ports[_spelling([key, *rest])]


def _spelling(path: list[str]) -> str:
    return "_".join(path).replace(".", "_")


def _path(node: ast.expr) -> list[str]:
    match node:
        case ast.Name("L"):
            return []
        case ast.Subscript(owner, ast.Constant(key)) | ast.Attribute(owner, key):
            return [*_path(owner), str(key)]
    raise KeyError(node)
