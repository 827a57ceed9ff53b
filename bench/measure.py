"""Checks and times runtimes in turns, whatever they run on."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from bench import decoding
from bench.case import Case, WrongOutput, check
from bench.contestant import CannotRun, Contestant, Row, Runner, Settings
from bench.convert import CannotConvert

FAILURES = (CannotRun, CannotConvert, WrongOutput)

WARM_UP_MS = 300
TURN_MS = 100
LEAST_ROUNDS = 5


@dataclass(frozen=True)
class Budget:
    runs: int = 60
    """The most timed runs of each runtime."""
    seconds: float = 1.5
    """The time for the timed runs of a runtime of middling speed."""
    cold_starts: int = 3


@dataclass
class Entrant:
    """A contestant that has started, and its times so far."""

    contestant: Contestant
    settings: Settings
    runner: Runner
    typical_ms: float
    times: list[float] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)
    failure: CannotRun | None = None
    """Kept until the others have had all their turns."""

    def take_turn(self, runs: int) -> None:
        if self.failure:
            return
        try:
            with awake(self.runner):
                began = self.runner.process.cpu_ms()
                self.times += self.runner.time_ms(runs)
                self.cpu_times.append((self.runner.process.cpu_ms() - began) / runs)
        except CannotRun as error:
            print(f"{self.contestant}: failed in its turn: {error}", file=sys.stderr)
            self.failure = error


@contextmanager
def awake(runner: Runner) -> Iterator[None]:
    runner.process.resume()
    try:
        yield
    finally:
        runner.process.pause()


def enter(stack: ExitStack, case: Case, contestant: Contestant, settings: Settings) -> Entrant:
    """Starts it, warms it up and leaves it paused."""
    runner = stack.enter_context(contestant.start(settings))
    stack.callback(runner.process.resume)
    with awake(runner):
        if case.text:
            runner.feed(case.steps())
        times = runner.time_ms(1)
        while sum(times) < WARM_UP_MS:
            times += runner.time_ms(len(times))
    return Entrant(contestant, settings, runner, min(times))


def interleave(entrants: Sequence[Entrant], budget: Budget) -> None:
    """Gives turns from a rotating start, so that a noisy spell falls on all alike."""
    typical_ms = statistics.median(entrant.typical_ms for entrant in entrants)
    runs = min(max(int(1000 * budget.seconds / typical_ms), LEAST_ROUNDS), budget.runs)
    runs_in_turn = max(min(int(TURN_MS / typical_ms), runs // LEAST_ROUNDS), 1)
    for lap in range(runs // runs_in_turn):
        for step in range(len(entrants)):
            entrants[(lap + step) % len(entrants)].take_turn(runs_in_turn)


def measure(
    case: Case, contestants: Sequence[tuple[Contestant, Settings]], budget: Budget
) -> tuple[list[Row], list[tuple[Contestant, str]]]:
    """Gives the rows, and the reason for each contestant that has none."""
    failures = []

    @contextmanager
    def noting_failure(contestant: Contestant) -> Iterator[None]:
        try:
            yield
        except FAILURES as error:
            print(f"{case.name}: {contestant}: {error}", file=sys.stderr)
            failures.append((contestant, str(error)))

    entrants, results = [], []
    with ExitStack() as stack:
        for contestant, settings in contestants:
            with noting_failure(contestant):
                entrants.append(enter(stack, case, contestant, settings))
        if entrants:
            interleave(entrants, budget)
        for entrant in entrants:
            with noting_failure(entrant.contestant), awake(entrant.runner):
                results.append((entrant, _results(case, entrant)))

    rows = []
    for entrant, fields in results:
        contestant = entrant.contestant
        cold_start = _cold_start(entrant, budget)
        for target in contestant.targets:
            conditions = {"precision": contestant.precision, "threads": contestant.threads}
            row = {"model": case.name, "target": target, **conditions}
            rows.append({**row, "runtime": contestant.runtime, **fields, **cold_start})
    return rows, failures


def _results(case: Case, entrant: Entrant) -> Row:
    if entrant.failure:
        raise entrant.failure
    low, median, high = statistics.quantiles(entrant.times, n=4, method="inclusive")
    fields = {
        "median_ms": round(median, 3),
        "p25_ms": round(low, 3),
        "p75_ms": round(high, 3),
        "min_ms": round(min(entrant.times), 3),
        "cpu_ms": round(min(entrant.cpu_times), 3),
        "runs": len(entrant.times),
        # Before any outputs are fetched, since that takes memory too.
        **entrant.runner.footprint(),
        # After the timed runs, so that the code checked is the optimised code that was timed.
        "error": check(entrant.runner.outputs(), case.expected, entrant.contestant.precision),
        "multiply_adds": case.multiply_adds,
        "settings": entrant.settings,
        "version": entrant.contestant.version,
    }
    if entrant.contestant.precision == "int4":
        fields |= decoding.study(case, entrant.contestant, entrant.settings, entrant.runner)
    return fields


def _cold_start(entrant: Entrant, budget: Budget) -> Row:
    """The start before the timed runs is the first. Only the main rows get more."""
    contestant, times = entrant.contestant, [entrant.runner.cold_start_ms]
    is_main = (contestant.threads, contestant.precision) == (1, "fp32")
    if is_main and contestant.targets[0] != "web-baseline":
        while len(times) < budget.cold_starts and times[0] < 1000 * budget.seconds:
            with contestant.start(entrant.settings) as runner:
                times.append(runner.cold_start_ms)
    return {"cold_start_ms": round(statistics.median(times), 1), "cold_starts": len(times)}
