"""Exports, builds and runs many samples as one model, and traces a failure to its samples."""

from __future__ import annotations

import contextlib
import io
import os
import re
import signal
import tempfile
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram

import wick
from tests.opinfo import comparison, stock
from tests.opinfo.results import EXCLUDED, REFUSED, RIGHT, WRONG, Outcome
from tests.opinfo.samples import Sample
from wick.errors import summary

_RUN_SECONDS = 300


def judge(samples: list[Sample], target: str) -> Iterator[tuple[Sample, Outcome]]:
    try:
        yield from zip(samples, _attempt(samples, target), strict=True)
    except _BatchError as failure:
        if len(samples) == 1:
            yield samples[0], failure.outcome()
            return
        for part in _split(samples, failure):
            yield from judge(part, target)


class _BatchError(Exception):
    def __init__(self, status: str, reason: str, program: ExportedProgram | None = None) -> None:
        super().__init__(reason)
        self.status, self.program = status, program

    def outcome(self) -> Outcome:
        if self.program is not None and (reason := stock.failure(self.program)):
            return Outcome(EXCLUDED, 1, tidy(f"AOTInductor: {reason}"))
        return Outcome(self.status, 1, tidy(str(self)))

    def clues(self) -> str:
        error: BaseException | None = self
        texts = []
        while error:
            texts.append(str(error))
            error = error.__cause__
        return "\n".join(texts)


def tidy(reason: str) -> str:
    """Without what differs from one run or machine to the next."""
    reason = re.sub(
        r", at <.*|(?:Write that step|Wick lays|Expand the) .*|0x[0-9a-f]+|(?<![\w.])/[\w./-]+/",
        "",
        reason,
    )
    return " ".join(reason.split()).partition(". This could be")[0][:300]


def _split(samples: list[Sample], failure: _BatchError) -> list[list[Sample]]:
    clues = failure.clues()
    names = set(re.findall(r"aten(?:\.|::)(\w+)", clues) + re.findall(r"^(\w+): ", clues, re.M))
    # Every sample of an operator tends to fail alike, but a message names only the first.
    named = {sample.operator for sample in samples if sample.label in clues}
    if failure.status == EXCLUDED:
        suspects = [sample for sample in samples if sample.label in clues]
    else:
        suspects = [s for s in samples if s.operator in named or s.aten_names & names]
    others = [sample for sample in samples if sample not in suspects]
    if suspects and (named or len(suspects) <= 10):
        return [[sample] for sample in suspects] + [others] * bool(others)
    return [samples[: len(samples) // 2], samples[len(samples) // 2 :]]


def _attempt(samples: list[Sample], target: str) -> list[Outcome]:
    program = _export(samples)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        try:
            with contextlib.redirect_stderr(io.StringIO()):
                wick.build(program, target=target, out=folder)
        except wick.Error as error:
            raise _BatchError(REFUSED, str(error), program) from error
        except Exception as error:
            raise _BatchError(WRONG, f"the build crashed: {summary(error)}") from error
        runs, inputs_after = _run_apart(samples, folder)
    faults = [
        comparison.find_fault(sample, [run[index] for run in runs], inputs_after[index])
        for index, sample in enumerate(samples)
    ]
    return [Outcome(WRONG, 1, tidy(fault)) if fault else Outcome(RIGHT) for fault in faults]


class _Model(torch.nn.Module):
    def __init__(self, samples: list[Sample]) -> None:
        super().__init__()
        self.samples = samples

    def forward(self, inputs: list[list[torch.Tensor]]) -> list[list[Any]]:
        results, failures = [], []
        for sample, tensors in zip(self.samples, inputs, strict=True):
            # Wick's errors give the source file, so a sample's label stands in for it.
            code = forward.__code__.replace(co_filename=sample.label)
            try:
                results.append(types.FunctionType(code, {})(sample, tensors))
            except Exception as error:
                failures.append(f"{summary(error)}, at {sample.label}")
        if failures:
            raise _BatchError(EXCLUDED, "torch.export: " + "\n".join(failures))
        return results


def forward(sample: Sample, tensors: list[torch.Tensor]) -> list[Any]:
    """Export records the frames of functions that have this name."""
    return sample.call(tensors)


def _export(samples: list[Sample]) -> ExportedProgram:
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            return torch.export.export(_Model(samples), ([s.inputs() for s in samples],))
    except _BatchError:
        raise
    except Exception as error:
        raise _BatchError(EXCLUDED, f"torch.export: {summary(error)}") from error


def _run_apart(samples: list[Sample], folder: Path) -> Any:
    """In a child process, so that a crash or a hang is one more wrong answer."""
    report = folder.with_name("report")
    if (child := os.fork()) == 0:
        try:
            signal.alarm(_RUN_SECONDS)
            try:
                torch.save(_run(samples, folder), report)
            except Exception as error:
                torch.save(str(error), report)
        finally:
            os._exit(0)
    if code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        raise _BatchError(WRONG, f"the run ended with {signal.Signals(-code).name}")
    result = torch.load(report, weights_only=False)
    if isinstance(result, str):
        raise _BatchError(WRONG, result)
    return result


def _run(samples: list[Sample], folder: Path) -> Any:
    with wick.load(folder) as model:
        inputs = [sample.inputs() for sample in samples]
        runs = [model(inputs)]
        if any(sample.is_random for sample in samples):
            originals = [sample.inputs() for sample in samples]
            for _ in range(comparison.DRAWS - 1):
                runs.append(model([[each.clone() for each in group] for group in originals]))
    return runs, inputs
