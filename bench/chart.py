"""Draws the README's chart: every runtime's time for each model, in fp32 on one thread."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape

from bench.contestant import Row
from bench.report import BadRows, values, where

_PANELS = {"web": "In Chromium", "native": "Native"}
_WICK_COLOUR = "#e8590c"
_PEER_COLOURS = ("#1c5d99", "#74a9d8", "#868e96")

# In pixels.
_MARGIN = 16
_TOP = 100
_LABEL_WIDTH = 96
_PANEL_WIDTH = 372
_LONGEST_BAR = 290
_BAR_PITCH = 13


def svg(rows: Sequence[Row]) -> str:
    shown = [
        row
        for row in where(rows, precision="fp32", threads=1)
        if row["target"] in _PANELS and not row.get("held_out")
    ]
    if not shown:
        raise BadRows("the chart needs rows for fp32 on one thread")
    models = values(shown, "model")
    targets = [target for target in _PANELS if where(shown, target=target)]
    most = max(len(values(where(shown, target=target), "runtime")) for target in targets)
    pitch = (most + 1) * _BAR_PITCH
    width = _MARGIN + _LABEL_WIDTH + len(targets) * _PANEL_WIDTH
    height = _TOP + len(models) * pitch

    title = "Median time in ms, fp32, one thread (shorter is faster)"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'role="img" font-family="sans-serif" fill="#212529">',
        f"<title>{title}</title>",
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
        _text(_MARGIN, 26, title, size=15),
    ]
    for index, model in enumerate(models):
        parts.append(_text(_MARGIN, _TOP + index * pitch + 10, model, size=13))
    for index, target in enumerate(targets):
        left = _MARGIN + _LABEL_WIDTH + index * _PANEL_WIDTH
        parts.append(_text(left, 60, _PANELS[target], size=14))
        parts += _panel(where(shown, target=target), models, left, pitch)
    return "\n".join([*parts, "</svg>\n"])


def _panel(rows: Sequence[Row], models: Sequence[str], left: int, pitch: int) -> Iterator[str]:
    runtimes = values(rows, "runtime")
    peers = [runtime for runtime in runtimes if runtime != "wick"]
    colours = {name: _PEER_COLOURS[i % len(_PEER_COLOURS)] for i, name in enumerate(peers)}
    colours["wick"] = _WICK_COLOUR
    x = left
    for runtime in runtimes:
        yield _bar(x, 72, 10, colours[runtime])
        yield _text(x + 14, 81, runtime)
        x += 24 + 7 * len(runtime)
    for row in rows:
        # Models differ a hundredfold, so each has a scale of its own.
        slowest = max(each["median_ms"] for each in where(rows, model=row["model"]))
        length = _LONGEST_BAR * row["median_ms"] / slowest
        y = _TOP + models.index(row["model"]) * pitch + runtimes.index(row["runtime"]) * _BAR_PITCH
        yield _bar(left, y, length, colours[row["runtime"]])
        yield _text(left + length + 4, y + 9, f"{row['median_ms']:.1f}")


def _bar(x: float, y: float, length: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{length:.1f}" height="11" fill="{colour}"/>'


def _text(x: float, y: float, text: str, size: int = 11) -> str:
    return f'<text x="{x:.0f}" y="{y}" font-size="{size}">{escape(text)}</text>'
