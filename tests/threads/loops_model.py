"""A model whose generated loops are of every kind that threads and vectors treat differently."""

import torch
from torch import nn
from torch.export import Dim

ROWS, FEATURES, LONG = 50, 96, 5000


class Loops(nn.Module):
    def __init__(self):
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            self.table = nn.Embedding(ROWS, FEATURES)
            self.norm = nn.LayerNorm(FEATURES)
            self.linear = nn.Linear(FEATURES, FEATURES)

    def forward(self, ids, divisors, wide):
        x = self.linear(self.norm(self.table(ids)))
        flat = ids.flatten()
        return {
            "softmax": (x * 2).softmax(-1),
            "gelu": nn.functional.gelu(x + 1),
            "transposed": x.transpose(1, 2).contiguous(),
            "padded": nn.functional.pad(x.sign(), (1, 2, 3, 0), value=5),
            "quotients": ids[..., None] * 1000 // divisors,
            # Each row is added to many times.
            "scattered": torch.zeros(ROWS, FEATURES).index_add(0, flat, x.flatten(0, 1) * 3),
            "sums": wide.sum(-1),
            "largest": wide.amax(-1),
            "smallest": wide.amin(-1),
            "scaled": wide * wide[:, :1],
        }

    def export(self):
        sizes = {0: Dim("batch", min=1), 1: Dim("tokens", min=1)}
        return torch.export.export(self.eval(), inputs(2, 5), dynamic_shapes=(sizes, sizes, None))


def inputs(batch, tokens):
    generator = torch.Generator().manual_seed(batch * tokens)
    ids = torch.randint(ROWS, (batch, tokens), generator=generator)
    divisors = torch.randint(1, 99, (batch, tokens, 8), generator=generator)
    wide = torch.randn(7, LONG, generator=generator) + 1
    wide[1, 0], wide[2, LONG // 2], wide[3, -1], wide[4, 9] = (*[torch.nan] * 3, torch.inf)
    return ids, divisors, wide


def good_trials():
    """One too small to share, and others that no count of threads divides."""
    return [inputs(1, 1), inputs(1, 1031), inputs(3, 343), inputs(257, 1)]


def refused_trials():
    """Each with its message. The bad values fill the later half, where a worker starts."""
    bad_index, zero = inputs(1, 4096), inputs(1, 4096)
    bad_index[0][0, 2048:] = torch.arange(2048) + 1000
    zero[1][0, 2048:] = 0
    return [
        (bad_index, "input 'ids': index 1000 is out of range; it must be from 0 to 49"),
        (zero, "ZeroDivisionError"),
    ]
