"""Sweeps PyTorch's operator database, and records the outcomes: ./dev python -m tests.opinfo."""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path

import torch

from tests.opinfo import results, sweep
from tests.opinfo.results import RIGHT, WRONG, Results


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev python -m tests.opinfo", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help="regular expressions for whole names; by default, all operators")
    add("--status", nargs="+", help="only what is recorded so; `new` for what is not recorded")
    add("--shard", default="0/1", metavar="I/N", help="only the Ith of every N operators")
    add("--depth", type=int, default=1, help="take this many times the usual samples")
    add("--target", default="native", choices=["native", "web"])
    add("--out", type=Path, default=results.FILE, help="the file to update as the sweep goes")
    args = parser.parse_args()

    version = torch.__version__.partition("+")[0]
    known = Results.read() if results.FILE.exists() else Results(version)
    record = Results.read(args.out) if args.out.exists() else Results(version)
    record.torch = version

    def is_wanted(operator: str, dtype: str) -> bool:
        has_status = not args.status or record.outcome(operator, dtype).status in args.status
        return has_status and any(re.fullmatch(name, operator) for name in args.names or [".*"])

    pairs = sweep.all_pairs()
    shard, shards = map(int, args.shard.split("/"))
    operators = list(dict.fromkeys(operator for operator, _ in pairs))[shard::shards]
    pairs = [pair for pair in pairs if pair[0] in operators and is_wanted(*pair)]

    for (operator, dtype), outcome in sweep.sweep(pairs, known, args.target, args.depth):
        record.operators.setdefault(operator, {})[dtype] = outcome
        record.write(args.out)
        if outcome.status != RIGHT:
            print(f"{operator} {dtype}: {outcome.status}: {outcome.reason}", flush=True)
    totals = record.totals()
    print(", ".join(f"{count} {status}" for status, count in totals.most_common()))
    return int(totals[WRONG] > 0)


if __name__ == "__main__":
    sys.exit(main())
