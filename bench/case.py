"""What is timed: a model, its inputs, and the answers that PyTorch gives."""

from __future__ import annotations

from dataclasses import dataclass

import torch

from examples.pretrained import MODELS, Pretrained

BATCH = 1
TOKENS = 128
TOLERANCE = 1e-4


class WrongOutput(Exception):
    pass


@dataclass(frozen=True)
class Case:
    name: str
    model: Pretrained
    inputs: dict[str, torch.Tensor]
    expected: dict[str, torch.Tensor]

    @staticmethod
    def named(name: str) -> Case:
        model = MODELS[name]
        inputs = model.inputs(BATCH, tokens=TOKENS)
        with torch.no_grad():
            return Case(name, model, inputs, dict(model.module()(**inputs)))


def check(actual: dict[str, torch.Tensor], expected: dict[str, torch.Tensor]) -> float:
    """Returns the worst error as a share of its output's largest value, if within TOLERANCE."""
    layouts = [
        {name: (t.dtype, t.shape) for name, t in side.items()} for side in (actual, expected)
    ]
    if layouts[0] != layouts[1]:
        raise WrongOutput(f"got {layouts[0]}; PyTorch gives {layouts[1]}")
    worst = 0.0
    for name, tensor in expected.items():
        error = float((actual[name] - tensor).abs().max() / tensor.abs().max())
        if not error <= TOLERANCE:  # NaN fails too.
            raise WrongOutput(
                f"{name} is off by {error:.1e} of its scale; the limit is {TOLERANCE}"
            )
        worst = max(worst, error)
    return worst
