"""One run of the benchmark: converts and builds all that was chosen, and then times it."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bench import builds, convert, peak, tuning
from bench.builds import Build
from bench.case import Case
from bench.contestant import Contestant, Row, Settings
from bench.convert import Recipe
from bench.decoding import SMALL_CAPACITY
from bench.measure import FAILURES, Budget, measure
from bench.models import MODELS
from bench.native import Native
from bench.web import Web


@dataclass(frozen=True)
class Selection:
    models: Sequence[str]
    targets: Sequence[str]
    runtimes: Sequence[str]
    precisions: Sequence[str]
    threads: Sequence[int] | None
    """None leaves it to each model."""

    def conditions(self, name: str) -> Iterator[tuple[str, int]]:
        """Each precision and thread count for a model."""
        model = MODELS[name]
        for precision in model.precisions:
            usual = model.threads if precision == model.precisions[0] else [1]
            if precision in self.precisions:
                yield from ((precision, threads) for threads in self.threads or usual)


@dataclass(frozen=True)
class Contest:
    """All who run one model on one platform. They take turns with each other."""

    case: Case
    platform: Native | Web
    contestants: Sequence[Contestant]

    def builds(self) -> Iterator[Build]:
        target = "native" if isinstance(self.platform, Native) else "web"
        for each in self.contestants:
            if each.runtime == "wick":
                yield Build(self.case.name, each.precision, target)
                if (each.precision, target) == ("int4", "native"):
                    yield Build(self.case.name, each.precision, target, SMALL_CAPACITY)

    def on_one_thread(self, contestant: Contestant) -> Contestant:
        """Settings are chosen on one thread, where CPU time can rank them."""
        others = self.platform.contestants(self.case, contestant.precision, 1)
        return next(each for each in others if each.runtime == contestant.runtime)


def contests(selection: Selection, platforms: Sequence[Native | Web]) -> list[Contest]:
    names = [name for name in selection.models if any(selection.conditions(name))]
    convert.make(Recipe("reference", name) for name in names)
    found = []
    for case in map(Case.named, names):
        for platform in platforms:
            chosen = [
                dataclasses.replace(each, targets=targets)
                for precision, threads in selection.conditions(case.name)
                for each in platform.contestants(case, precision, threads)
                if each.runtime in selection.runtimes
                and (targets := [name for name in each.targets if name in selection.targets])
            ]
            if chosen:
                found.append(Contest(case, platform, chosen))
    return found


def prepare(contests: Sequence[Contest], tune: bool, retry: bool, jobs: int) -> None:
    ours = [build for contest in contests for build in contest.builds()]
    recipes = [build.program for build in ours]
    for contest in contests:
        for contestant in contest.contestants:
            recipes += contestant.recipes[: None if tune else 1]
    for recipe in recipes:
        if retry and recipe.has_failed():
            recipe.forget()
    convert.make(recipes)
    builds.make(ours, jobs)


def choose_settings(
    contest: Contest, tune: bool, retune: bool
) -> tuple[list[tuple[Contestant, Settings]], list[tuple[Contestant, str]]]:
    """Gives each contestant's settings, or else the reason why none work."""
    case, ready, failures = contest.case, [], []
    for each in contest.contestants:
        try:
            settings = tuning.likeliest(each)
            if tune:
                renew = retune and each.threads == 1
                settings = tuning.best(case, contest.on_one_thread(each), renew)
            ready.append((each, settings))
        except FAILURES as error:
            print(f"{case.name}: {each}: {error}", file=sys.stderr)
            failures.append((each, str(error)))
    return ready, failures


def run(contest: Contest, budget: Budget, tune: bool, retune: bool) -> tuple[list[Row], bool]:
    """Gives the rows, and whether Wick ran and was right every time."""
    ready, failures = choose_settings(contest, tune, retune)
    rows, later = measure(contest.case, ready, budget)
    failures += later
    for row in rows:
        row.update(_context(row, failures))
    return rows, all(each.runtime != "wick" for each, _ in failures)


def _context(row: Row, failures: Sequence[tuple[Contestant, str]]) -> Row:
    fields: Row = {"held_out": MODELS[row["model"]].held_out, "processor": peak.processor()}
    is_wasm = row["target"] != "native"
    if row["precision"] == "fp32":
        rate = peak.multiply_adds_per_second(is_wasm, row["threads"])
        fields["peak_multiply_adds_per_s"] = round(rate)
        fields["share_of_peak"] = round(row["multiply_adds"] / (row["median_ms"] / 1000) / rate, 3)
    if row["runtime"] == "wick":
        build = Build(row["model"], row["precision"], "web" if is_wasm else "native")
        fields["needed_bytes"] = build.needed_bytes()
        fields["left_out"] = {
            each.runtime: reason
            for each, reason in failures
            if row["target"] in each.targets
            and (each.precision, each.threads) == (row["precision"], row["threads"])
        }
    return fields
