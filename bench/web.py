"""The contestants that run in a browser, each in a page of its own in one Chromium."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch

import wick
from bench import chromium, onnx_export
from bench.case import Case
from bench.measure import CannotStart, Contestant, Runner, Settings
from examples.serve import serve

PAGE = Path(__file__).parent / "page"
ORT = Path(__file__).parent.parent / "node_modules/onnxruntime-web/dist"

# The script that loads each of the package's WebAssembly files.
ORT_BUILDS = {
    "wasm": "ort.wasm.min.mjs",
    "jsep": "ort.min.mjs",
    "asyncify": "ort.webgpu.min.mjs",
    "jspi": "ort.jspi.min.mjs",
}
ORT_LEVELS = ("all", "layout", "extended", "basic")


@contextlib.contextmanager
def contestants(case: Case) -> Iterator[list[Contestant]]:
    with (
        tempfile.TemporaryDirectory() as models,
        serve({"/": PAGE, "/ort/": ORT, "/models/": Path(models)}, compress=False) as origin,
        chromium.launch() as browser,
    ):
        site = _Site(case, Path(models), origin, browser)
        yield [*_wick(site), _onnxruntime(site)]


@dataclass(frozen=True)
class _PageRunner:
    page: chromium.Page

    def outputs(self) -> dict[str, torch.Tensor]:
        return chromium.from_json(self.page.call_export("/runner.mjs", "outputs"))

    def time_ms(self) -> float:
        return float(self.page.call_export("/runner.mjs", "time"))


@dataclass(frozen=True)
class _Site:
    case: Case
    models: Path
    """Served under /models/."""
    origin: str
    browser: chromium.Chromium

    @contextlib.contextmanager
    def start(self, runtime: str, **options: object) -> Iterator[Runner]:
        """`runtime` names an entry in page/runner.mjs, which gets `options`."""
        with self.browser.page(self.origin) as page:
            inputs = chromium.to_json(self.case.inputs)
            try:
                page.call_export("/runner.mjs", "start", runtime, options, inputs)
            except chromium.PageError as error:
                raise CannotStart(str(error).splitlines()[0]) from None
            yield _PageRunner(page)


def _wick(site: _Site) -> list[Contestant]:
    wick.build(
        site.case.model.export(), target="web", out=site.models / "wick", name=site.case.name
    )

    def contestant(target: str, relaxed: bool) -> Contestant:
        url = "/models/wick/index.js"
        return Contestant(
            "wick", [target], lambda _: site.start("wick", url=url, relaxedSimd=relaxed)
        )

    return [contestant("web", relaxed=True), contestant("web-baseline", relaxed=False)]


def _onnxruntime(site: _Site) -> Contestant:
    def start(settings: Settings) -> contextlib.AbstractContextManager[Runner]:
        path = site.models / f"{settings['graph']}.onnx"
        if not path.exists():
            onnx_export.export(site.case, settings["graph"], path)
        return site.start(
            "onnxruntime-web",
            url=f"/models/{path.name}",
            script=f"/ort/{ORT_BUILDS[settings['build']]}",
            level=settings["level"],
        )

    # It ships no build for relaxed SIMD, so one measurement serves both targets.
    return Contestant(
        "onnxruntime-web",
        ["web", "web-baseline"],
        start,
        {"graph": onnx_export.GRAPHS, "level": ORT_LEVELS, "build": list(ORT_BUILDS)},
    )
