"""What is timed: a model's inputs, and the answers that PyTorch gives."""

from __future__ import annotations

from dataclasses import dataclass, field

import torch

from bench.convert import Recipe
from bench.decoder import USED_LENGTH, step_inputs
from bench.models import Tensors

TOLERANCE = 1e-4
QUANTIZED_TOLERANCE = 0.1


class WrongOutput(Exception):
    pass


@dataclass(frozen=True)
class Case:
    name: str
    inputs: Tensors
    expected: Tensors
    multiply_adds: int = 0
    text: list[int] = field(default_factory=list)
    """A decoder's tokens, of which `inputs` holds one."""
    perplexity: float | None = None
    """Eager PyTorch's, on `text`."""

    @staticmethod
    def named(name: str) -> Case:
        return Case(name, **torch.load(Recipe("reference", name).folder() / "case.pt"))

    def steps(self) -> list[Tensors]:
        """The runs that lead up to the timed one, which is last."""
        earlier = self.text[:USED_LENGTH]
        return [*map(step_inputs, earlier, range(USED_LENGTH)), self.inputs]


def check(actual: Tensors, expected: Tensors, precision: str = "fp32") -> float:
    """Returns the worst output's error, if it is within the precision's tolerance.

    For fp32 that is the largest difference, as a share of the output's largest value. Otherwise it
    is one minus the correlation, so an offset that all of a model's logits share earns nothing.
    """
    layouts = [
        {name: (t.dtype, t.shape) for name, t in side.items()} for side in (actual, expected)
    ]
    if layouts[0] != layouts[1]:
        raise WrongOutput(f"got {layouts[0]}; PyTorch gives {layouts[1]}")
    worst = 0.0
    for name, tensor in expected.items():
        if precision == "fp32":
            error = float((actual[name] - tensor).abs().max() / tensor.abs().max())
            limit, measure = TOLERANCE, "of its scale"
        else:
            error = 1 - float(torch.stack([actual[name], tensor]).flatten(1).corrcoef()[0, 1])
            limit, measure = QUANTIZED_TOLERANCE, "from a correlation of 1"
        if not error <= limit:  # NaN fails too.
            raise WrongOutput(f"{name} is off by {error:.1e} {measure}; the limit is {limit}")
        worst = max(worst, error)
    return worst
