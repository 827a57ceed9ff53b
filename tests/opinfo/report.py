"""Writes docs/operators.md from the recorded outcomes: ./dev python -m tests.opinfo.report."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from string import Template

from tests.opinfo.results import EXCLUDED, REFUSED, RIGHT, WRONG, Results

FILE = Path(__file__).parents[2] / "docs/operators.md"
_TEMPLATE = Path(__file__).with_name("operators.md.in")

_FAMILIES = ["fft", "linalg", "masked", "nn.functional", "signal.windows", "special"]
_STATUSES = [RIGHT, REFUSED, WRONG, EXCLUDED]


def render(results: Results) -> str:
    totals = results.totals()
    outcomes = [outcome for each in results.operators.values() for outcome in each.values()]
    pairs = Counter(outcome.status for outcome in outcomes)
    return Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(
        torch=results.torch,
        operators=len(results.operators),
        right=totals[RIGHT],
        included=len(results.operators) - totals[EXCLUDED],
        share=f"{results.share_right():.1%}",
        samples=f"{sum(outcome.samples for outcome in outcomes if outcome.status == RIGHT):,}",
        totals=_table(
            ["Outcome", "Operators", "Pairs of operator and dtype"],
            ([status, str(totals[status]), f"{pairs[status]:,}"] for status in _STATUSES),
        ),
        wrong=_reasons(results, WRONG),
        refused=_reasons(results, REFUSED),
        excluded=_reasons(results, EXCLUDED),
        table=_right_operators(results),
    )


def _table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _reasons(results: Results, status: str) -> str:
    by_reason: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for operator, outcomes in sorted(results.operators.items()):
        for dtype, outcome in sorted(outcomes.items()):
            if outcome.status == status:
                by_reason[outcome.reason][operator].append(dtype)

    def name(operator: str, dtypes: list[str]) -> str:
        is_whole = len(dtypes) == len(results.operators[operator])
        return f"`{operator}`" + ("" if is_whole else f" ({', '.join(dtypes)})")

    rows = [
        [", ".join(name(*item) for item in operators.items()), _code(reason)]
        for reason, operators in by_reason.items()
    ]
    return _table(["Operators", "Error"], rows) if rows else "None."


def _code(text: str) -> str:
    return "`" + text.replace("`", "'").replace("|", "\\|") + "`"


def _right_operators(results: Results) -> str:
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for operator, outcomes in sorted(results.operators.items()):
        if results.status(operator) == RIGHT:
            family = next((name for name in _FAMILIES if operator.startswith(f"{name}.")), "")
            dtypes = sorted(dtype for dtype, outcome in outcomes.items() if outcome.status == RIGHT)
            groups[family, ", ".join(dtypes)].append(operator.removeprefix(f"{family}."))
    rows = (
        [f"`torch.{family}`" if family else "`torch`", dtypes, " ".join(f"`{n}`" for n in names)]
        for (family, dtypes), names in sorted(groups.items())
    )
    return _table(["Module", "Dtypes", "Operators"], rows)


if __name__ == "__main__":
    FILE.write_text(render(Results.read()), encoding="utf-8")
