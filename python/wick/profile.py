"""`wick profile`: the time of each operator and generated kernel in a build."""

from __future__ import annotations

import contextlib
import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from wick import model, model_file, progress
from wick.errors import Error
from wick.inspection import printable
from wick.manifest import Entry, Manifest, Port, Size, Step
from wick.model import Timings
from wick.reference import Reference

# They size the scratch memory, and let a browser's engine optimise the code.
_WARM_UP_RUNS = 3
_NAME_COLUMNS = 40


@dataclass(frozen=True)
class Options:
    source: Path | None
    """A .pt2 file, for its example inputs."""
    imports: Sequence[str]
    entry: str | None
    threads: int
    runs: int
    trace: Path | None


def run(folder: Path, options: Options) -> None:
    """Prints the tables, and writes the trace."""
    if options.runs < 1:
        raise Error(f"--runs is {options.runs}; it must be 1 or more")
    manifest = Manifest.read(folder)
    entry = _entry(manifest, options)
    with contextlib.closing(model.start_runner(folder, manifest, options.threads)) as runner:
        if not entry.steps:
            raise Error(f"{folder} names no steps to time; export and build the model again")
        if options.source:
            inputs = Reference(model_file.load(options.source, options.imports)).example
        else:
            inputs = _made_up(entry.inputs)
        with progress.step("timing it"):
            runs = [
                _time(runner, entry, inputs, options) for _ in range(_WARM_UP_RUNS + options.runs)
            ]
    runs = sorted(runs[_WARM_UP_RUNS:], key=lambda timings: sum(time for _, time in timings))

    shapes = (
        f"{printable(p.name)} {list(t.shape)}" for p, t in zip(entry.inputs, inputs, strict=True)
    )
    print(
        f"{manifest.name}: a {manifest.target} build; threads: {options.threads}; runs: {len(runs)}"
    )
    print(f"Inputs: {', '.join(shapes) or 'none'}\n\n{_tables(entry.steps, runs)}")
    if options.trace:
        trace = _trace(manifest.name, entry.steps, runs[len(runs) // 2])
        options.trace.write_text(json.dumps(trace) + "\n", encoding="utf-8")
        print(f"\nwrote {options.trace}")


def _entry(manifest: Manifest, options: Options) -> Entry:
    if options.entry is not None:
        return manifest.entry(options.entry)
    if options.source and len(manifest.entries) > 1:
        return manifest.entry(options.source.stem)
    return manifest.entries[0]


def _time(
    runner: model.Runner, entry: Entry, inputs: list[torch.Tensor], options: Options
) -> Timings:
    # Each run starts alike, so a cache never fills up.
    runner.reset()
    try:
        return runner.profile(entry, [tensor.clone() for tensor in inputs])
    except Error as error:
        if options.source:
            raise Error(f"the build refused {options.source}'s example: {error}") from None
        raise Error(
            f"the build refused inputs made from its signature: {error}\n"
            "Give the .pt2 file too, so that its example is used."
        ) from None


def _made_up(ports: list[Port]) -> list[torch.Tensor]:
    """The smallest that are not empty. A 1 is a fair index, mask or divisor in most models."""
    symbols: dict[str | None, int] = defaultdict(int)
    for size in (size for port in ports for size in port.shape):
        least = -((size.offset - max(size.min, 1)) // size.scale)
        symbols[size.symbol] = max(symbols[size.symbol], least)

    def extent(size: Size) -> int:
        return size.scale * symbols[size.symbol] + size.offset if size.symbol else size.min

    generator = torch.Generator().manual_seed(0)

    def tensor(port: Port) -> torch.Tensor:
        values = torch.rand(list(map(extent, port.shape)), generator=generator)
        dtype: torch.dtype = getattr(torch, port.dtype)
        return (values if dtype.is_floating_point else torch.ones_like(values)).to(dtype)

    return list(map(tensor, ports))


def _tables(steps: list[Step], runs: list[Timings]) -> str:
    # A step in a loop is taken many times in one run, and one in a branch perhaps never.
    totals = [defaultdict[int, float](float) for _ in runs]
    for total, timings in zip(totals, runs, strict=True):
        for index, time in timings:
            total[index] += time
    calls = Counter(index for index, _ in runs[0])
    times = {index: statistics.median(total[index] for total in totals) for index in calls}
    whole = sum(times.values())

    def figures(indices: Sequence[int]) -> list[str]:
        time = sum(times[index] for index in indices)
        return [f"{time:.3f}", f"{time / (whole or 1):.1%}", str(sum(calls[i] for i in indices))]

    kinds: dict[str, list[int]] = defaultdict(list)
    by_step = []
    for index in sorted(times, key=times.__getitem__, reverse=True):
        step = steps[index]
        kinds["generated kernels" if step.generated else step.name].append(index)
        place = f"{step.source}  {step.code}".strip()
        by_step.append([*figures([index]), _short(_title(step)), step.module, place])
    by_kind = [[*figures(indices), kind] for kind, indices in kinds.items()]
    by_kind.sort(key=lambda row: float(row[0]), reverse=True)

    numbers = ["ms", "share", "calls"]
    tables = [
        [[*numbers, "step", "module", "source"], *by_step],
        [[*numbers, "kind"], *by_kind, [*figures(list(times)), "all"]],
    ]
    return "\n\n".join("\n".join(_aligned(rows, len(numbers))) for rows in tables)


def _title(step: Step) -> str:
    return f"generated: {step.name}" if step.generated else step.name


def _short(text: str) -> str:
    return text if len(text) <= _NAME_COLUMNS else text[: _NAME_COLUMNS - 3] + "..."


def _aligned(rows: list[list[str]], numbers: int) -> Iterator[str]:
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        right = map(str.rjust, row[:numbers], widths)
        left = map(str.ljust, row[numbers:], widths[numbers:])
        yield "  ".join([*right, *left]).rstrip()


def _trace(name: str, steps: list[Step], timings: Timings) -> dict[str, object]:
    """Chrome's JSON format, which counts in microseconds."""
    thread = {"pid": 1, "tid": 1}
    events: list[object] = [{"ph": "M", "name": "process_name", **thread, "args": {"name": name}}]
    # In whole nanoseconds, since Perfetto drops a slice that rounding has made overlap the next.
    start = 0
    for index, time in timings:
        step, length = steps[index], round(time * 1e6)
        events.append(
            {
                "ph": "X",
                "name": _title(step),
                "cat": "generated" if step.generated else "operator",
                "ts": start / 1e3,
                "dur": max(length - 2, 0) / 1e3,
                **thread,
                "args": {"module": step.module, "source": step.source, "code": step.code},
            }
        )
        start += length
    return {"traceEvents": events, "displayTimeUnit": "ms"}
