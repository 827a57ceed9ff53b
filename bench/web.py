"""The contestants that run in a browser, each in a page of its own in one Chromium."""

from __future__ import annotations

import base64
import contextlib
import functools
import gzip
import itertools
import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

import wick
from bench import chromium, peers
from bench.builds import Build
from bench.case import Case
from bench.contestant import CannotRun, Contestant, Row, Runner, Settings
from bench.memo import remembered
from bench.models import Tensors
from bench.process import Process
from examples.serve import serve
from wick.manifest import WEIGHTS_FILE

RUNTIMES = ("wick", "onnxruntime-web", "@litertjs/core")

_PAGE = Path(__file__).parent / "page"
_PACKAGES = Path(__file__).parent.parent / "node_modules"

# Its other builds have the same CPU kernels, and are larger.
_ORT_FILES = ("ort.wasm.min.mjs", "ort-wasm-simd-threaded.wasm")


class Web(contextlib.ExitStack):
    """Starts the browser when it is first needed, and closes it on exit."""

    def __init__(self) -> None:
        super().__init__()
        self._folders = {"/": _PAGE, "/packages/": _PACKAGES}
        self._numbers = itertools.count()

    def contestants(self, case: Case, precision: str, threads: int) -> Iterator[Contestant]:
        def contestant(
            runtime: str, targets: list[str], options: Any, plan: peers.Plan | None = None
        ) -> Contestant:
            return Contestant(
                runtime,
                targets,
                lambda settings: self._start(
                    case, runtime, {"threads": threads, **options(settings)}
                ),
                plan.choices if plan else {},
                list(plan.recipes.values()) if plan else (),
                precision,
                threads,
                _version(runtime),
            )

        # Rows for plain SIMD would add nothing to what the others say of threads.
        targets = ["web", "web-baseline"] if threads == 1 else ["web"]
        build = Build(case.name, precision, "web")
        for target in targets:
            yield contestant("wick", [target], functools.partial(self._wick, build, target))

        plan = peers.onnxruntime(case.name, precision)
        # It ships no build for relaxed SIMD, so one measurement serves both targets.
        yield contestant("onnxruntime-web", targets, functools.partial(self._ort, plan), plan)

        if tflite := peers.litert(case.name, precision):
            for target in targets:
                options = functools.partial(self._litert, tflite, target, threads)
                yield contestant("@litertjs/core", [target], options, tflite)

    def _wick(self, build: Build, target: str, _: Settings) -> dict[str, Any]:
        folder = build.folder()
        return {
            "script": self._url(folder / "index.js"),
            "model": self._url(folder / WEIGHTS_FILE),
            "wasm": [self._url(file) for file in folder.glob("*.wasm")],
            "relaxedSimd": target == "web",
        }

    def _ort(self, plan: peers.Plan, settings: Settings) -> dict[str, Any]:
        script, wasm = (f"/packages/onnxruntime-web/dist/{name}" for name in _ORT_FILES)
        model = self._url(plan.file(settings))
        return {"script": script, "model": model, "wasm": [wasm], "level": settings["level"]}

    def _litert(
        self, plan: peers.Plan, target: str, threads: int, settings: Settings
    ) -> dict[str, Any]:
        build = "threaded_" if threads > 1 else "" if target == "web" else "compat_"
        return {
            "script": "/packages/@litertjs/core/dist/index.js",
            "model": self._url(plan.file(settings)),
            "wasm": [f"/packages/@litertjs/core/wasm/litert_wasm_{build}internal.wasm"],
        }

    def _url(self, file: Path) -> str:
        for prefix, folder in self._folders.items():
            if folder == file.parent:
                return prefix + file.name
        self._folders[f"/files/{next(self._numbers)}/"] = file.parent
        return self._url(file)

    def file(self, url: str) -> Path:
        prefix = max(filter(url.startswith, self._folders), key=len)
        return self._folders[prefix] / url.removeprefix(prefix)

    @functools.cached_property
    def _browser(self) -> tuple[str, chromium.Chromium]:
        origin = self.enter_context(serve(self._folders, compress=False))
        return origin, self.enter_context(chromium.launch())

    @contextlib.contextmanager
    def _start(self, case: Case, runtime: str, options: dict[str, Any]) -> Iterator[Runner]:
        """`runtime` names an entry in page/runtimes.mjs, which gets `options`."""
        origin, browser = self._browser
        with tempfile.TemporaryDirectory() as scratch, browser.page(origin) as page:
            inputs = {}
            for name, tensor in case.steps()[0].items():
                path = Path(scratch, name)
                tensor.numpy().tofile(path)
                dtype = str(tensor.dtype).removeprefix("torch.")
                inputs[name] = {"dtype": dtype, "shape": tensor.shape, "url": self._url(path)}
            yield _PageRunner(self, page, case, runtime, options, inputs)


class _PageRunner:
    def __init__(
        self,
        web: Web,
        page: chromium.Page,
        case: Case,
        runtime: str,
        options: dict[str, Any],
        inputs: object,
    ) -> None:
        self._web, self._page, self._case = web, page, case
        self._model_url = options["model"]
        self._call("prepare", [options["model"], *options["wasm"]], inputs)
        # The page's process is the one that grows when the page reserves memory.
        processes = Process(page.browser.driver_pid).descendants()
        before = {each: each.writable_bytes() for each in processes}
        self._call("reserve")
        self.process = max(before, key=lambda each: each.writable_bytes() - before[each])
        self.process.mark_memory()
        self.cold_start_ms = float(self._call("start", runtime, options))

    def feed(self, steps: Sequence[Tensors]) -> None:
        self._call("feed", list(map(chromium.to_json, steps)))

    def outputs(self, step: Tensors | None = None) -> Tensors:
        tensors = self._call("outputs", step and chromium.to_json(step))
        return {
            name: torch.frombuffer(
                bytearray(base64.b64decode(tensor["base64"])), dtype=getattr(torch, tensor["dtype"])
            ).reshape(tensor["shape"])
            for name, tensor in zip(self._case.expected, tensors, strict=False)
        }

    def time_ms(self, runs: int) -> list[float]:
        return list(self._call("time", runs))

    def footprint(self) -> Row:
        peak_bytes, usage = self.process.peak_bytes(), self._call("usage")
        code = {self._web.file(url) for url in usage["urls"] if url != self._model_url}
        return {
            "peak_bytes": peak_bytes,
            "wasm_memory_bytes": usage["memoryBytes"],
            "code_bytes": sum(map(_gzipped_bytes, code)),
            "model_bytes": self._web.file(self._model_url).stat().st_size,
        }

    def _call(self, function: str, *arguments: object) -> Any:
        try:
            return self._page.call_export("/runner.mjs", function, *arguments)
        except chromium.PageError as error:
            raise CannotRun(str(error).splitlines()[0].removeprefix("page.evaluate: ")) from None


def _version(runtime: str) -> str:
    if runtime == "wick":
        return wick.__version__
    return str(json.loads((_PACKAGES / runtime / "package.json").read_bytes())["version"])


def _gzipped_bytes(file: Path) -> int:
    def compress() -> int:
        return len(gzip.compress(file.read_bytes()))

    if not file.is_relative_to(_PACKAGES):
        return compress()
    return int(remembered("gzip", [file.name, file.stat().st_size], compress))
