"""Finds the steps that were traced in a way that is wrong for a size of 0 or 1.

PyTorch traces as though each dynamic size were 2 or more, and records no rule that follows from
that. So the code for `x[1]` or `x[:2]` would read outside an `x` of one row. Each step is tried
again here at the small sizes, on tensors that have no data.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import sympy
import torch
from torch import fx
from torch._ops import OpOverload
from torch.utils._pytree import tree_leaves, tree_map

# It stands for a size that depends on the data.
_ANY_SIZE = 3

# They are tried from the largest sizes down.
_MOST_TRIALS = 250

_SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)

Sizes = Mapping[sympy.Symbol, int]


@dataclass(frozen=True)
class _Tensor:
    dtype: torch.dtype
    shape: tuple[Any, ...]


@dataclass(frozen=True)
class _Step:
    operator: OpOverload
    arguments: Any
    results: list[_Tensor]

    def holds(self, sizes: Sizes) -> bool:
        """Whether eager PyTorch takes these sizes, and gives the shapes that were traced."""

        def concrete(item: Any) -> Any:
            if isinstance(item, _Tensor):
                shape = [concrete(size) for size in item.shape]
                return torch.empty(shape, dtype=item.dtype, device="meta")
            if isinstance(item, sympy.Basic):
                known = {s: sympy.Integer(sizes.get(s, _ANY_SIZE)) for s in item.free_symbols}
                number = item.xreplace(known)
                kind = bool if number.is_Boolean else int if number.is_Integer else float
                return kind(number)
            return torch.device("meta") if isinstance(item, torch.device) else item

        try:
            args, kwargs = tree_map(concrete, self.arguments)
            results = tree_leaves(self.operator(*args, **kwargs))
            shapes = [each.shape for each in results if isinstance(each, torch.Tensor)]
            return shapes == [concrete(each).shape for each in self.results]
        except Exception:
            return False

    @functools.cached_property
    def sizes(self) -> list[sympy.Basic]:
        leaves = tree_leaves(self.arguments)
        parts = (part for leaf in leaves for part in getattr(leaf, "shape", [leaf]))
        return list(dict.fromkeys(part for part in parts if isinstance(part, sympy.Basic)))

    @functools.cached_property
    def symbols(self) -> set[sympy.Symbol]:
        return {symbol for size in self.sizes for symbol in size.free_symbols}


def rules(module: fx.GraphModule, examples: Sizes, least: Sizes) -> Iterator[tuple[Any, str]]:
    """Each rule that the sizes must keep, with the operator that needs it."""
    for step in _distinct_steps(module):
        for size in (0, 1):
            small = {s: size for s in sorted(step.symbols, key=str) if least.get(s, 2) <= size}
            # A step that fails for the example too is one that needs data.
            if not small or step.holds({**examples, **small}) or not step.holds(examples):
                continue
            # One size alone is not tried first, since a recorded rule may tie it to the others.
            alone = [s for s in small if not step.holds({**examples, s: size})]
            for group in [[s] for s in alone] or [list(small)]:
                differences = (sympy.Ne(s, size, evaluate=False) for s in group)
                yield sympy.Or(*differences), str(step.operator)
        for size in step.sizes:
            if (bound := _joint_bound(step, size, examples, least)) is not None:
                yield sympy.Gt(size, bound, evaluate=False), str(step.operator)


def _joint_bound(step: _Step, size: sympy.Basic, examples: Sizes, least: Sizes) -> int | None:
    """The largest value of a size such as `a + b` that the step cannot take, if there is one."""
    symbols = sorted(size.free_symbols, key=str)
    if len(symbols) < 2 or not isinstance(size, sympy.Expr) or not set(symbols) <= least.keys():
        return None
    assumed = {s: sympy.Integer(max(least[s], 2)) for s in symbols}
    # One way to reach each value below the lowest that tracing foresaw.
    ways: dict[int, Sizes] = {}
    choices = (sorted({least[s], max(least[s], 1), assumed[s]}, reverse=True) for s in symbols)
    for values in itertools.islice(itertools.product(*choices), _MOST_TRIALS):
        way = dict(zip(symbols, map(sympy.Integer, values), strict=True))
        if (value := size.xreplace(way)).is_Integer and value < size.xreplace(assumed):
            ways.setdefault(int(value), way)
    failing = [value for value, way in ways.items() if not step.holds({**examples, **way})]
    return max(failing) if failing and step.holds({**examples, **assumed}) else None


def _distinct_steps(module: fx.GraphModule) -> Iterator[_Step]:
    seen = set()
    graphs = (each.graph for each in module.modules() if isinstance(each, fx.GraphModule))
    for node in (node for graph in graphs for node in graph.nodes):
        results = [each for each in tree_leaves(_described(node)) if isinstance(each, _Tensor)]
        if not isinstance(node.target, OpOverload) or not results:
            continue
        arguments = tree_map(_described, (node.args, node.kwargs))
        if (key := (node.target, repr(arguments))) not in seen:
            seen.add(key)
            yield _Step(node.target, arguments, results)


def _described(item: Any) -> Any:
    if isinstance(item, fx.Node):
        return tree_map(_described, item.meta.get("val"))
    if isinstance(item, torch.Tensor):
        return _Tensor(item.dtype, tuple(map(_described, item.shape)))
    return item.node.expr if isinstance(item, _SYMBOLIC) else item
