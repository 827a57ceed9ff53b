"""A model in the form that every peer's converter takes: tensors in order, in and out."""

from __future__ import annotations

from collections.abc import Callable

import torch

from bench.decoder import Decoder, PeerStep, step_inputs
from bench.models import MODELS

Example = tuple[torch.Tensor, ...]


class _Flat(torch.nn.Module):
    def __init__(self, network: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(self.network(**dict(zip(self.names, inputs, strict=True))).values())


def flat(name: str, step: Callable[[Decoder], PeerStep]) -> tuple[torch.nn.Module, Example]:
    """The module and its example. A decoder takes the form `step`, with its cache passed last."""
    source = MODELS[name].source
    if isinstance(source, Decoder):
        module = step(source).eval()
        return module, (*step_inputs(1, 1).values(), *module.empty_cache())
    inputs = source.inputs(batch=1)
    return _Flat(source.module(), list(inputs)).eval(), tuple(inputs.values())


def quantized(
    name: str, module: torch.nn.Module, example: Example, quantizer: object
) -> torch.nn.Module:
    """PyTorch's own flow, which ExecuTorch and AOTInductor share."""
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

    observed = prepare_pt2e(torch.export.export(module, example).module(), quantizer)
    samples = MODELS[name].calibration()
    for sample in [tuple(each.values()) for each in samples] if samples else [example]:
        observed(*sample)
    result: torch.nn.Module = convert_pt2e(observed)
    return result
