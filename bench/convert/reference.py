"""A model's inputs, eager PyTorch's answers, and the multiply-adds that it took."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from bench.convert import Recipe
from bench.decoder import USED_LENGTH, Decoder, StaticCacheStep, step_inputs
from bench.models import MODELS, Tensors

SCORED_TOKENS = 512


@torch.no_grad()
def convert(recipe: Recipe, folder: Path) -> None:
    source = MODELS[recipe.model].source
    if isinstance(source, Decoder):
        fields = _decode(source)
    else:
        module, inputs = source.module(), source.inputs(batch=1)
        fields = {
            "inputs": inputs,
            "expected": dict(module(**inputs)),
            "multiply_adds": multiply_adds(module, inputs),
        }
    torch.save(fields, folder / "case.pt")


def _decode(decoder: Decoder) -> dict[str, Any]:
    network, text = decoder.network(), decoder.text(min(decoder.capacity, SCORED_TOKENS) + 1)
    # One pass over the whole text, which needs no cache.
    logits = network(torch.tensor([text[:-1]]), use_cache=False).logits
    inputs = step_inputs(text[USED_LENGTH], USED_LENGTH)
    loss = torch.nn.functional.cross_entropy(logits[0], torch.tensor(text[1:]))
    return {
        "inputs": inputs,
        "expected": {"logits": logits[:, USED_LENGTH].clone()},
        "multiply_adds": multiply_adds(StaticCacheStep(network, USED_LENGTH + 1), inputs),
        "text": text,
        "perplexity": float(loss.exp()),
    }


def multiply_adds(module: torch.nn.Module, inputs: Tensors) -> int:
    """Those of convolutions and matrix products, done directly."""
    # The counter does not know the CPU's fused attention.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        module(**inputs)
    return int(counter.get_total_flops()) // 2
