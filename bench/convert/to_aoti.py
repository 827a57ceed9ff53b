"""Stock AOTInductor's shared library, with weights frozen and packed for oneDNN or MKL.

The variant ends in the thread count, as in "library-1".
"""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import torch
import torch._inductor
from torch._inductor import cpu_vec_isa

from bench.convert import Recipe
from bench.convert.flat import flat, quantized
from bench.decoder import PeerStep
from bench.models import MODELS
from bench.native_worker import SLEEF


class _Step(PeerStep):
    """The cache is the caller's, and is written in place."""

    def forward(self, token: torch.Tensor, position: torch.Tensor, *cache: torch.Tensor) -> Any:
        def attend(
            layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor
        ) -> torch.Tensor:
            keys = cache[2 * layer].index_copy_(2, position, key)
            values = cache[2 * layer + 1].index_copy_(2, position, value)
            return self.masked_attention(query, keys, values, position)

        return (self.logits(token, position, attend),)


@torch.no_grad()
def convert(recipe: Recipe, folder: Path) -> None:
    # With conda-forge's torch, Inductor's probe for vector instructions fails without this.
    if SLEEF.exists():
        os.environ["LD_PRELOAD"] = str(SLEEF)
    if not cpu_vec_isa.pick_vec_isa():
        raise RuntimeError("Inductor cannot compile vector code here; it needs g++ and Sleef")

    threads = recipe.variant.split("-")[-1]
    module, example = flat(recipe.model, _Step)
    if recipe.precision == "int8":
        module = quantized(recipe.model, module, example, _quantizer(recipe.model))
    options: dict[str, Any] = {"freezing": True, "cpp.threads": int(threads), "compile_threads": 1}
    with tempfile.TemporaryDirectory() as scratch:
        options["aot_inductor.output_path"] = f"{scratch}/model.so"
        graph = torch.export.export(module, example).module()
        torch._inductor.aot_compile(graph, example, options=options)
        code = "".join(path.read_text(encoding="utf-8") for path in Path(scratch).glob("*.cpp"))
        if "at::vec::" not in code:
            raise RuntimeError("Inductor's code is not vectorised")
        shutil.move(f"{scratch}/model.so", folder)
        # Describes calls to operators that have no C function.
        for path in Path(scratch).glob("*.wrapper.json"):
            shutil.move(path, folder / "model.json")
    torch.save(example[2:] if isinstance(module, PeerStep) else (), folder / "cache.pt")


def _quantizer(name: str) -> object:
    from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86

    # Without VNNI, oneDNN saturates unless activations keep to 7 bits.
    config = x86.get_default_x86_inductor_quantization_config(
        is_dynamic=MODELS[name].calibration() is None,
        reduce_range=not torch.cpu._is_vnni_supported(),
    )
    return x86.X86InductorQuantizer().set_global(config)
