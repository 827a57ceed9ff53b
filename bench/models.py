"""The models that are timed, and how each is run."""

from __future__ import annotations

from dataclasses import dataclass

import torch

from bench.decoder import Decoder
from examples.pretrained import MODELS as PRETRAINED
from examples.pretrained import Pretrained

Tensors = dict[str, torch.Tensor]

CALIBRATION_SAMPLES = 4


@dataclass(frozen=True)
class Model:
    source: Pretrained | Decoder
    precisions: tuple[str, ...] = ("fp32",)
    threads: tuple[int, ...] = (1,)
    """The thread counts that its first precision gets, unless others are asked for."""
    has_attention: bool = False
    held_out: bool = False
    """Whether it stays out of the geometric means, as a check that gains are general."""

    def calibration(self) -> list[Tensors] | None:
        """Samples for int8, which differ from the timed input. A transformer's int8 is dynamic."""
        if self.has_attention or isinstance(self.source, Decoder):
            return None
        batch = self.source.inputs(CALIBRATION_SAMPLES)
        return [
            {name: tensor[index, None].clone() for name, tensor in batch.items()}
            for index in range(CALIBRATION_SAMPLES)
        ]


MODELS = {
    "resnet18": Model(PRETRAINED["resnet18"], ("fp32", "int8"), threads=(1, 2)),
    "mobilenetv2": Model(PRETRAINED["mobilenetv2"]),
    "vit": Model(PRETRAINED["vit"], threads=(1, 2), has_attention=True),
    "minilm": Model(PRETRAINED["minilm"], ("fp32", "int8"), has_attention=True),
    "whisper": Model(PRETRAINED["whisper"], has_attention=True),
    "distilgpt2": Model(Decoder("distilbert/distilgpt2", 128), has_attention=True),
    "convnext": Model(PRETRAINED["convnext"], held_out=True),
    "unet": Model(PRETRAINED["unet"], held_out=True),
    "smollm2": Model(
        Decoder("HuggingFaceTB/SmolLM2-135M-Instruct", 1024), ("int4",), has_attention=True
    ),
}
