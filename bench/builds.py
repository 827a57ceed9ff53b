"""Wick's builds of the models. Each is made again only after Wick's sources change."""

from __future__ import annotations

import contextlib
import functools
import json
import multiprocessing
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import wick
from bench.contestant import CannotRun
from bench.convert import Recipe
from bench.decoder import Decoder
from bench.models import MODELS
from wick import builder, workspace
from wick.manifest import WEIGHTS_FILE
from wick.precision import Precision

_EXPORT_READS = ("python", "shim/include", "shim/prelude")
_BUILD_READS = (
    ".bazelrc",
    "BUILD.bazel",
    "WORKSPACE",
    "backends",
    "platforms",
    "python",
    "shim",
    "web",
)


@dataclass(frozen=True)
class Build:
    model: str
    precision: str
    target: str
    capacity: int | None = None
    """Of a decoder's cache, if not the usual one."""

    @property
    def program(self) -> Recipe:
        source = MODELS[self.model].source
        if isinstance(source, Decoder):
            return Recipe("program", self.model, variant=str(self.capacity or source.capacity))
        return Recipe("program", self.model)

    def folder(self) -> Path:
        def build(out: Path) -> None:
            bundle = self._cached("bundle", _EXPORT_READS, self._export)
            wick.build(bundle, target=self.target, out=out)

        try:
            return self._cached(self.target, _BUILD_READS, build)
        except wick.Error as error:
            raise CannotRun(str(error)) from None

    def needed_bytes(self) -> int:
        """The weights and the most activations that are live at once."""
        sizes = json.loads((self.program.folder() / "bytes.json").read_bytes())
        # A tied weight is needed both packed and plain.
        weights = sizes["parameters"] + sizes["tied"]
        if self.precision != "fp32":
            weights = (self.folder() / WEIGHTS_FILE).stat().st_size
        return int(weights + sizes["buffers"] + sizes["activations"])

    def _export(self, out: Path) -> None:
        precision = Precision(
            None if self.precision == "fp32" else self.precision,
            MODELS[self.model].calibration() if self.precision == "int8" else None,
        )
        builder.export(self.program.folder() / "model.pt2", out, self.model, (), precision)

    def _cached(self, kind: str, sources: tuple[str, ...], make: Callable[[Path], None]) -> Path:
        """Each checkout keeps only its latest, since each holds all the weights."""
        checkout = workspace.digest(Path(), [], str(workspace.ROOT))
        shelf = f"bench/wick/{checkout}/{self.model}-{self.precision}-{self.program.variant}/{kind}"

        def fill(folder: Path) -> None:
            for older in set(folder.parent.iterdir()) - {folder}:
                shutil.rmtree(older) if older.is_dir() else older.unlink()
            make(folder / "out")

        key = f"{_digest(sources)}-{Path(self.program.name).name}"
        return workspace.cached(f"{shelf}/{key}", fill) / "out"


@functools.cache
def _digest(sources: tuple[str, ...]) -> str:
    files = workspace.files_under(workspace.ROOT, sources)
    return workspace.digest(workspace.ROOT, [file for file in files if file.suffix != ".pyc"])


def make(builds: Iterable[Build], jobs: int) -> None:
    """Builds ahead of any timing. A failure is met again, and reported, where it is needed."""
    sharing_a_bundle = defaultdict(list)
    for build in dict.fromkeys(builds):
        sharing_a_bundle[build.program, build.precision].append(build)
    # Decoders take longest, so they go first.
    groups = sorted(sharing_a_bundle.values(), key=lambda group: group[0].precision != "int4")
    if jobs == 1 or len(groups) < 2:
        for group in groups:
            _make(group)
        return
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(_make, groups))


def _make(builds: list[Build]) -> None:
    with contextlib.suppress(CannotRun):
        for build in builds:
            print(f"{build.model}: Wick, {build.precision}, {build.target}", file=sys.stderr)
            build.folder()
