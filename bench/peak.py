"""Measures how many float32 multiply-adds this machine can do in a second."""

from __future__ import annotations

import ctypes
import functools
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wick import sdk
from wick.toolchain import Toolchain

WASM_VECTOR_BYTES = 16

_ROUNDS = 2_000_000
_TRIES = 60


@functools.cache
def _cpuinfo() -> dict[str, str]:
    lines = Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines()
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}


def processor() -> str:
    return "{model name} (family {cpu family}, model {model})".format_map(_cpuinfo())


@functools.cache
def multiply_adds_per_second(is_wasm: bool, threads: int) -> float:
    """With the widest vectors that the processor has, or with WebAssembly's."""
    flags = _cpuinfo()["flags"].split()
    widest = 64 if "avx512f" in flags else 32 if "avx" in flags else 16
    library = _compile(WASM_VECTOR_BYTES if is_wasm else widest)

    cores = sorted(os.sched_getaffinity(0))

    def work(index: int) -> int:
        # Bursts this short would otherwise often share a core. It holds for this thread alone.
        os.sched_setaffinity(0, [cores[index % len(cores)]])
        return int(library.multiply_add(ctypes.c_int64(_ROUNDS), ctypes.byref(ctypes.c_float(0.5))))

    rates = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(_TRIES):
            began = time.perf_counter()
            rates.append(sum(pool.map(work, range(threads))) / (time.perf_counter() - began))
    return max(rates)


@functools.cache
def _compile(vector_bytes: int) -> ctypes.CDLL:
    tools = Toolchain(sdk.get("native", "xnnpack"))
    flags = ["-march=native", "-ffp-contract=fast", f"-mprefer-vector-width={8 * vector_bytes}"]
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(__file__).with_suffix(".c"), Path(scratch, f"peak{vector_bytes}.so")
        tools.run("link", [*flags, "-fPIC", f"-DVECTOR_BYTES={vector_bytes}", source, "-o", output])
        library = ctypes.CDLL(output)
    library.multiply_add.restype = ctypes.c_int64
    return library
