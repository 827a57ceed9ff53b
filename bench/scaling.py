"""How the cost of a build and of a run grows with the model and its input.

./dev python -m bench.scaling
"""

from __future__ import annotations

import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

import wick
from wick.comparison import compare

WIDTH, TOKENS, FEW_LAYERS, FACTOR, ROUNDS = 128, 64, 6, 10, 15


def transformer(layers: int) -> nn.Module:
    blocks = (
        nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, batch_first=True) for _ in range(layers)
    )
    return nn.Sequential(*blocks).eval()


def cpu_seconds() -> float:
    """Of this process and the compilers that it has run."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def build(module: nn.Module, target: str, out: Path) -> float:
    shapes = ({0: torch.export.Dim("batch", min=1)},)
    program = torch.export.export(module, (torch.randn(2, TOKENS, WIDTH),), dynamic_shapes=shapes)
    start = cpu_seconds()
    wick.build(program, target=target, out=out)
    return cpu_seconds() - start


def runner(module: nn.Module, folder: Path, batch: int) -> Callable[[], float]:
    model, x = wick.load(folder), torch.randn(batch, TOKENS, WIDTH)
    with torch.no_grad():
        result = compare(model(x), module(x))
    if not result.agrees:
        raise SystemExit(f"{folder.name} is wrong: {result.text}")

    def run() -> float:
        start = time.perf_counter()
        model(x)
        return time.perf_counter() - start

    return run


def main() -> None:
    torch.set_num_threads(1)
    small, large = transformer(FEW_LAYERS), transformer(FEW_LAYERS * FACTOR)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for target in ("web", "native"):
            build(transformer(1), target, folder / "warm")
            few, many = (
                build(small, target, folder / "small"),
                build(large, target, folder / "large"),
            )
            times = f"{many / few:.1f}x ({few:.1f} s to {many:.1f} s)"
            print(f"{target} build, {FACTOR} times the layers: {times}")

        runs = [
            runner(small, folder / "small", 1),
            runner(large, folder / "large", 1),
            runner(small, folder / "small", FACTOR),
        ]
        rounds = [[run() for run in runs] for _ in range(ROUNDS)]
    base, deeper, wider = (statistics.median(each) for each in zip(*rounds, strict=True))
    print(f"native run, {FACTOR} times the layers: {deeper / base:.1f}x")
    print(f"native run, {FACTOR} times the input: {wider / base:.1f}x")


if __name__ == "__main__":
    main()
