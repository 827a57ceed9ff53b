"""A LiteRT model, from litert-torch and, for int8, ai-edge-quantizer."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

import ai_edge_quantizer.recipe
import litert_torch
import torch
from litert_torch.generative.custom_ops.dynamic_update_slice import dynamic_update_slice

from bench.convert import Recipe
from bench.convert.flat import flat
from bench.decoder import PeerStep
from bench.models import MODELS


class _Step(PeerStep):
    """As in LiteRT's own language models: the cache goes in, and comes out updated."""

    def forward(self, token: torch.Tensor, position: torch.Tensor, *cache: torch.Tensor) -> Any:
        zero = torch.zeros((), dtype=torch.int32)
        start = [zero, zero, position[0], zero]
        updated: list[torch.Tensor] = []

        def attend(
            layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor
        ) -> torch.Tensor:
            keys = dynamic_update_slice(cache[2 * layer], key, start)
            values = dynamic_update_slice(cache[2 * layer + 1], value, start)
            updated.extend((keys, values))
            return self.masked_attention(query, keys, values, position)

        return self.logits(token, position, attend), *updated


def convert(recipe: Recipe, folder: Path) -> None:
    path = folder / "model.tflite"
    if recipe.precision == "int8":
        plain = dataclasses.replace(recipe, precision="fp32").folder_in_this_process()
        _quantize(recipe.model, plain / path.name, path)
        return
    module, example = flat(recipe.model, _Step)
    # LiteRT.js has no 64-bit tensors.
    example = tuple(each.int() if each.dtype == torch.int64 else each for each in example)
    litert_torch.convert(module, example).export(str(path))


def _quantize(name: str, source: Path, path: Path) -> None:
    samples = MODELS[name].calibration()
    recipes = ai_edge_quantizer.recipe
    quantizer = ai_edge_quantizer.Quantizer(
        str(source), recipes.static_wi8_ai8() if samples else recipes.dynamic_wi8_afp32()
    )
    ranges = None
    if samples:
        # Like the others, it takes and gives floats.
        for port in ("INPUT", "OUTPUT"):
            operation = ai_edge_quantizer.qtyping.TFLOperationName[port]
            quantizer.update_quantization_recipe(".*", operation, algorithm_key="no_quantize")
        feeds = [
            {f"args_{index}": tensor.numpy() for index, tensor in enumerate(sample.values())}
            for sample in samples
        ]
        ranges = quantizer.calibrate({"serving_default": feeds}, num_threads=1)
    quantizer.quantize(ranges).export_model(str(path))
