"""Sets Wick's rows beside each peer's, as Markdown tables."""

from __future__ import annotations

import statistics
from collections import defaultdict

from bench.measure import Row


def tables(rows: list[Row]) -> str:
    ours = {(_conditions(row), row["model"]): row for row in rows if row["runtime"] == "wick"}
    contests = defaultdict(list)
    for row in rows:
        if row["runtime"] != "wick":
            conditions = _conditions(row)
            contests[conditions, row["runtime"]].append((ours[conditions, row["model"]], row))
    return "\n\n".join(_table(*contest, pairs) for contest, pairs in contests.items())


def _conditions(row: Row) -> str:
    threads = "1 thread" if row["threads"] == 1 else f"{row['threads']} threads"
    return f"{row['target']}, {row['precision']}, {threads}"


def _table(conditions: str, peer: str, pairs: list[tuple[Row, Row]]) -> str:
    ratios = [theirs["median_ms"] / ours["median_ms"] for ours, theirs in pairs]
    cells = [["model", "wick", peer, "speed-up"]]
    for (ours, theirs), ratio in zip(pairs, ratios, strict=True):
        cells.append([ours["model"], _time(ours), _time(theirs), f"{ratio:.2f}x"])
    cells.append(["geometric mean", "", "", f"{statistics.geometric_mean(ratios):.2f}x"])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = [f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells]
    return "\n".join([f"{conditions}: median in ms (quartiles)", "", *lines])


def _time(row: Row) -> str:
    return f"{row['median_ms']:.1f} ({row['p25_ms']:.1f}-{row['p75_ms']:.1f})"
