"""Sets Wick's rows beside its peers', as the Markdown tables of docs/benchmarks.md."""

from __future__ import annotations

import json
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from bench.contestant import Row

KEYS = ("model", "target", "precision", "threads", "runtime")

Cells = list[list[str]]


class BadRows(Exception):
    pass


def read(paths: Sequence[Path]) -> list[Row]:
    """A later file's row replaces an earlier one's."""
    rows = {}
    for path in paths:
        try:
            for row in json.loads(path.read_bytes()):
                if not row["median_ms"] > 0:
                    raise ValueError("a median is not positive")
                rows[tuple(row[key] for key in KEYS)] = row
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise BadRows(f"{path} has no rows from `./dev bench --json`: {error!r}") from None
    return list(rows.values())


def where(rows: Iterable[Row], **wanted: object) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]


def values(rows: Iterable[Row], key: str) -> list[Any]:
    """In order of appearance, but with Wick first."""
    return sorted(dict.fromkeys(row[key] for row in rows), key=lambda value: value != "wick")


def summary(rows: Sequence[Row]) -> str:
    return "".join(
        f"{row['model']}, {_conditions(row)}, {row['runtime']}: {_time(row)} ms; "
        f"least {row['min_ms']:.1f}, least CPU {row['cpu_ms']:.1f}\n"
        for row in rows
    )


def tables(rows: Sequence[Row]) -> str:
    sections = [
        *_speed(rows),
        ("Threads: Wick's speed over its speed on one", _gains(rows, "threads", 1)),
        ("Quantization: Wick's speed over its speed in fp32", _gains(rows, "precision", "fp32")),
        ("Perplexity", _perplexity(rows)),
        ("A token's cost in ms, by the cache's used length / capacity", _by_length(rows)),
        *_costs(rows),
        ("Wick's peak memory, over its weights and live activations", _memory(rows)),
    ]
    parts = [f"**{title}**\n\n{_markdown(cells)}" for title, cells in sections if len(cells) > 1]
    return "\n\n".join(filter(None, [*parts, "\n".join(_notes(rows))]))


def _speed(rows: Sequence[Row]) -> Iterator[tuple[str, Cells]]:
    for conditions in sorted({_conditions(row) for row in rows}):
        group = [row for row in rows if _conditions(row) == conditions]
        runtimes = values(group, "runtime")
        peers = runtimes[1:] if runtimes[0] == "wick" else []
        rivals = {f"Over {peer}": [peer] for peer in peers}
        if len(peers) > 1:
            rivals["Over the fastest"] = peers
        counted: dict[str, list[float]] = {label: [] for label in rivals}
        main: Cells = []
        held_out: Cells = []
        for model in values(group, "model"):
            entries = {row["runtime"]: row for row in where(group, model=model)}
            is_held_out = any(row.get("held_out") for row in entries.values())
            line = [f"{model} (held out)" if is_held_out else model]
            line += [_time(entries[name]) if name in entries else "" for name in runtimes]
            for label, names in rivals.items():
                times = [entries[name]["median_ms"] for name in names if name in entries]
                ratio = (
                    min(times) / entries["wick"]["median_ms"]
                    if times and "wick" in entries
                    else None
                )
                line.append(f"{ratio:.2f}" if ratio else "")
                if ratio and not is_held_out:
                    counted[label].append(ratio)
            (held_out if is_held_out else main).append(line)
        if len(main) > 1 and rivals:
            means = [
                f"{statistics.geometric_mean(each):.2f}" if each else ""
                for each in counted.values()
            ]
            main.append(["Geometric mean", *[""] * len(runtimes), *means])
        title = f"{conditions}: median in ms (quartiles), and Wick's speed-up"
        yield title, [["Model", *runtimes, *rivals], *main, *held_out]


def _gains(rows: Sequence[Row], key: str, base: object) -> Cells:
    cells = [["Model", "Target", key.capitalize(), "Speed-up"]]
    for row in where(rows, runtime="wick"):
        if row[key] != base:
            for plain in where(rows, **{**{name: row[name] for name in KEYS}, key: base}):
                gain = plain["median_ms"] / row["median_ms"]
                cells.append([row["model"], row["target"], str(row[key]), f"{gain:.2f}"])
    return cells


def _perplexity(rows: Sequence[Row]) -> Cells:
    cells = [["Model", "Target", "Runtime", "Perplexity", "PyTorch's in fp32"]]
    for row in rows:
        if "perplexity" in row:
            scores = [f"{row[key]:.2f}" for key in ("perplexity", "pytorch_perplexity")]
            cells.append(
                [f"{row['model']}, {row['precision']}", row["target"], row["runtime"], *scores]
            )
    return cells


def _by_length(rows: Sequence[Row]) -> Cells:
    swept = [row for row in rows if "by_length" in row]
    costs = [
        {(c["used"], c["capacity"]): c["median_ms"] for c in row["by_length"]} for row in swept
    ]
    points = sorted({point for each in costs for point in each})
    cells = [["Model", "Target", "Runtime", *(f"{used} / {size}" for used, size in points)]]
    for row, each in zip(swept, costs, strict=True):
        times = [f"{each[point]:.1f}" if point in each else "" for point in points]
        cells.append([row["model"], row["target"], row["runtime"], *times])
    return cells


def _costs(rows: Sequence[Row]) -> Iterator[tuple[str, Cells]]:
    """Tables with a column for each runtime, natively and on the web."""
    measures: list[tuple[str, str, Callable[[float], str]]] = [
        ("Share of the multiply-add peak", "share_of_peak", lambda share: f"{share:.0%}"),
        ("Cold start in ms", "cold_start_ms", lambda time: f"{time:.0f}"),
        ("Peak memory in MB", "peak_bytes", _megabytes),
        ("Code in KB, gzipped on the web", "code_bytes", lambda size: f"{size / 1e3:,.0f}"),
        ("Model file in MB", "model_bytes", _megabytes),
    ]
    for title, key, show in measures:
        known = [row for row in where(rows, threads=1) if key in row]
        columns = [
            (target, runtime)
            for target in ("native", "web")
            for runtime in values(where(known, target=target), "runtime")
        ]
        cells = [
            ["Model", *(f"wick, {target}" if name == "wick" else name for target, name in columns)]
        ]
        for model in dict.fromkeys(map(_label, known)):
            found = {(r["target"], r["runtime"]): show(r[key]) for r in known if _label(r) == model}
            cells.append([model, *(found.get(column, "") for column in columns)])
        yield title, cells if columns else []


def _memory(rows: Sequence[Row]) -> Cells:
    ours = [row for row in where(rows, runtime="wick", threads=1) if "needed_bytes" in row]
    columns = {
        "Native process": ("native", "peak_bytes"),
        "WebAssembly memory": ("web", "wasm_memory_bytes"),
        "Page's process": ("web", "peak_bytes"),
    }
    cells = [["Model", "Weights and activations in MB", *columns]]
    for model in dict.fromkeys(map(_label, ours)):
        found = {row["target"]: row for row in ours if _label(row) == model}
        needed = next(iter(found.values()))["needed_bytes"]
        ratios = [
            f"{found[target][key] / needed:.2f}" if target in found else ""
            for target, key in columns.values()
        ]
        cells.append([model, _megabytes(needed), *ratios])
    return cells


def _notes(rows: Sequence[Row]) -> list[str]:
    notes = [f"- Processor: {row['processor']}." for row in rows if "processor" in row]
    for row in rows:
        if rate := row.get("peak_multiply_adds_per_s"):
            width = "the widest" if row["target"] == "native" else "128-bit"
            notes.append(
                f"- Peak on {_threads(row)} with {width} vectors: "
                f"{rate / 1e9:.1f} billion multiply-adds a second."
            )
    if versions := sorted(
        {f"{row['runtime']} {row['version']}" for row in rows if "version" in row}
    ):
        notes.append(f"- Versions: {', '.join(versions)}.")
    for row in rows:
        for peer, reason in row.get("left_out", {}).items():
            notes.append(f"- {peer} has no row for {row['model']} ({_conditions(row)}): {reason}")
    return list(dict.fromkeys(notes))


def _markdown(cells: Cells) -> str:
    head, *body = cells
    return "\n".join(f"| {' | '.join(line)} |" for line in [head, ["---"] * len(head), *body])


def _label(row: Row) -> str:
    return (
        str(row["model"]) if row["precision"] == "fp32" else f"{row['model']}, {row['precision']}"
    )


def _threads(row: Row) -> str:
    return "1 thread" if row["threads"] == 1 else f"{row['threads']} threads"


def _conditions(row: Row) -> str:
    return f"{row['target']}, {row['precision']}, {_threads(row)}"


def _time(row: Row) -> str:
    spread = f" ({row['p25_ms']:.1f}-{row['p75_ms']:.1f})" if "p25_ms" in row else ""
    return f"{row['median_ms']:.1f}{spread}"


def _megabytes(size: float) -> str:
    return f"{size / 1e6:.1f}"
