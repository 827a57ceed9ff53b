"""The .pt2 file that Wick builds from, and the memory that its graph needs.

A decoder's variant is the capacity of its cache.
"""

from __future__ import annotations

import itertools
import json
from collections import Counter
from pathlib import Path

import torch
from torch.export import ExportedProgram
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils import _pytree

from bench.convert import Recipe
from bench.decoder import Decoder, StaticCacheStep, step_inputs
from bench.models import MODELS


class _Named(torch.nn.Module):
    """transformers' own type of output would have to be imported to read the file."""

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, **inputs: torch.Tensor) -> dict[str, torch.Tensor]:
        return dict(self.network(**inputs))


def convert(recipe: Recipe, folder: Path) -> None:
    source = MODELS[recipe.model].source
    module: torch.nn.Module
    if isinstance(source, Decoder):
        module = StaticCacheStep(source.network(), int(recipe.variant))
        # Only a strict export sees that the cache's tensors are the buffers.
        program = torch.export.export(module, (), step_inputs(1, 1), strict=True)
    else:
        module = _Named(source.module())
        program = torch.export.export(module, (), source.inputs(batch=1))
    torch.export.save(program, folder / "model.pt2")

    uses = Counter(tensor for _, tensor in module.named_parameters(remove_duplicate=False))
    sizes = {
        "parameters": sum(tensor.nbytes for tensor in uses),
        "tied": sum(tensor.nbytes for tensor, count in uses.items() if count > 1),
        "buffers": sum(tensor.nbytes for tensor in module.buffers()),
        "activations": peak_live_bytes(program),
    }
    (folder / "bytes.json").write_text(json.dumps(sizes), encoding="utf-8")


def peak_live_bytes(program: ExportedProgram) -> int:
    """The most that inputs and results hold at once, if each is freed after its last use.

    Views and results written in place share their storage, so they add nothing.
    """
    nodes = list(program.graph.nodes)
    stored: set[StorageWeakRef] = set()
    first: dict[StorageWeakRef, int] = {}
    last: dict[StorageWeakRef, int] = {}
    sizes: dict[StorageWeakRef, int] = {}
    for time, node in enumerate(nodes):
        for source in (node, *node.all_input_nodes):
            for value in _pytree.tree_leaves(source.meta.get("val")):
                if isinstance(value, torch.Tensor):
                    key = StorageWeakRef(value.untyped_storage())
                    first.setdefault(key, time)
                    last[key], sizes[key] = time, value.untyped_storage().nbytes()
                    if (
                        node.op == "placeholder"
                        and node.name not in program.graph_signature.user_inputs
                    ):
                        stored.add(key)
    changes = [0] * (len(nodes) + 1)
    for key in sizes.keys() - stored:
        changes[first[key]] += sizes[key]
        changes[last[key] + 1] -= sizes[key]
    return max(itertools.accumulate(changes))
