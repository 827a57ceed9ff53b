"""The outcome of each operator and dtype, and the file that records them."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

FILE = Path(__file__).with_name("results.jsonl")
FORMAT = 1

RIGHT, REFUSED, EXCLUDED, WRONG = "right", "refused", "excluded", "wrong"
_WORST_FIRST = [WRONG, REFUSED, RIGHT, EXCLUDED]


class Outcome(NamedTuple):
    status: str
    samples: int = 1
    """How many samples ended with that status."""
    reason: str = ""


def combine(outcomes: Iterable[Outcome]) -> Outcome:
    """The whole is right only if all its parts that are not excluded are."""
    ranked = sorted(outcomes, key=lambda outcome: _WORST_FIRST.index(outcome.status))
    alike = sum(outcome.samples for outcome in ranked if outcome.status == ranked[0].status)
    return ranked[0]._replace(samples=alike)


@dataclass
class Results:
    torch: str
    operators: dict[str, dict[str, Outcome]] = field(default_factory=dict)

    @staticmethod
    def read(path: Path = FILE) -> Results:
        head, *rows = map(json.loads, path.read_bytes().splitlines())
        if head["format"] != FORMAT:
            raise ValueError(f"{path} has format {head['format']}, not {FORMAT}")
        operators = {
            operator: {dtype: Outcome(*outcome) for dtype, outcome in outcomes.items()}
            for operator, outcomes in rows
        }
        return Results(head["torch"], operators)

    def write(self, path: Path = FILE) -> None:
        """JSON Lines: the versions, then one line for each operator."""
        rows = [
            [operator, {d: o if o.reason else o[:2] for d, o in sorted(outcomes.items())}]
            for operator, outcomes in sorted(self.operators.items())
        ]
        lines = map(json.dumps, [{"format": FORMAT, "torch": self.torch}, *rows])
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")

    def outcome(self, operator: str, dtype: str) -> Outcome:
        return self.operators.get(operator, {}).get(dtype, Outcome("new", 0))

    def status(self, operator: str) -> str:
        return combine(self.operators[operator].values()).status

    def totals(self) -> Counter[str]:
        return Counter(map(self.status, self.operators))

    def share_right(self) -> float:
        """Of the operators that are not excluded."""
        totals = self.totals()
        return totals[RIGHT] / max(len(self.operators) - totals[EXCLUDED], 1)
