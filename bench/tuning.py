"""Finds a peer's best settings for a model."""

from __future__ import annotations

import math
import sys
from contextlib import ExitStack

from bench import peak
from bench.case import Case, check
from bench.contestant import CannotRun, Contestant, Settings
from bench.measure import FAILURES, Budget, awake, enter, interleave
from bench.memo import remembered

_BUDGET = Budget(runs=20, seconds=1)


def likeliest(contestant: Contestant) -> Settings:
    return {name: values[0] for name, values in contestant.choices.items()}


def best(case: Case, contestant: Contestant, renew: bool) -> Settings:
    """Searches once for each processor and version, and then remembers."""
    if all(len(values) == 1 for values in contestant.choices.values()):
        return likeliest(contestant)
    recipes = [recipe.name for recipe in contestant.recipes]
    key = [peak.processor(), str(contestant), contestant.version, contestant.choices, recipes]
    return dict(remembered("settings", key, lambda: search(case, contestant), renew))


def search(case: Case, contestant: Contestant) -> Settings:
    """Takes the settings in turn, and keeps the fastest value that gives right answers."""
    chosen = likeliest(contestant)
    for name, values in contestant.choices.items():
        if len(values) == 1:
            continue
        label = f"{case.name}: {contestant}, {name}"
        with ExitStack() as stack:
            entrants, reasons = {}, []
            for value in values:
                try:
                    entrant = enter(stack, case, contestant, {**chosen, name: value})
                    with awake(entrant.runner):
                        check(entrant.runner.outputs(), case.expected, contestant.precision)
                    entrants[value] = entrant
                except FAILURES as error:
                    print(f"{label}: left out {value}: {error}", file=sys.stderr)
                    reasons.append(str(error))
            if not entrants:
                raise CannotRun(reasons[0])
            interleave(list(entrants.values()), _BUDGET)
        # Noise only adds time, so the least CPU time ranks them well even on a busy machine.
        fastest = {
            value: math.inf if entrant.failure else min(entrant.cpu_times)
            for value, entrant in entrants.items()
        }
        chosen[name] = min(fastest, key=fastest.__getitem__)
        tried = ", ".join(f"{value} {time:.1f} ms" for value, time in fastest.items())
        print(f"{label}: {tried}", file=sys.stderr)
    return chosen
