from collections.abc import Iterator
from math import inf, nan

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call
from tests.conformance.generator.inputs import exactly
from tests.conformance.generator.inputs import tensor as t

unique, unique2, unique_dim = aten("_unique"), aten("_unique2"), aten("unique_dim")
runs, runs_dim = aten("unique_consecutive"), aten("unique_dim_consecutive")
bincount, histc = aten("bincount", rounds=True), aten("histc")
histogram, histogram_by_edges, histogramdd, histogramdd_by_edges = (
    aten(name, rounds=True)
    for name in (
        "histogram.bin_ct",
        "histogram.bins_tensor",
        "_histogramdd_from_bin_cts",
        "_histogramdd_from_bin_tensors",
    )
)

INTEGERS = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
FLOATS = (torch.bfloat16, torch.float16, torch.float32, torch.float64)


def _unique() -> Iterator[Call]:
    for d in (torch.bool, torch.uint16, torch.uint64, *INTEGERS, *FLOATS):
        x = t(2, 6, dtype=d, among=(0, 1, 7))
        yield from (unique2(x.mT, True, True, True), runs(x, True, True), unique_dim(x, 1))
    for x in (t(), t(0, 3), t(40, among=(nan, inf, -1, 0))):
        yield from (unique2(x, True, True, True), runs(x, True, True), unique(x, True, True))
    bits = t(9, 2, 2, among=(0, 1))
    for inverse, counts in ((False, False), (False, True), (True, False)):
        yield unique2(bits, False, inverse, counts)
        yield runs(bits[:, 0, 0], inverse, counts, 0)
        yield runs(bits[:, 0], inverse, counts, 0)
    for dim in (0, 1, -1):
        yield unique_dim(bits.permute(1, 0, 2), dim, True, True, True)
        yield runs_dim(bits[:, :1].permute(1, 2, 0), dim, True, True)
    yield unique(bits)
    yield unique_dim(t(0, 3), 0)
    yield runs_dim(exactly([[1, nan], [1, nan], [2, 2], [2, 2]]), 0)


def _bincount() -> Iterator[Call]:
    for d in INTEGERS:
        yield bincount(t(20, dtype=d, among=(0, 2, 5))[::2])
    bins = exactly([3, 0, 3, 1])
    for d in (*FLOATS, torch.int32):
        yield bincount(bins, t(8, dtype=d)[::2], 6)
    yield bincount(bins, exactly([inf, nan, 1, 2]), 2)
    yield bincount(bins[:0], t(0), 3)


def _histograms() -> Iterator[Call]:
    for d in FLOATS:
        yield histc(t(5, 6, dtype=d).mT, 7)
        yield histc(t(30, dtype=d).spoilt(), 4, -0.5, 0.75)
    # Every point lies on an edge, so rounding decides its bin.
    for d in (torch.float32, torch.float64):
        tenths = exactly([i / 10 for i in range(-7, 22)], d)
        yield histc(tenths, 28)
        yield histogram(tenths, 7, range=[-0.7, 2.1])
        yield histogram_by_edges(tenths, tenths[2::5])
    for x in (t(0), exactly(2.0), exactly([3.0, 3.0])):
        yield from (histc(x, 4), histogram(x, 4))
    yield histc(exactly([1e9]), 4)
    yield histogram(t(20).spoilt(), 3, range=[-1, 1])
    edges = exactly([-1.0, -0.25, 0, 0.75])
    for density in (False, True):
        for weight in (None, t(3, 8, among=(0.5, 1, 3)).mT):
            yield histogram(t(8, 3), 5, weight=weight, density=density)
            yield histogram_by_edges(t(8, 3), edges, weight=weight, density=density)
            points = t(8, 2, 3).mT
            yield histogramdd(points, [2, 3], weight=weight, density=density)
            yield histogramdd_by_edges(points, [edges, edges[1:]], weight=weight, density=density)
    yield histogramdd(t(9, 3, dtype=torch.float64), [2, 1, 2], range=[-1, 1, 0, 0, 0, 0.5])
    yield histogramdd(t(0, 2), [1, 2])


def _refusals() -> Iterator[Call]:
    yield unique_dim(t(0, 3), 1).invalid("unique: sizes [0, 3]; only dimension 1 may be empty")
    yield runs_dim(t(), 0).invalid("unique: a 0-d tensor; it has no dimension 0")
    yield unique2(t(2, dtype=torch.complex64)).invalid(
        "unique: dtype complex64; complex numbers have no order"
    )
    yield bincount(exactly([1, -1])).invalid("bincount: the input holds -1; that is no bin")
    yield bincount(t(2)).invalid(
        "bincount: an input of float32 [2]; it must be a vector of integers"
    )
    yield bincount(exactly([1]), t(2)).invalid("bincount: weights of [2]; the input is [1]")
    yield bincount(exactly([1]), None, -1).invalid(
        "bincount: minlength -1; it must not be negative"
    )
    yield histc(t(2), 0).invalid("histc: 0 bins; there must be one at least")
    yield histc(exactly([1, 2])).invalid(
        "histc: dtype int64; it must be floating, of 16 bits or more"
    )
    bad_range = "the range of axis 0 is not finite, or its ends are out of order"
    yield histc(exactly([1, nan])).invalid(f"histc: {bad_range}")
    yield histogram(t(2), 2, range=[1, 0]).invalid(f"histogram: {bad_range}")
    yield histogram(t(2), 2, range=[1]).invalid(
        "histogram: a range of 1 numbers; each axis needs two"
    )
    yield histogram(t(2), 2, weight=t(3)).invalid("histogram: a weight of [3]; there are 2 points")
    yield histogram_by_edges(t(2), t(1)).invalid("histogram: 1 edges; a bin needs two")
    yield histogramdd(t(4, 3), [2, 2]).invalid(
        "histogramdd: an input of [4, 3]; it must be rows with a coordinate for each of 2 axes"
    )


def cases() -> Iterator[Call]:
    for part in (_unique, _bincount, _histograms, _refusals):
        yield from part()
