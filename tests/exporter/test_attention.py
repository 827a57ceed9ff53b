"""Attention reads shared heads in place, and only the used part of a cache."""

import math

import torch
import torch.nn.functional as F
from torch import randn

from tests.harness import assert_matches, built, eager
from tests.models.cases import net
from wick.manifest import Manifest

CAPACITY, FEATURES = 40, 16


def repeat_heads(x, times):
    batch, heads, tokens, features = x.shape
    wide = x[:, :, None, :, :].expand(batch, heads, times, tokens, features)
    return wide.reshape(batch, heads * times, tokens, features)


def calls(folder):
    return {op.name: op.calls for op in Manifest.read(folder).operators}


def test_only_a_repeat_of_neighbouring_heads_is_undone(tmp_path):
    def forward(m, q, k, v):
        def tile(x):
            return x[:, None].expand(1, 2, 2, 5, FEATURES).reshape(1, 4, 5, FEATURES)

        def interleave(x):
            return x.repeat_interleave(2, dim=1)

        pairs = [(repeat_heads(k, 2), interleave(v)), (tile(k), tile(v))]
        pairs += [(tile(k), interleave(v)), (k.repeat(1, 2, 1, 1), repeat_heads(v, 2))]
        return [F.scaled_dot_product_attention(q, *pair) for pair in pairs]

    model = net(forward)
    inputs = (randn(1, 4, 3, FEATURES), randn(1, 2, 5, FEATURES), randn(1, 2, 5, FEATURES))
    assert_matches(built(model, inputs, tmp_path)(*inputs), eager(model, *inputs))


def test_the_unused_part_of_a_cache_is_never_read(tmp_path):
    def forward(m, q, k, v, position):
        m.keys.index_copy_(2, position, k)
        m.values.index_copy_(2, position, v)
        seen = torch.arange(CAPACITY) <= position[:, None]
        masks = [seen, *(torch.where(seen, 0, low) for low in (-math.inf, torch.finfo().min))]
        pair = repeat_heads(m.keys, 2), repeat_heads(m.values, 2)
        return [F.scaled_dot_product_attention(q, *pair, mask) for mask in masks]

    def decoder(filler):
        keys, values = (torch.full((1, 2, CAPACITY, FEATURES), filler) for _ in range(2))
        return net(forward, keys=keys, values=values)

    def step(index):
        return *(randn(1, heads, 1, FEATURES) for heads in (4, 2, 2)), torch.tensor([index])

    # NaN would spread from any element that was read.
    loaded, reference = built(decoder(math.nan), step(0), tmp_path), decoder(0.0)
    for inputs in map(step, range(CAPACITY)):
        assert_matches(loaded(*inputs), eager(reference, *inputs))
    assert calls(tmp_path) == {"cached_attention": 3}
    # No loop writes the repeated heads.
    assert Manifest.read(tmp_path).generated_kernels <= 2
