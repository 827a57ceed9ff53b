"""Times Wick beside its peers, and checks every answer against PyTorch."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

import wick
from bench import report, web
from bench.case import Case, WrongOutput
from bench.measure import CannotStart, Row, measure
from examples.pretrained import MODELS

# Each gives the contestants for a case, and holds what they need while they run.
PLATFORMS = [web.contestants]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the rows here")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--runs", type=int, default=40, help="timed runs of each (default: 40)")
    parser.add_argument("--no-tuning", action="store_true", help="skip the search for settings")
    arguments = parser.parse_args()
    if arguments.runs < 2:
        parser.error("--runs must be at least 2")
    if arguments.json and (arguments.json.is_dir() or not arguments.json.parent.is_dir()):
        parser.error(f"--json: {arguments.json} is not a file in a folder that exists")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    rows: list[Row] = []
    for name in arguments.models:
        case = Case.named(name)
        try:
            for platform in PLATFORMS:
                with platform(case) as contestants:
                    rows += measure(case, contestants, arguments.runs, not arguments.no_tuning)
        except (wick.Error, CannotStart, WrongOutput) as error:
            print(f"{name}: {error}", file=sys.stderr)
            return 1
    print(report.tables(rows))
    if arguments.json:
        arguments.json.write_text(json.dumps(rows, indent=1) + "\n", encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
