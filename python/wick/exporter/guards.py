"""Turns the assumptions that export made about sizes into checks in the generated code.

With Dim.AUTO, a model that branches on `rows * columns < 1000` exports one branch and records that
rule as Python source. No range on a single size can say it, and a size that breaks it would
silently take the wrong branch.
"""

from __future__ import annotations

import ast
import re

from torch.export import ExportedProgram

from wick.errors import Error
from wick.exporter import c_text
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


def checks(program: ExportedProgram, entry: Entry, variables: list[str]) -> str:
    """`variables` are the generated code's names for the entry point's inputs."""
    lines = []
    for rule in program._guards_code:
        # Wick takes any strides, and the other rules are about inputs that export has fixed.
        if ".size()" not in rule or re.search(r"\.(stride|storage_offset)\(", rule):
            continue
        translator = _Translator(entry, variables)
        try:
            condition = translator.to_c(ast.parse(rule, mode="eval").body)
        except (KeyError, IndexError, SyntaxError):
            raise Error(
                f"export assumed that {rule}, which Wick cannot check; "
                "give those sizes a named Dim with bounds"
            ) from None
        names = " and ".join(map(repr, dict.fromkeys(translator.names)))
        readable = re.sub(r"L\['(\w+)'\]", r"\1", rule).replace(".size()", ".shape")
        message = f"input {names}: the sizes break a rule that export recorded, {readable}"
        lines.append(f"    WICK_CHECK({condition}, {c_text.string(message)});\n")
    return "".join(lines)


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
