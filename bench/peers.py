"""The settings that are tried for each peer, and the file that each needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.contestant import Settings
from bench.convert import Recipe
from bench.decoder import Decoder
from bench.models import MODELS


@dataclass(frozen=True)
class Plan:
    """How one peer runs one model."""

    recipes: dict[str, Recipe]
    """For each value of the setting `graph`, the likeliest first."""
    file_name: str
    options: dict[str, Sequence[str]] = field(default_factory=dict)
    """The settings that need no other file."""

    @property
    def choices(self) -> dict[str, Sequence[str]]:
        return {"graph": list(self.recipes), **self.options}

    def file(self, settings: Settings) -> Path:
        return self.recipes[settings["graph"]].folder() / self.file_name


def onnxruntime(name: str, precision: str) -> Plan:
    model = MODELS[name]
    if precision == "int4":
        variants = {"accuracy4": "4", "accuracy0": "0"}
    else:
        graphs = ["fused", "opset18", "opset23"] if model.has_attention else ["opset18"]
        if isinstance(model.source, Decoder):
            graphs.remove("opset23")  # Its attention is onnxruntime's own already.
        elif precision == "int8":
            graphs = [f"{graph}-{weights}" for graph in graphs[:2] for weights in ("s7", "u8")]
        variants = dict(zip(graphs, graphs, strict=True))
    recipes = {key: Recipe("to_onnx", name, precision, value) for key, value in variants.items()}
    # The last level only changes the layout of convolutions.
    levels = ["all"] if model.has_attention else ["all", "extended"]
    return Plan(recipes, "model.onnx", {"level": levels})


def executorch(name: str, precision: str) -> Plan | None:
    if precision == "int4":
        return None
    model = MODELS[name]
    is_encoder = model.has_attention and not isinstance(model.source, Decoder)
    graphs = ["flash", "plain"] if is_encoder else ["plain"]
    return Plan(
        {each: Recipe("to_executorch", name, precision, each) for each in graphs}, "model.pte"
    )


def aotinductor(name: str, precision: str, threads: int) -> Plan | None:
    if precision == "int4":
        return None
    return Plan({"library": Recipe("to_aoti", name, precision, f"library-{threads}")}, "model.so")


def litert(name: str, precision: str) -> Plan | None:
    if precision == "int4":
        return None
    return Plan({"plain": Recipe("to_litert", name, precision)}, "model.tflite")
