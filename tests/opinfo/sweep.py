"""Takes operators and dtypes through export, build and run, in batches."""

from __future__ import annotations

import contextlib
import gc
import logging
import multiprocessing
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection

import torch

from tests.opinfo import batch, extremes, samples
from tests.opinfo.results import EXCLUDED, REFUSED, WRONG, Outcome, Results, combine
from tests.opinfo.samples import Sample

# Larger batches are no cheaper for each sample, and cost more to split.
_BATCH_SAMPLES = 40
FIRST_DTYPE_SAMPLES, OTHER_DTYPE_SAMPLES = 4, 2
# If all of those are excluded, up to this many more are tried.
SAMPLES_TO_EXCLUDE = 12

Pair = tuple[str, str]


def all_pairs() -> list[Pair]:
    return [(name, dtype) for name in samples.OPERATORS for dtype in samples.swept_dtypes(name)]


def sweep(
    pairs: Iterable[Pair], known: Results, target: str = "native", depth: int = 1
) -> Iterator[tuple[Pair, Outcome]]:
    """`depth` multiplies the samples taken. `known` only says which to keep out of large batches.

    The work is done in a child process. If PyTorch or the exporter kills it, another takes over.
    """
    left = dict.fromkeys(pairs)
    apart = {pair for pair in left if known.outcome(*pair).status in (EXCLUDED, REFUSED)}
    while left:
        reader, writer = multiprocessing.Pipe(duplex=False)
        worker = multiprocessing.get_context("fork").Process(
            target=_Worker(writer, target, depth).run, args=(list(left), apart), daemon=True
        )
        worker.start()
        writer.close()
        started: list[Pair] = []
        with contextlib.suppress(EOFError), reader:
            while True:
                message = reader.recv()
                if isinstance(message, list):
                    started = message
                else:
                    del left[message[0]]
                    yield message
        worker.join()
        if left and not started:
            raise RuntimeError(f"the sweep's worker ended with status {worker.exitcode}")
        if left and len(started) == 1:
            del left[started[0]]
            yield started[0], Outcome(WRONG, 1, f"the process ended with status {worker.exitcode}")
        apart.update(started)


@dataclass
class _Worker:
    """Sends a list of the pairs that it is starting on, and then each pair with its outcome."""

    connection: Connection
    target: str
    depth: int

    def run(self, pairs: list[Pair], apart: set[Pair]) -> None:
        gc.freeze()  # Or each collection walks all of torch and the database.
        torch.set_num_threads(1)
        logging.disable(logging.CRITICAL)
        warnings.simplefilter("ignore")
        # Random samples are run many times, so they have batches of their own.
        waiting: dict[bool, dict[Pair, list[Sample]]] = {False: {}, True: {}}
        for pair in pairs:
            self.connection.send([pair])
            try:
                chosen = self._choose(*pair)
            except samples.NoSamplesError as error:
                reason = batch.tidy(f"eager PyTorch: {error}")
                self.connection.send((pair, Outcome(EXCLUDED, 0, reason)))
                continue
            queue = {} if pair in apart else waiting[any(sample.is_random for sample in chosen)]
            queue[pair] = chosen
            if pair in apart or sum(map(len, queue.values())) >= _BATCH_SAMPLES:
                self._judge(queue)
                queue.clear()
        for queue in filter(None, waiting.values()):
            self._judge(queue)

    def _choose(self, operator: str, dtype: str) -> list[Sample]:
        is_first = dtype == samples.swept_dtypes(operator)[0]
        count = FIRST_DTYPE_SAMPLES if is_first else OTHER_DTYPE_SAMPLES
        chosen = samples.choose(operator, dtype, self.depth * count)
        return [*chosen, *filter(None, [extremes.sample_for(chosen[0])])]

    def _judge(self, groups: dict[Pair, list[Sample]]) -> None:
        self.connection.send(list(groups))
        outcomes = dict(batch.judge([s for group in groups.values() for s in group], self.target))
        for pair, group in groups.items():
            outcome = combine(outcomes[sample] for sample in group)
            if outcome.status == EXCLUDED:
                outcome = self._any_not_excluded(pair) or outcome
            self.connection.send((pair, outcome))

    def _any_not_excluded(self, pair: Pair) -> Outcome | None:
        for sample in samples.choose(*pair, SAMPLES_TO_EXCLUDE):
            ((_, outcome),) = batch.judge([sample], self.target)
            if outcome.status != EXCLUDED:
                return outcome
        return None
