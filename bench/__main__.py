"""Times Wick beside its peers, and checks every answer against PyTorch."""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
import time
from pathlib import Path

import torch

import wick
from bench import chart, native, report, session, web
from bench.contestant import Row
from bench.convert import CannotConvert
from bench.measure import Budget
from bench.models import MODELS

TARGETS = ("native", "web", "web-baseline")
RUNTIMES = tuple(dict.fromkeys(native.RUNTIMES + web.RUNTIMES))
PRECISIONS = ("fp32", "int8", "int4")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add, usual = parser.add_argument, Budget()
    add("--json", type=Path, metavar="FILE", help="also write the rows here")
    add("--chart", type=Path, metavar="FILE", help="also draw them as an SVG chart")
    add(
        "--from",
        dest="saved",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="time nothing, and take the rows from these files; later rows replace earlier ones",
    )
    add("--models", nargs="+", choices=MODELS, default=list(MODELS))
    add("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    add("--runtimes", nargs="+", choices=RUNTIMES, default=RUNTIMES)
    add("--precisions", nargs="+", choices=PRECISIONS, default=PRECISIONS)
    add("--threads", nargs="+", type=int, metavar="N", help="default: 1, and for some models 2")
    add("--runs", type=int, default=usual.runs, help="the most timed runs of each (%(default)s)")
    add(
        "--seconds",
        type=float,
        default=usual.seconds,
        help="about how long to time each (%(default)s)",
    )
    add(
        "--cold-starts",
        type=int,
        default=usual.cold_starts,
        metavar="N",
        help="the most starts of each (%(default)s)",
    )
    add(
        "--jobs",
        type=int,
        default=min(os.cpu_count() or 1, 4),
        help="builds of Wick at once (%(default)s)",
    )
    add("--no-tuning", action="store_true", help="give each peer its likeliest settings")
    add("--retune", action="store_true", help="search again for settings that are cached")
    add("--retry", action="store_true", help="try again the conversions that have failed")
    add("--prepare", action="store_true", help="only fill the cache: convert, build and tune")
    arguments = parser.parse_args()

    if arguments.runs < 2:
        parser.error("--runs must be at least 2")
    if not 0 < arguments.seconds < float("inf"):
        parser.error("--seconds must be a positive number")
    if min(arguments.cold_starts, arguments.jobs, *(arguments.threads or [])) < 1:
        parser.error("--threads, --cold-starts and --jobs must be at least 1")
    for flag, path in (("--json", arguments.json), ("--chart", arguments.chart)):
        if path and (path.is_dir() or not path.parent.is_dir()):
            parser.error(f"{flag}: {path} is not a file in a folder that exists")
    return arguments


def measure(arguments: argparse.Namespace) -> tuple[list[Row], bool]:
    """Gives the rows, and whether Wick ran and was right every time."""
    # This process only compares outputs. Its idle threads must not spin beside a timed run.
    torch.set_num_threads(1)
    selection = session.Selection(
        arguments.models,
        arguments.targets,
        arguments.runtimes,
        arguments.precisions,
        arguments.threads,
    )
    budget = Budget(arguments.runs, arguments.seconds, arguments.cold_starts)
    tune = not arguments.no_tuning
    rows: list[Row] = []
    passed = True
    with web.Web() as browser:
        contests = session.contests(selection, [native.Native(arguments.runtimes), browser])
        if not contests:
            raise report.BadRows("no model has that precision, target and runtime")
        session.prepare(contests, tune, arguments.retry, arguments.jobs)
        for contest in contests:
            if arguments.prepare:
                session.choose_settings(contest, tune, arguments.retune)
                continue
            began = time.monotonic()
            new_rows, was_right = session.run(contest, budget, tune, arguments.retune)
            rows += new_rows
            passed &= was_right
            print(f"{report.summary(new_rows)}({time.monotonic() - began:.0f} s)", file=sys.stderr)
            write(rows, arguments.json)  # So that an interrupted run leaves what it had.
    return rows, passed


def write(rows: list[Row], path: Path | None) -> None:
    if path:
        path.write_text(json.dumps(rows, indent=1) + "\n", encoding="utf-8")


def main() -> int:
    arguments = parse_arguments()
    # Unwinding resumes the paused processes, which would otherwise be left behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        rows, passed = (
            (report.read(arguments.saved), True) if arguments.saved else measure(arguments)
        )
        write(rows, arguments.json)
        print(report.tables(rows))
        if arguments.chart:
            arguments.chart.write_text(chart.svg(rows), encoding="utf-8")
    except (wick.Error, CannotConvert, report.BadRows) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
