"""An ExecuTorch program, with all that XNNPACK takes handed to it.

The variant "flash" leaves attention to ExecuTorch's own fused operator.
"""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any

import torch
from executorch import exir
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from executorch.backends.xnnpack.utils.configs import (
    get_transform_passes,
    get_xnnpack_edge_compile_config,
)

from bench.convert import Recipe
from bench.convert.flat import flat, quantized
from bench.decoder import Decoder, PeerStep
from bench.models import MODELS

importlib.import_module("executorch.extension.llm.custom_ops.custom_ops")


class _Step(PeerStep):
    """As in ExecuTorch's own language models: the cache is state, and its used part is read."""

    def __init__(self, decoder: Decoder) -> None:
        super().__init__(decoder)
        for index, tensor in enumerate(super().empty_cache()):
            self.register_buffer(f"cache_{index}", tensor.transpose(1, 2).contiguous())

    def empty_cache(self) -> list[torch.Tensor]:
        return []

    def forward(self, token: torch.Tensor, position: torch.Tensor) -> Any:
        used = position[0].item()

        def attend(layer: int, *new: torch.Tensor) -> Any:
            query, key, value = (tensor.view(1, 1, -1, self.head_size) for tensor in new)
            keys, values = (getattr(self, f"cache_{2 * layer + side}") for side in (0, 1))
            torch.ops.llama.update_cache(key, keys, used)
            torch.ops.llama.update_cache(value, values, used)
            return torch.ops.llama.custom_sdpa(query, keys, values, used, None, 0.0, True)

        return (self.logits(token, position, attend),)


def _flash_attention(
    layer: Any, *tensors: torch.Tensor, scaling: float | None = None, **_: object
) -> Any:
    query, key, value = (tensor.transpose(1, 2).contiguous() for tensor in tensors[:3])
    mask = tensors[3]
    if mask is not None:
        mask = torch.where(mask[0, 0], 0.0, -1e9).contiguous()
    return torch.ops.llama.custom_sdpa(query, key, value, 0, mask, 0.0, False, scaling), None


def _use_flash_attention(network: Any) -> None:
    import transformers

    transformers.AttentionInterface.register("executorch", _flash_attention)
    transformers.AttentionMaskInterface.register("executorch", transformers.masking_utils.sdpa_mask)
    for module in network.modules():
        if isinstance(module, transformers.PreTrainedModel):
            module.set_attn_implementation("executorch")


@torch.no_grad()
def convert(recipe: Recipe, folder: Path) -> None:
    module, example = flat(recipe.model, _Step)
    if recipe.variant == "flash":
        _use_flash_attention(module)
    if recipe.precision == "int8":
        is_dynamic = MODELS[recipe.model].calibration() is None
        config = xnnpack_quantizer.get_symmetric_quantization_config(
            is_per_channel=True, is_dynamic=is_dynamic
        )
        quantizer = xnnpack_quantizer.XNNPACKQuantizer().set_global(config)
        if is_dynamic:
            # This would turn the integers of a mask into floats, and only static ranges need it.
            quantizer.transform_for_annotation = lambda graph: graph
        module = quantized(recipe.model, module, example, quantizer)
    edge = exir.to_edge_transform_and_lower(
        torch.export.export(module, example),
        transform_passes=get_transform_passes(),
        partitioner=[XnnpackPartitioner()],
        compile_config=get_xnnpack_edge_compile_config(skip_dim_order=True),
    )
    with (folder / "model.pte").open("wb") as file:
        edge.to_executorch().write_to_file(file)
