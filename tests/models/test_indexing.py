"""Indexing, sorting and counting through export, build and run.

The conformance suite checks the kernels. This checks that PyTorch's functions reach them.
"""

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

import wick

pytestmark = pytest.mark.filterwarnings("ignore:index_reduce")


def ordering(x, ids):
    steps = x.round()
    return {
        "median": (x.median(), x.nanmedian(), *steps.median(1), *steps.nanmedian(0, keepdim=True)),
        "ties": (*steps.sort(), *steps.topk(3, sorted=False), *steps.kthvalue(2), *steps.mode()),
        "argsort": ids.argsort(descending=True, stable=True),
        "quantile": (x.quantile(0.3, 1), x.nanquantile(x[0].sigmoid())),
        "scans": (*x.cummax(0), *x.cummin(1), x.cumprod(1), x.logcumsumexp(0)),
        "search": (torch.searchsorted(x[0].sort()[0], 0.5), torch.bucketize(x, x[0].sort()[0])),
        "isin": torch.isin(ids, ids[:2]),
    }


def counting(x, ids):
    signs = x[:, :2] > 0
    return {
        "unique": (ids.unique(), *ids.unique(return_inverse=True, return_counts=True)),
        "unique_dim": signs.unique(dim=0, return_inverse=True, return_counts=True),
        "runs": ids.unique_consecutive(return_inverse=True, return_counts=True),
        "runs_dim": signs.unique_consecutive(dim=0, return_counts=True),
        "bincount": (ids.bincount(), ids.bincount(x[0], minlength=7)),
        "histc": x.histc(5, -1, 1),
        "histogram": tuple(x.histogram(4, weight=x.abs(), density=True)),
        "histogram_edges": tuple(x.histogram(x[0].sort()[0])),
        "histogramdd": tuple(torch.histogramdd(x[:, :2], [2, 3], range=[-1, 1, 0, 2])),
        "histogramdd_same": tuple(torch.histogramdd(x[:, :2], 2, weight=x[:, 2])),
        "histogramdd_edges": tuple(torch.histogramdd(x[:, :2], [x[0].sort()[0]] * 2)),
        "segments": torch.segment_reduce(x, "mean", offsets=ids.sort()[0]),
        "repeats": x.repeat_interleave(ids, 1),
        "nonzero_static": torch.nonzero_static(signs, size=6),
    }


def writing(x, ids):
    rows, index = x[:, 0] > 0, ids.expand_as(x)
    return {
        "mask": (x[rows], x[:, ids > 1]),
        "put_mask": x.index_put((rows,), x[0], accumulate=True),
        "put_mask_and_ids": x.index_put((rows, ids[:1]), x[0, :1]),
        "masked_scatter": x.masked_scatter(x > 0, -x),
        "scatter_multiply": x.scatter(1, index, x, reduce="multiply"),
        "scatter_multiply_value": x.scatter(1, index, 2.0, reduce="multiply"),
        "scatter_add_value": index.scatter(1, index, 2, reduce="add"),
        "scatter_add": index.scatter_add(1, index, index),
        "index_reduce": x.index_reduce(1, ids, x, "amax", include_self=False),
        "put": (x.put(ids, x[0], accumulate=True), x.take(ids)),
    }


def bags(x, ids):
    pairs = ids.view(3, 2)
    offsets = torch.arange(0, 7, 3)
    return {
        "pairs": F.embedding_bag(pairs, x, mode="max", padding_idx=1),
        "last": F.embedding_bag(ids, x, offsets, mode="mean", include_last_offset=True),
        "bfloat16": F.embedding_bag(pairs, x.bfloat16(), mode="sum"),
    }


class Families(torch.nn.Module):
    def forward(self, x, ids):
        return {family.__name__: family(x, ids) for family in (ordering, counting, writing, bags)}


def test_each_function_agrees_with_pytorch(tmp_path):
    torch.manual_seed(0)
    trials = [
        (torch.randn(5, 6), torch.tensor([3, 3, 0, 1, 4, 1])),
        (torch.randn(5, 6), torch.zeros(6, dtype=torch.int64)),
    ]
    program = torch.export.export(Families(), trials[0])
    model = wick.load(wick.build(program, target="native", out=tmp_path / "model"))
    for trial in trials:
        # An empty segment has a mean of NaN.
        assert_close(model(*trial), Families()(*trial), equal_nan=True)
