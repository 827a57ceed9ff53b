"""Makes each runtime's file for a model, once, and keeps it in Wick's cache.

Each module here has `convert(recipe, folder)`. They patch torch in ways that clash, so each runs
in a process of its own.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.metadata
import multiprocessing
import os
import sys
import time
import traceback
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path

from wick import workspace

# Raise a module's number when a change to it, or to the models, alters what it writes.
_VERSIONS = {
    "reference": (1, []),
    "program": (1, []),
    "to_onnx": (1, ["onnxscript", "onnxruntime"]),
    "to_executorch": (1, ["executorch", "torchao"]),
    "to_aoti": (1, ["torchao"]),
    "to_litert": (1, ["litert-torch", "litert-converter", "ai-edge-quantizer"]),
}
_FAILURE = "failure.txt"


class CannotConvert(Exception):
    pass


@dataclass(frozen=True)
class Recipe:
    tool: str
    """A module in this package."""
    model: str
    precision: str = "fp32"
    variant: str = "plain"

    @property
    def name(self) -> str:
        """Its place in the cache."""
        parts = f"{self.tool}-{self.precision}-{self.variant}"
        return f"bench/{self.model}/{parts}/{version_key(self.tool)}"

    def is_made(self) -> bool:
        folder = workspace.cache() / self.name
        return folder.is_dir() and folder.with_suffix(".done").exists()

    def has_failed(self) -> bool:
        return (workspace.cache() / self.name / _FAILURE).exists()

    def folder(self) -> Path:
        """Converts if need be. A failure is remembered too, since it may take as long."""
        make([self])
        if not self.is_made():
            raise CannotConvert("its converter crashed")
        return self.folder_in_this_process()

    def folder_in_this_process(self) -> Path:
        """For a converter that builds on another of its own recipes."""
        folder = workspace.cached(self.name, self._convert)
        if self.has_failed():
            raise CannotConvert((folder / _FAILURE).read_text(encoding="utf-8"))
        return folder

    def forget(self) -> None:
        (workspace.cache() / self.name).with_suffix(".done").unlink(missing_ok=True)

    def _convert(self, folder: Path) -> None:
        try:
            importlib.import_module(f"{__name__}.{self.tool}").convert(self, folder)
        except Exception as error:
            traceback.print_exc()
            reason = f"{type(error).__name__}: {error}".strip().splitlines()[0][:200]
            (folder / _FAILURE).write_text(reason, encoding="utf-8")


@functools.cache
def version_key(tool: str) -> str:
    number, packages = _VERSIONS[tool]
    versions = map(importlib.metadata.version, ["torch", "transformers", "timm", *packages])
    return workspace.digest(Path(), [], " ".join([str(number), *versions]))


def make(recipes: Iterable[Recipe]) -> None:
    """Makes those that are missing. Imports are slow, so one process serves all of a tool's."""
    missing = [recipe for recipe in dict.fromkeys(recipes) if not recipe.is_made()]
    for tool in dict.fromkeys(recipe.tool for recipe in missing):
        queue = [recipe for recipe in missing if recipe.tool == tool]
        while queue:
            with (
                contextlib.suppress(BrokenProcessPool),
                ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
            ):
                while queue:
                    _make_in(pool, queue.pop(0))


def _make_in(pool: ProcessPoolExecutor, recipe: Recipe) -> None:
    label = f"{recipe.model}: {recipe.tool}, {recipe.precision}, {recipe.variant}"
    log = workspace.cache() / f"{recipe.name}.log"
    began = time.monotonic()
    pool.submit(_make_quietly, recipe, log).result()
    outcome = f"failed; see {log}" if recipe.has_failed() else "is now in the cache"
    print(f"{label} {outcome} ({time.monotonic() - began:.0f} s)", file=sys.stderr)


def _make_quietly(recipe: Recipe, log: Path) -> None:
    import torch

    torch.set_num_threads(1)
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as file:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
            os.dup2(file.fileno(), stream.fileno())
    with contextlib.suppress(CannotConvert):
        recipe.folder_in_this_process()
