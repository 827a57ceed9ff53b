"""Rewrites the steps of a PT2E graph for which Inductor gives other answers than eager does."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, fx

from wick.exporter import tracing
from wick.exporter.graph import Graph, arguments


def rewrite(graph: Graph) -> None:
    for module in graph.modules():
        for node in list(module.graph.nodes):
            if rule := _RULES.get(str(node.target)):
                rule(graph, node)


def _choose_range(graph: Graph, node: fx.Node) -> None:
    """Inductor's version forgets that the range takes in 0."""
    input, low, high, least_scale, _ = arguments(node).values()

    def choose(x: Tensor) -> list[Tensor]:
        least, most = x.amin().clamp(max=0).reshape(1), x.amax().clamp(min=0).reshape(1)
        scale = ((most - least) / (high - low)).float().clamp(min=least_scale)
        zero = (low - (least / scale).round()).clamp(low, high)
        return [scale.double(), zero.long()]

    results, _ = tracing.inline(graph, node, choose, [input])
    user: Any
    for user in list(node.users):
        user.replace_all_uses_with(results[user.args[1]])


def _quantize(graph: Graph, node: fx.Node) -> None:
    """Inductor's version adds the zero point before it rounds, and ignores a reduced range."""
    input, scale, zero, low, high, dtype = arguments(node).values()

    def quantize(x: Tensor, *parameters: Tensor) -> list[Tensor]:
        if parameters:
            per_step = parameters[0].double().reciprocal().float().reshape(())
            shift = parameters[1].float().reshape(())
        else:
            per_step, shift = 1.0 / scale, zero
        return [torch.clamp((x.float() * per_step).round() + shift, low, high).to(dtype)]

    operands = [input, scale, zero] if isinstance(scale, fx.Node) else [input]
    (result,), _ = tracing.inline(graph, node, quantize, operands)
    node.replace_all_uses_with(result)


_RULES = {
    "quantized_decomposed.choose_qparams.tensor": _choose_range,
    "quantized_decomposed.quantize_per_tensor.default": _quantize,
    "quantized_decomposed.quantize_per_tensor.tensor": _quantize,
}
