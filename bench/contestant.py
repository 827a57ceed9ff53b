"""What the benchmark needs of a runtime, wherever it runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

from bench.convert import Recipe
from bench.models import Tensors
from bench.process import Process

Settings = dict[str, str]
Row = dict[str, Any]


class CannotRun(Exception):
    """The runtime refuses the model with these settings, or fails on it."""


class Runner(Protocol):
    """A runtime in a process of its own, which has loaded one case and run its first step."""

    process: Process
    cold_start_ms: float

    def feed(self, steps: Sequence[Tensors]) -> None:
        """Runs a decoder on each in turn. Later runs repeat the last."""

    def outputs(self, step: Tensors | None = None) -> Tensors:
        """Runs once: on `step`, or else on the latest inputs."""

    def time_ms(self, runs: int) -> list[float]: ...

    def footprint(self) -> Row:
        """The fields for memory and for the size of the files that it loaded."""


@dataclass(frozen=True)
class Contestant:
    runtime: str
    targets: Sequence[str]
    """It gets a row for each."""
    start: Callable[[Settings], AbstractContextManager[Runner]]
    choices: dict[str, Sequence[str]] = field(default_factory=dict)
    """The values to try for each setting, the likeliest first."""
    recipes: Sequence[Recipe] = ()
    """What it needs converted, for each value of its first setting if that has several."""
    precision: str = "fp32"
    threads: int = 1
    version: str = ""

    def __str__(self) -> str:
        threads = f", {self.threads} threads" if self.threads > 1 else ""
        return f"{self.runtime} ({self.targets[0]}, {self.precision}{threads})"
