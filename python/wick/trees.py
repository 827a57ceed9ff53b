"""How a model's flat ports nest in Python.

A tree is JSON with one key: {"port": index}, {"value": constant}, {"tuple": trees},
{"list": trees} or {"dict": [key, tree] pairs}. The inputs are a dict of the model's parameters.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from wick.errors import Error


def fill(tree: Any, leaves: Sequence[Any]) -> Any:
    """Puts `leaves` in their places."""
    ((kind, content),) = tree.items()
    if kind == "port":
        return leaves[content]
    if kind == "value":
        return content
    if kind == "dict":
        return {key: fill(child, leaves) for key, child in content}
    children = [fill(child, leaves) for child in content]
    return tuple(children) if kind == "tuple" else children


def bind(tree: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
    """Flattens a call's arguments into the order of the ports."""
    names = [name for name, _ in tree["dict"]]
    if len(args) > len(names):
        raise Error(f"{len(args)} arguments; the model takes {len(names)}: {_quoted(names)}")
    given = dict(zip(names, args, strict=False))
    if repeated := [name for name in kwargs if name in given]:
        raise Error(f"input {_quoted(repeated)}: given both by position and by name")
    return list(_flatten(tree, {**given, **kwargs}, ""))


def _flatten(tree: Any, value: Any, path: str) -> Iterator[Any]:
    ((kind, content),) = tree.items()
    if kind == "port":
        yield value
    elif kind == "value":
        if not isinstance(value, bool | int | float | str | None) or value != content:
            raise Error(f"input {path!r}: {value!r}; it was exported as the constant {content!r}")
    elif kind == "dict":
        yield from _flatten_fields(dict(content), value, path)
    else:
        if not isinstance(value, list | tuple) or len(value) != len(content):
            raise Error(f"input {path!r}: it must be a {kind} of {len(content)}")
        for index, (child, item) in enumerate(zip(content, value, strict=True)):
            yield from _flatten(child, item, f"{path}.{index}")


def _flatten_fields(children: dict[Any, Any], value: Any, path: str) -> Iterator[Any]:
    prefix = f"{path}." if path else ""
    if not isinstance(value, Mapping):  # A named tuple or a dataclass.
        value = {key: getattr(value, key) for key in children if hasattr(value, str(key))}
    for key in value:
        if key not in children:
            name = f"{prefix}{key}"
            raise Error(f"input {name!r}: unknown; the model takes {_quoted(list(children))}")
    for key, child in children.items():
        name = f"{prefix}{key}"
        if key in value:
            yield from _flatten(child, value[key], name)
        elif "value" not in child:
            raise Error(f"input {name!r}: missing; the model takes {_quoted(list(children))}")


def _quoted(names: Sequence[Any]) -> str:
    return ", ".join(map(repr, names))
