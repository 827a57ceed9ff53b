"""Tunes, checks and times runtimes, whatever they run on."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from typing import Any, Protocol

import torch

from bench.case import Case, WrongOutput, check

WARM_UP_RUNS = 5
TUNING_RUNS = 9

Settings = dict[str, str]
Row = dict[str, Any]


class CannotStart(Exception):
    """The runtime refuses the model with these settings."""


class Runner(Protocol):
    """A runtime with one case loaded."""

    def outputs(self) -> dict[str, torch.Tensor]: ...

    def time_ms(self) -> float:
        """Runs once."""


@dataclass(frozen=True)
class Contestant:
    runtime: str
    targets: Sequence[str]
    """It gets a row for each."""
    start: Callable[[Settings], AbstractContextManager[Runner]]
    choices: dict[str, Sequence[str]] = field(default_factory=dict)
    """The values to try for each setting, the likeliest first."""
    precision: str = "fp32"
    threads: int = 1


def measure(case: Case, contestants: Sequence[Contestant], runs: int, tune: bool) -> list[Row]:
    chosen = [_choose_settings(case, contestant, tune) for contestant in contestants]
    with ExitStack() as stack:
        runners = [
            stack.enter_context(c.start(s)) for c, s in zip(contestants, chosen, strict=True)
        ]
        times = _interleave(runners, runs)
        # Afterwards, so that the code checked is the optimised code that was timed.
        errors = [check(runner.outputs(), case.expected) for runner in runners]
    return [
        {
            "model": case.name,
            "target": target,
            "precision": contestant.precision,
            "threads": contestant.threads,
            "runtime": contestant.runtime,
            **_summarise(samples),
            "error": error,
            "settings": settings,
        }
        for contestant, settings, samples, error in zip(
            contestants, chosen, times, errors, strict=True
        )
        for target in contestant.targets
    ]


def _choose_settings(case: Case, contestant: Contestant, tune: bool) -> Settings:
    """Takes the settings in turn, and keeps the fastest value that gives right answers."""
    best = {name: values[0] for name, values in contestant.choices.items()}
    if not tune:
        return best
    for name, values in contestant.choices.items():
        label = f"{case.name}, {contestant.runtime}, {name}"
        with ExitStack() as stack:
            runners = {}
            for value in values:
                try:
                    runner = stack.enter_context(contestant.start({**best, name: value}))
                    check(runner.outputs(), case.expected)
                    runners[value] = runner
                except (CannotStart, WrongOutput) as error:
                    print(f"{label}: left out {value}: {error}", file=sys.stderr)
            if not runners:
                raise CannotStart(f"{label}: no value works")
            times = _interleave(list(runners.values()), TUNING_RUNS)
        # Noise only adds time, so the best of a few runs ranks them better than the median.
        fastest = dict(zip(runners, map(min, times), strict=True))
        best[name] = min(fastest, key=fastest.__getitem__)
        tried = ", ".join(f"{value} {time:.1f} ms" for value, time in fastest.items())
        print(f"{label}: {tried}", file=sys.stderr)
    return best


def _interleave(runners: Sequence[Runner], runs: int) -> list[list[float]]:
    """Runs each in turn, from a rotating start, so that a noisy spell falls on all alike."""
    times: list[list[float]] = [[] for _ in runners]
    for lap in range(WARM_UP_RUNS + runs):
        for step in range(len(runners)):
            index = (lap + step) % len(runners)
            times[index].append(runners[index].time_ms())
    return [samples[WARM_UP_RUNS:] for samples in times]


def _summarise(samples: list[float]) -> Row:
    low, median, high = statistics.quantiles(samples, n=4, method="inclusive")
    return {
        "median_ms": round(median, 3),
        "p25_ms": round(low, 3),
        "p75_ms": round(high, 3),
        "runs": len(samples),
    }
