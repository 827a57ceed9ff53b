"""Holds the rewrite over real parts to PyTorch's own samples of each complex operator.

The rewritten graph runs in eager PyTorch, so this needs no compiler.
"""

import itertools
import re

import pytest
import torch
from torch._guards import detect_fake_mode
from torch._subclasses.functional_tensor import FunctionalTensorMode, dispatch_functionalize
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils import _pytree as pytree

from wick.comparison import compare
from wick.exporter import complex_numbers
from wick.exporter.graph import Graph, aten

# Their results are random or uninitialised, or they take no plain tensors on the CPU.
UNCHECKABLE = re.compile(r"empty|jiterator|sparse|lowrank|^rand|uniform|normal$|resize")


def some_samples(op):
    samples = list(itertools.islice(op.sample_inputs("cpu", torch.complex64), 24))
    places = {0, len(samples) // 2, len(samples) - 1}
    return [sample for place, sample in enumerate(samples) if place in places]


def flat_function(op, sample):
    leaves, spec = pytree.tree_flatten((sample.input, sample.args, sample.kwargs))

    def function(*tensors):
        given = iter(tensors)
        filled = [next(given) if isinstance(leaf, torch.Tensor) else leaf for leaf in leaves]
        first, args, kwargs = pytree.tree_unflatten(filled, spec)
        results = pytree.tree_leaves(op.op(first, *args, **kwargs))
        return [result for result in results if isinstance(result, torch.Tensor)]

    return function, [leaf.contiguous().clone() for leaf in leaves if torch.is_tensor(leaf)]


def traced(function, tensors):
    """None if PyTorch cannot trace the sample, or it makes no graph of the exporter's kind."""
    try:
        functional = dispatch_functionalize(function, FunctionalTensorMode())
        module = make_fx(functional, tracing_mode="fake")(*tensors)
    except Exception:
        return None
    for node in module.graph.nodes:
        if node.target in (aten.view.default, aten._unsafe_view.default):
            node.target = aten.reshape.default
    mode = detect_fake_mode([node.meta.get("val") for node in module.graph.nodes])
    return Graph(module, mode) if mode and not module.graph.find_nodes(op="get_attr") else None


@pytest.mark.full
@pytest.mark.filterwarnings("ignore")
def test_rewritten_operators_agree_with_pytorch():
    from torch.testing._internal.common_methods_invocations import op_db

    checked, wrong = 0, {}
    for op in op_db:
        if not op.supports_dtype(torch.complex64, "cpu") or UNCHECKABLE.search(op.name):
            continue
        if op.variant_test_name == "partial_views":  # They read outside the tensors copied here.
            continue
        for sample in some_samples(op):
            function, tensors = flat_function(op, sample)
            if not (graph := traced(function, tensors)):
                continue
            with torch.no_grad():
                complex_numbers.split_into_parts(graph)
            graph.finish()
            checked += 1
            for pair in zip(graph.module(*tensors), function(*tensors), strict=True):
                if not (result := compare(*(each.resolve_neg() for each in pair))).agrees:
                    wrong[op.name] = result.text
    assert not wrong
    assert checked > 900
