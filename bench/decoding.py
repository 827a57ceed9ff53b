"""A quantized decoder's perplexity, and what a token costs as its cache fills."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence

from bench.case import Case
from bench.contestant import Contestant, Row, Runner, Settings
from bench.decoder import USED_LENGTH, Decoder, step_inputs
from bench.memo import remembered
from bench.models import MODELS

USED_LENGTHS = (USED_LENGTH, 256, 1000)
SMALL_CAPACITY = 128
"""Wick's cache has a fixed capacity, so it is also built with this one, for comparison."""

_ROUNDS = 3
_RUNS_IN_TURN = 3


def study(case: Case, contestant: Contestant, settings: Settings, runner: Runner) -> Row:
    if contestant.targets[0] == "web-baseline" or contestant.threads > 1:
        return {}
    decoder = MODELS[case.name].source
    assert isinstance(decoder, Decoder)
    is_native = "native" in contestant.targets
    fields: Row = {"by_length": costs(runner, decoder.capacity)}
    if contestant.runtime == "wick":
        fields["perplexity"] = perplexity(runner, case.text)
        if is_native:
            runner.process.pause()
            with contestant.start({"capacity": str(SMALL_CAPACITY)}) as smaller:
                fields["by_length"] += costs(smaller, SMALL_CAPACITY)
    elif is_native:  # On the web the peer has the same weights, and would take minutes.
        recipes = [recipe.name for recipe in contestant.recipes]
        key = [str(contestant), contestant.version, settings, recipes, case.text]
        fields["perplexity"] = remembered("perplexity", key, lambda: perplexity(runner, case.text))
    return {**fields, "pytorch_perplexity": case.perplexity}


def perplexity(runner: Runner, text: Sequence[int]) -> float:
    """Decodes a token at a time, so that the code scored is the code that is timed."""
    loss = 0.0
    for position, token in enumerate(text[:-1]):
        logits = runner.outputs(step_inputs(token, position))["logits"][0]
        loss -= float(logits.log_softmax(0)[text[position + 1]])
    return math.exp(loss / (len(text) - 1))


def costs(runner: Runner, capacity: int) -> list[Row]:
    """The cache need not hold real text for this, so the position just jumps."""
    times: dict[int, list[float]] = {used: [] for used in USED_LENGTHS if used < capacity}
    for _ in range(_ROUNDS):
        for used, samples in times.items():
            runner.feed([step_inputs(1, used)])
            samples.extend(runner.time_ms(_RUNS_IN_TURN))
    return [
        {"used": used, "capacity": capacity, "median_ms": round(statistics.median(samples), 3)}
        for used, samples in times.items()
    ]
