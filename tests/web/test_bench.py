"""The benchmark's own logic. The web tests rely on its comparison too."""

import contextlib
from dataclasses import dataclass

import pytest
import torch

from bench import report
from bench.case import Case, WrongOutput, check
from bench.measure import CannotStart, Contestant, measure

ANSWER = torch.tensor([10.0, 0.0])
CASE = Case("toy", None, {}, {"y": ANSWER})


@pytest.mark.parametrize(
    "outputs",
    [
        {"y": torch.tensor([10.0, 0.0011])},
        {"y": torch.tensor([10.0, torch.nan])},
        {"y": ANSWER[None]},
        {"y": ANSWER.double()},
        {"z": ANSWER},
    ],
)
def test_the_comparison_rejects(outputs):
    with pytest.raises(WrongOutput):
        check(outputs, CASE.expected)


@dataclass
class Steady:
    milliseconds: float
    answer: torch.Tensor = ANSWER

    def outputs(self):
        return {"y": self.answer}

    def time_ms(self):
        return self.milliseconds


def test_a_peer_gets_its_fastest_setting_that_is_right():
    runners = {"slow": Steady(9), "wrong": Steady(1, -ANSWER), "fast": Steady(6)}

    def start(settings):
        if settings["mode"] == "broken":
            raise CannotStart
        return contextlib.nullcontext(runners[settings["mode"]])

    contestants = [
        Contestant("wick", ["web"], lambda _: contextlib.nullcontext(Steady(4))),
        Contestant("peer", ["web"], start, {"mode": ["broken", *runners]}),
    ]
    rows = measure(CASE, contestants, runs=3, tune=True)
    fixed = {"model": "toy", "target": "web", "precision": "fp32", "threads": 1}
    assert rows[0].items() >= {**fixed, "runtime": "wick", "median_ms": 4}.items()
    assert rows[1].items() >= {**fixed, "runtime": "peer", "median_ms": 6}.items()

    rows += [{**rows[0], "model": "other", "median_ms": 1}, {**rows[1], "model": "other"}]
    ratios = [line.split("|")[-2].strip() for line in report.tables(rows).splitlines()[-3:]]
    assert ratios == ["1.50x", "6.00x", "3.00x"]


def test_a_wrong_answer_gives_no_rows():
    wrong = Contestant("wick", ["web"], lambda _: contextlib.nullcontext(Steady(1, -ANSWER)))
    with pytest.raises(WrongOutput):
        measure(CASE, [wrong], runs=3, tune=True)
