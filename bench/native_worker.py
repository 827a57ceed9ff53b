"""The process that holds one native runtime. Each is timed through its Python binding."""

from __future__ import annotations

import ctypes
import gc
import importlib
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import torch

Arrays = Sequence[np.ndarray]
Bind = Callable[[Arrays], Callable[[], Sequence[Any]]]
"""Takes inputs, and gives a function that runs on them."""

SLEEF = Path(sys.base_prefix, "lib/libsleef.so")
"""Stock AOTInductor's vector code needs it, and conda-forge's torch does not link it in."""

IMPORTS = {
    "wick": ["wick.runners.native"],
    "onnxruntime": ["onnxruntime"],
    "executorch": [
        "executorch.extension.pybindings.portable_lib",
        "executorch.extension.llm.custom_ops.custom_ops",
        "executorch.kernels.quantized",
    ],
    "aotinductor": [],
}
"""What is imported before the clock starts."""


@dataclass(frozen=True)
class Job:
    runtime: str
    path: Path
    threads: int
    settings: dict[str, str]
    capacity: int | None
    """Of a decoder's cache."""


def _wick(job: Job) -> Bind:
    import wick

    model = wick.load(job.path, threads=job.threads)

    def bind(arrays: Arrays) -> Callable[[], Sequence[Any]]:
        inputs = list(map(torch.from_numpy, arrays))
        return lambda: list(model(*inputs).values())

    return bind


def _onnxruntime(job: Job) -> Bind:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = job.threads, 1
    level = f"ORT_ENABLE_{job.settings['level'].upper()}"
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(job.path, options, ["CPUExecutionProvider"])
    names = [port.name for port in session.get_inputs()]
    if job.capacity is None:
        return lambda arrays: lambda: session.run(None, dict(zip(names, arrays, strict=True)))

    # With one buffer as both past and present, attention writes the cache in place.
    binding, (logits, *present) = session.io_binding(), session.get_outputs()
    cache = []
    for past, port in zip(session.get_inputs()[2:], present, strict=True):
        zeros = np.zeros((*past.shape[:2], job.capacity, past.shape[3]), np.float32)
        cache.append(onnxruntime.OrtValue.ortvalue_from_numpy(zeros))
        binding.bind_ortvalue_input(past.name, cache[-1])
        binding.bind_ortvalue_output(port.name, cache[-1])
    result = np.zeros(logits.shape, np.float32)
    cache.append(onnxruntime.OrtValue.ortvalue_from_numpy(result))
    binding.bind_ortvalue_output(logits.name, cache[-1])

    def bind(arrays: Arrays) -> Callable[[], Sequence[Any]]:
        def run() -> Sequence[Any]:
            for name, array in zip(names, arrays, strict=False):
                binding.bind_cpu_input(name, array)
            session.run_with_iobinding(binding)
            return [cache[-1].numpy()]

        return run

    return bind


def _executorch(job: Job) -> Bind:
    from executorch.extension.pybindings import portable_lib

    portable_lib._unsafe_reset_threadpool(job.threads)
    module = portable_lib._load_for_executorch(str(job.path))

    def bind(arrays: Arrays) -> Callable[[], Sequence[Any]]:
        inputs = list(map(torch.from_numpy, arrays))
        return lambda: module.forward(inputs)

    return bind


def _aotinductor(job: Job) -> Bind:
    if SLEEF.exists():
        ctypes.CDLL(SLEEF, ctypes.RTLD_GLOBAL)
    torch.set_num_threads(job.threads)
    runner = torch._C._aoti.AOTIModelContainerRunnerCpu(str(job.path), 1)
    cache = torch.load(job.path.with_name("cache.pt")) if job.capacity else ()

    def bind(arrays: Arrays) -> Callable[[], Sequence[Any]]:
        inputs = [*map(torch.from_numpy, arrays), *cache]
        return lambda: runner.run(inputs)

    return bind


_LOADERS = {
    "wick": _wick,
    "onnxruntime": _onnxruntime,
    "executorch": _executorch,
    "aotinductor": _aotinductor,
}


class _Worker:
    def __init__(self, job: Job) -> None:
        self._job = job

    def prepare(self) -> None:
        for name in IMPORTS[self._job.runtime]:
            importlib.import_module(name)
        torch.set_num_threads(1)
        gc.freeze()
        # Memory that is free but resident would hide some of the runtime's.
        ctypes.CDLL(None).malloc_trim(0)

    def start(self, inputs: Arrays) -> float:
        began = time.perf_counter()
        self._bind = _LOADERS[self._job.runtime](self._job)
        self.feed([inputs])
        return 1000 * (time.perf_counter() - began)

    def feed(self, steps: Sequence[Arrays]) -> None:
        for inputs in steps:
            self._run = self._bind(inputs)
            self._run()

    def outputs(self, step: Arrays | None) -> Arrays:
        run = self._run if step is None else self._bind(step)
        return [np.asarray(output) for output in run()]

    def time_ms(self, runs: int) -> list[float]:
        times = []
        for _ in range(runs):
            began = time.perf_counter()
            self._run()
            times.append(1000 * (time.perf_counter() - began))
        return times


def serve(connection: Connection, job: Job) -> None:
    """Answers each call of a _Worker method with a failure's reason or None, and the result."""
    worker = _Worker(job)
    while True:
        try:
            method, arguments = connection.recv()
        except (EOFError, KeyboardInterrupt):
            return
        try:
            connection.send((None, getattr(worker, method)(*arguments)))
        except Exception as error:
            connection.send((f"{type(error).__name__}: {error}".splitlines()[0][:300], None))
