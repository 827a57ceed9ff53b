from collections.abc import Iterator
from math import inf, nan

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.inputs import Input, exactly
from tests.conformance.generator.inputs import tensor as t
from tests.conformance.generator.tables.tiles import COLUMNS, LONG_SUM, ROWS


def _oracle(query, key, value, mask, causal, scale):
    if causal and mask is not None:  # The reference kernel takes one or the other.
        seen = torch.ones(query.shape[2], key.shape[2], dtype=torch.bool).tril()
        mask, causal = mask & seen if mask.dtype == torch.bool else mask.where(seen, -inf), False
    with sdpa_kernel(SDPBackend.MATH):
        y = scaled_dot_product_attention(
            query, key, value, mask, is_causal=causal, scale=scale, enable_gqa=True
        )
    return y.transpose(1, 2).contiguous()


_attention = Function("aoti_torch_cpu_wick_attention", _oracle, rounds=True)
_cached = Function(
    "aoti_torch_cpu_wick_cached_attention",
    lambda query, key, value, mask, scale: _oracle(query, key, value, mask, False, scale),
    rounds=True,
)


def attention(
    q: Input,
    k: Input,
    v: Input,
    mask: Input | None = None,
    causal: bool = False,
    scale: float = 1.5,
) -> Call:
    return _attention(q, k, v, mask, causal, scale)


def qkv(queries: int, keys: int, features: int = 4, outputs: int = 3) -> tuple[Input, Input, Input]:
    return t(1, 1, queries, features), t(1, 1, keys, features), t(1, 1, keys, outputs)


def _sizes() -> Iterator[Call]:
    for causal in (False, True):
        # Queries go up to 30, 36 or 42 at a time.
        for queries in (*ROWS, 30, 31, 36, 37, 42, 43):
            yield attention(*qkv(queries, 19), causal=causal)
        yield from (attention(*qkv(9, keys), causal=causal) for keys in COLUMNS)
        yield attention(*qkv(70, 70, 3, 2), causal=causal)
        yield attention(*qkv(35, 35, LONG_SUM, 2), causal=causal, scale=0.02)
        for heads in (6, 3, 2, 1):
            yield attention(t(2, 6, 3, 4), t(2, heads, 5, 4), t(2, heads, 5, 2), causal=causal)
    yield from (attention(*qkv(2, 3, n, n)) for n in COLUMNS)
    yield attention(*qkv(2, LONG_SUM, 4, 35))
    for sizes in [(0, 3), (3, 0), (2, 3, 0), (2, 3, 4, 0)]:
        yield attention(*qkv(*sizes))
    yield attention(t(0, 2, 3, 4), t(0, 2, 3, 4), t(0, 2, 3, 4))
    yield attention(*qkv(3, 5), scale=0.0)
    # Scores in the hundreds overflow unless the largest is taken off first. These are exact.
    q, k = (t(1, 1, tokens, 8, among=[-8.0, 3.0, 9.0]) for tokens in (5, 37))
    yield attention(q, k, t(1, 1, 37, 3), scale=1.0)


def _masks() -> Iterator[Call]:
    q, k, v = t(2, 2, 5, 4), t(2, 2, 35, 4), t(2, 2, 35, 2)
    lowest = torch.finfo(torch.float32).min
    for dtype in (torch.bool, torch.float32):
        for sizes in [(2, 2, 5, 35), (2, 1, 1, 35), (2, 5, 35), (5, 35), (5, 1)]:
            yield attention(q, k, v, t(*sizes, dtype=dtype))
        yield attention(q, k, v, t(35, 5, dtype=dtype).mT)
        yield attention(q, k, v, t(6, 72, dtype=dtype)[1:, 2::2], causal=True)
        yield attention(*qkv(30, 9), t(30, 9, dtype=dtype))
    yield attention(q, k[:, :1], v[:, :1], t(2, 2, 5, 35, dtype=torch.bool))
    yield attention(q, k, v, t(5, 35, among=[0.0, -inf]))
    yield attention(q, k, v, t(5, 35, among=[0.0, lowest]))
    # A row with nothing to see is zeros, but one that is all merely very low is an average.
    for hidden, shown in [(False, True), (-inf, 0.0), (lowest, 0.0)]:
        yield attention(q, k, v, exactly([[shown], [hidden], [shown], [shown], [hidden]]))


def _strides() -> Iterator[Call]:
    fused = t(2, 5, 3, 2, 4).permute(2, 0, 3, 1, 4)
    yield attention(fused[0], fused[1], fused[2])
    yield attention(t(1, 2, 4, 5).mT, t(1, 2, 4, 33).mT, t(1, 2, 3, 33).mT)
    yield attention(t(1, 1, 5, 8)[..., ::2], t(1, 1, 9, 4)[:, :, 2:8], t(1, 1, 6, 6)[..., 1::2])
    yield attention(t(4).expand(2, 2, 3, 4), t(5, 4).expand(2, 2, 5, 4), t(5, 1).expand(2, 2, 5, 3))


def _not_finite() -> Iterator[Call]:
    for keys in (5, 37):
        q, k, v = qkv(9, keys)
        yield attention(q.spoilt(), k, v)
        yield attention(q, k, v.spoilt())
        yield attention(q, k, v, t(9, keys).spoilt())
        # A weight of 0 does not hide what it multiplies.
        yield attention(q, k, v.patched({3 * keys - 1: nan}), causal=True)
        yield attention(q, k, v.patched({4: nan}), t(9, keys, dtype=torch.bool))
        for value in (nan, inf):
            yield attention(q, k.patched({9: value}), v)
            yield attention(q, k.patched({9: value}), v, t(9, keys, dtype=torch.bool))


def _caches() -> Iterator[Call]:
    lowest = torch.finfo(torch.float32).min
    for queries, features in [(1, 16), (3, 4)]:
        q, k, v = t(1, 2, queries, features), t(1, 1, 21, features), t(1, 1, 21, features)
        for hidden, shown in [(False, True), (-inf, 0.0), (lowest, 0.0)]:
            for used in (0, 1, 8, 13, 21):
                rows = [[shown if j < used - i else hidden for j in range(21)] for i in range(3)]
                yield _cached(q, k, v, exactly(rows[:queries]), 0.5)
        yield _cached(q, k, v, t(21, queries, dtype=torch.bool).mT, 0.5)
        yield _cached(q, k, v, t(1, 2, 1, 1, dtype=torch.bool), 0.5)


def _refusals() -> Iterator[Call]:
    q, k, v = qkv(2, 3)
    rule = "batch and features must match, and the keys' heads must divide the queries'"
    for call, message in [
        (
            attention(q, t(1, 1, 3, 5), v),
            f"queries of [1, 1, 2, 4] and keys of [1, 1, 3, 5]; {rule}",
        ),
        (
            attention(t(1, 3, 2, 4), t(1, 2, 3, 4), t(1, 2, 3, 4)),
            f"queries of [1, 3, 2, 4] and keys of [1, 2, 3, 4]; {rule}",
        ),
        (
            attention(q, k, t(1, 1, 4, 3)),
            "keys of [1, 1, 3, 4] and values of [1, 1, 4, 3]; only their last sizes may differ",
        ),
        (attention(q, k, v, t(3, 2)), "a mask of [3, 2]; it must broadcast to [1, 1, 2, 3]"),
        (
            attention(q, k, v, t(2, 3, dtype=torch.int64)),
            "the mask has dtype int64; it must be float32",
        ),
    ]:
        yield call.invalid(f"attention: {message}")
    yield attention(q[0], k[0], v[0]).against_contract(
        "attention: the query has rank 3; it must be 4"
    )


def cases() -> Iterator[Call]:
    for rows in (_sizes, _masks, _strides, _not_finite, _caches, _refusals):
        yield from rows()
