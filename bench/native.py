"""The contestants that run natively, each in a process of its own."""

from __future__ import annotations

import contextlib
import importlib.metadata
import multiprocessing
import sys
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch

import wick
from bench import native_worker, peers
from bench.builds import Build
from bench.case import Case
from bench.contestant import CannotRun, Contestant, Row, Runner, Settings
from bench.decoder import Decoder
from bench.models import MODELS, Tensors
from bench.native_worker import Job
from bench.process import Process
from wick.manifest import WEIGHTS_FILE

RUNTIMES = tuple(native_worker.IMPORTS)

_PACKAGES = {"onnxruntime": "onnxruntime", "executorch": "executorch", "aotinductor": "torch"}
# The shared libraries that an application would ship.
_LIBRARIES = {
    "onnxruntime": ["onnxruntime/capi/libonnxruntime.so*"],
    "executorch": [
        f"executorch/lib/libexecutorch{part}.so"
        for part in ("", "_backend_xnnpack", "_kernels_optimized", "_threadpool")
    ],
    "aotinductor": ["torch/lib/libtorch_cpu.so", "torch/lib/libc10.so"],
}


class Native:
    def __init__(self, runtimes: Sequence[str]) -> None:
        self._runtimes = runtimes
        # Importing torch takes seconds, so the processes are forked from one that has.
        self._context = multiprocessing.get_context("forkserver")
        imports = [name for each in runtimes for name in native_worker.IMPORTS.get(each, [])]
        self._context.set_forkserver_preload([native_worker.__name__, *imports])

    def contestants(self, case: Case, precision: str, threads: int) -> Iterator[Contestant]:
        source = MODELS[case.name].source
        capacity = source.capacity if isinstance(source, Decoder) else None

        def start_wick(settings: Settings) -> contextlib.AbstractContextManager[Runner]:
            build = Build(case.name, precision, "native", int(settings.get("capacity", 0)) or None)
            return self._start(case, Job("wick", build.folder(), threads, settings, capacity))

        def peer(runtime: str, plan: peers.Plan) -> Contestant:
            return Contestant(
                runtime,
                ["native"],
                lambda chosen: self._start(
                    case, Job(runtime, plan.file(chosen), threads, chosen, capacity)
                ),
                plan.choices,
                list(plan.recipes.values()),
                precision,
                threads,
                importlib.metadata.version(_PACKAGES[runtime]),
            )

        yield Contestant(
            "wick", ["native"], start_wick, {}, (), precision, threads, wick.__version__
        )
        plans = {
            "onnxruntime": peers.onnxruntime(case.name, precision),
            "executorch": peers.executorch(case.name, precision),
            "aotinductor": peers.aotinductor(case.name, precision, threads),
        }
        # A peer that was not chosen need not be installed.
        for runtime, plan in plans.items():
            if plan and runtime in self._runtimes:
                yield peer(runtime, plan)

    @contextlib.contextmanager
    def _start(self, case: Case, job: Job) -> Iterator[Runner]:
        ours, theirs = self._context.Pipe()
        worker = self._context.Process(target=native_worker.serve, args=(theirs, job), daemon=True)
        with theirs:
            worker.start()
        try:
            assert worker.pid
            yield _NativeRunner(case, job, ours, Process(worker.pid))
        finally:
            worker.kill()
            worker.join()
            ours.close()


class _NativeRunner:
    def __init__(self, case: Case, job: Job, connection: Connection, process: Process) -> None:
        self._case, self._job, self._connection, self.process = case, job, connection, process
        self._call("prepare")
        self._model_file = job.path / WEIGHTS_FILE if job.runtime == "wick" else job.path
        _read_into_page_cache(self._model_file)
        process.mark_memory()
        self.cold_start_ms = float(self._call("start", _arrays(case.steps()[0])))

    def feed(self, steps: Sequence[Tensors]) -> None:
        self._call("feed", list(map(_arrays, steps)))

    def outputs(self, step: Tensors | None = None) -> Tensors:
        arrays = self._call("outputs", step and _arrays(step))
        return dict(zip(self._case.expected, map(torch.from_numpy, arrays), strict=False))

    def time_ms(self, runs: int) -> list[float]:
        return list(self._call("time_ms", runs))

    def footprint(self) -> Row:
        job = self._job
        if job.runtime == "wick":
            code = set(job.path.glob("*.so"))
        else:
            patterns = _LIBRARIES[job.runtime]
            code = {f.resolve() for root in sys.path for p in patterns for f in Path(root).glob(p)}
        return {
            "peak_bytes": self.process.peak_bytes(),
            "code_bytes": sum(file.stat().st_size for file in code),
            "model_bytes": self._model_file.stat().st_size,
        }

    def _call(self, method: str, *arguments: object) -> Any:
        try:
            self._connection.send((method, arguments))
            failure, result = self._connection.recv()
        except (EOFError, ConnectionError):
            raise CannotRun("its process crashed") from None
        if failure:
            raise CannotRun(failure)
        return result


def _arrays(tensors: Tensors) -> native_worker.Arrays:
    return [tensor.numpy() for tensor in tensors.values()]


def _read_into_page_cache(path: Path) -> None:
    with path.open("rb", buffering=0) as file:
        buffer = bytearray(1 << 20)
        while file.readinto(buffer):
            pass
