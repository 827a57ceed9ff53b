from collections.abc import Iterator

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.inputs import exactly
from tests.conformance.generator.inputs import tensor as t

bag = aten("_embedding_bag", rounds=True)
forward_only = aten("_embedding_bag_forward_only", rounds=True)
first_bag = aten("_embedding_bag", entry="_embedding_bag", rounds=True)
# PyTorch's _embedding_bag misreads strided ids, which its public function makes contiguous.
public_bag = Function(bag.function.name, torch.embedding_bag, rounds=True, any_strides=True)

SUM, MEAN, MAX = range(3)
IDS, OFFSETS = exactly([4, 0, 3, 3, 1, 3]), exactly([0, 2, 2, 5, 6])


def _modes() -> Iterator[Call]:
    for mode in (SUM, MEAN, MAX):
        for function in (bag, forward_only, first_bag):
            yield function(t(5, 3), IDS, OFFSETS, mode=mode)
            yield function(t(5, 3), IDS, OFFSETS, mode=mode, include_last_offset=True)
            yield function(t(3, 5).mT, IDS[2:], OFFSETS[:2], mode=mode, padding_idx=1)
        for d in (torch.bfloat16, torch.float16, torch.float64):
            yield bag(t(5, 3, dtype=d), IDS, OFFSETS, mode=mode)
        # The last offset falls short of the ids.
        for d in (torch.float32, torch.float64):
            yield bag(t(5, 3, dtype=d), IDS, OFFSETS[:4], mode=mode, include_last_offset=True)
        yield public_bag(t(5, 3), IDS[::2], OFFSETS[:4:2], False, mode, False, None, False, 1)
        narrow = exactly([0, 1], torch.int32)
        yield bag(t(5, 3), narrow, narrow, mode=mode)
        yield bag(t(5, 3), IDS, narrow, mode=mode, padding_idx=3)
        yield bag(t(5, 3).spoilt(), exactly([2, 0, 4, 0, 2]), exactly([0, 3]), mode=mode)
        yield bag(t(5, 3), IDS[:0], exactly([0, 0]), mode=mode)
    for function in (bag, forward_only, first_bag):
        yield function(t(5, 3), IDS, OFFSETS, per_sample_weights=t(6))
    half = torch.float16
    yield bag(t(5, 3, dtype=half), IDS, OFFSETS, per_sample_weights=t(12, dtype=half)[::2])


def _refusals() -> Iterator[Call]:
    table = t(5, 3)
    for bad in (5, -1):
        yield bag(table, exactly([0, bad]), exactly([0])).invalid(
            f"embedding_bag: index {bad} is out of bounds for a weight of 5 rows"
        )
    for offsets, rule in [
        ([1], "offsets[0] is 1; it must be from 0 to 0"),
        ([0, 3, 2], "offsets[2] is 2; it must be from 3 to 6"),
        ([0, 7], "offsets[1] is 7; it must be from 0 to 6"),
    ]:
        yield forward_only(table, IDS, exactly(offsets)).invalid(f"embedding_bag: {rule}")
    yield bag(table, IDS, OFFSETS, mode=3).invalid(
        "embedding_bag: mode 3; it must be 0 (sum), 1 (mean) or 2 (max)"
    )
    yield bag(table, IDS, OFFSETS, per_sample_weights=t(5)).invalid(
        "embedding_bag: per_sample_weights of [5]; they need mode sum, and one for each index"
    )
    yield bag(table, IDS, OFFSETS[:0], include_last_offset=True).invalid(
        "embedding_bag: no offsets; include_last_offset needs one"
    )
    yield bag(t(5, 3, dtype=torch.int32), IDS, OFFSETS).invalid(
        "embedding_bag: a weight of int32 [5, 3]; it must be a floating matrix"
    )


def cases() -> Iterator[Call]:
    yield from _modes()
    yield from _refusals()
