"""ATen's fused attention, RMS normalisation and the CTC loss."""

from collections.abc import Iterator
from math import inf, nan

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.inputs import Input, exactly
from tests.conformance.generator.inputs import tensor as t

_for_cpu = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
for_cpu = aten("_scaled_dot_product_flash_attention_for_cpu", rounds=True, any_strides=False)
rms_norm = aten("_fused_rms_norm", rounds=True)


# PyTorch has no CPU kernel for the next two, so the numbers are those of its CPU operator.
def _flash(query, key, value, dropout, causal, debug, scale):
    output, log_sums = _for_cpu(query, key, value, dropout, causal, scale=scale)
    offsets = [torch.empty(0, dtype=torch.int32)] * 2
    lengths = [torch.tensor(query.shape[2]), torch.tensor(key.shape[2])]
    state = [torch.zeros(sizes, dtype=torch.uint64) for sizes in ([2], [])]
    return [output, log_sums.contiguous(), *offsets, *lengths, *state, query.new_empty(0)]


def _efficient(query, key, value, bias, with_sums, dropout, causal, scale):
    # The CPU operator needs values as wide as the keys.
    features = value.shape[3]
    padded = torch.nn.functional.pad(value, (0, key.shape[3] - features))
    output, sums = _for_cpu(query, key, padded, dropout, causal, attn_mask=bias, scale=scale)
    output = output[..., :features].transpose(1, 2).contiguous().transpose(1, 2)
    sums = torch.nn.functional.pad(sums, (0, -sums.shape[2] % 32 if with_sums else -sums.shape[2]))
    return [output, sums.contiguous(), torch.tensor(0), torch.tensor(0)]


flash, flash_v2 = (
    Function(f"aoti_torch__scaled_dot_product_flash_attention{suffix}", _flash, rounds=True)
    for suffix in ("", "_v2")
)
efficient = Function("aoti_torch__scaled_dot_product_efficient_attention", _efficient, rounds=True)


def _ctc(log_probs, targets, steps, lengths, blank, zero_infinity):
    losses, log_alpha = torch.ops.aten._ctc_loss(log_probs, targets, steps, lengths, blank)
    # ATen does not write the places past an entry's lengths.
    for entry, table in enumerate(log_alpha):
        table[steps[entry] :] = table[:, 2 * lengths[entry] + 1 :] = -inf
    return [losses, log_alpha]


ctc, ctc_of_tensors = (
    Function(f"aoti_torch_cpu__ctc_loss{suffix}", _ctc, rounds=True) for suffix in ("", "_Tensor")
)

FLOATS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
SDPA = "scaled_dot_product_attention"


def _operands(queries: int, keys: int, dtype: torch.dtype = torch.float32) -> list[Input]:
    return [t(2, 2, tokens, 4, dtype=dtype) for tokens in (queries, keys, keys)]


def _attention() -> Iterator[Call]:
    for d in FLOATS:
        yield for_cpu(*_operands(3, 5, d))
        yield for_cpu(*_operands(3, 5, d), attn_mask=t(3, 5, dtype=d), scale=2.0)
        yield for_cpu(*_operands(5, 3, d), 0.0, True)
        yield flash_v2(*_operands(3, 3, d), 0.0, True, False, None)
        yield efficient(*_operands(3, 5, d), t(2, 1, 3, 5, dtype=d), True, 0.0, False, None)
    yield for_cpu(*_operands(3, 5, torch.bfloat16), attn_mask=t(2, 1, 1, 5))
    yield for_cpu(*_operands(3, 5), 0.0, True, attn_mask=t(1, 2, 3, 5))
    yield for_cpu(*(t(1, 1, 70, 2) for _ in range(3)), 0.0, True)
    yield for_cpu(t(1, 4, 3, 4), t(1, 2, 5, 4), t(1, 2, 5, 4))
    for d in (torch.float32, torch.float64):
        hidden = exactly([[-inf, -inf], [0.0, -inf], [0.0, 1.0]], d)
        yield for_cpu(*_operands(3, 2, d), attn_mask=hidden)
    query, key, value = _operands(3, 5)
    yield for_cpu(query, key, value.patched({5: nan, 50: inf}))
    yield for_cpu(query[:0], key[:0], value[:0])
    for laid_out in (
        t(2, 3, 2, 4).permute(0, 2, 1, 3),
        t(3, 2, 2, 4).permute(1, 2, 0, 3),
        t(2, 3, 3, 2, 4)[:, :, 1].permute(0, 2, 1, 3),
        t(1, 3, 2, 4).permute(0, 2, 1, 3).expand(2, 2, 3, 4),
    ):
        yield for_cpu(laid_out, key, value)

    yield flash(query, key, value, 0.0, False, False, 0.3)
    yield flash(query, key, value, 0.0, True, False, 0.3)
    yield efficient(query, key, value[..., :3], None, False, 0.0, True, 0.3)

    yield for_cpu(query, key, value, 0.5).invalid(f"{SDPA}: dropout 0.5; on a CPU it must be 0")
    yield for_cpu(query[0], key, value).invalid(f"{SDPA}: the query has rank 3; it must be 4")
    yield for_cpu(query, key, value, attn_mask=t(2, 3, 5)).invalid(
        f"{SDPA}: a mask of rank 3; it must be 2 or 4"
    )
    yield for_cpu(query, key, value[..., :3]).invalid(
        f"{SDPA}: queries of [2, 2, 3, 4] and values of [2, 2, 5, 3]; "
        "flash attention needs equal features"
    )
    yield flash_v2(query, key, value, 0.0, False, True, None).against_contract(
        f"{SDPA}: a debug mask was asked for; a CPU has none"
    )


def _normalisation() -> Iterator[Call]:
    for d in FLOATS:
        yield rms_norm(t(2, 5, 3, dtype=d).mT, [5], t(5, dtype=d), 1e-2)
        yield rms_norm(t(2, 3, 2, dtype=d), [3, 2], None, None)
        yield rms_norm(t(2, 3, dtype=d, among=[0.0]), [3], None, None)
    yield rms_norm(t(2, 3, dtype=torch.bfloat16), [3], t(3), None)
    yield rms_norm(t(6, 3).spoilt(), [3], None, None)
    yield rms_norm(t(2, 3).patched({0: 1e30}), [3], None, None)
    yield rms_norm(t(0, 3), [3], None, None)
    yield rms_norm(t(2, 0), [0], None, None)
    yield rms_norm(t(2, 3), [3], t(2), None).invalid(
        "rms_norm: a weight of [2]; it must have the normalized shape"
    )
    yield rms_norm(t(2, 3, dtype=torch.complex64), [3], None, None).unsupported(
        "rms_norm: a complex tensor; Wick takes real ones"
    )


def _losses() -> Iterator[Call]:
    rows = [[1, 1, 2], [3, 2, 1], [2, 2, 2]]
    for d, labels in [(torch.float32, torch.int64), (torch.float64, torch.int32)]:
        scores, targets = t(3, 6, 4, dtype=d).permute(1, 0, 2), exactly(rows, labels)
        # The last entry has too few steps for its repeated labels.
        yield ctc(scores, targets, [6, 5, 4], [3, 2, 3], 0, False)
        yield ctc(scores, targets.mT, [0, 0, 3], [0, 1, 0], 0, True)
        yield ctc(scores, exactly([0, 1, 1, 2], labels), [6, 6, 1], [3, 0, 1], 3, False)
        yield ctc_of_tensors(
            scores, targets, exactly([6, 5, 4]), exactly([3, 2, 1], labels), 0, False
        )
    scores, targets = t(6, 3, 4), exactly(rows)
    yield ctc(scores.patched({1: -inf, 16: nan}), targets, [6, 6, 6], [2, 2, 2], 0, False)
    yield ctc(scores, targets, [7, 6, 6], [1, 1, 1], 0, False).invalid(
        "ctc_loss: input length 7; it must be from 0 to 6"
    )
    yield ctc(scores, targets, [6, 6, 6], [4, 1, 1], 0, False).invalid(
        "ctc_loss: target length 4; it must be from 0 to 3"
    )
    yield ctc(scores, targets, [6, 6, 6], [1, 1, 1], 4, False).invalid(
        "ctc_loss: blank 4; there are 4 classes"
    )
    yield ctc(scores, targets.patched({0: 9}), [6, 6, 6], [1, 1, 1], 0, False).against_contract(
        "ctc_loss: target 9; there are 4 classes"
    )


def cases() -> Iterator[Call]:
    for family in (_attention, _normalisation, _losses):
        yield from family()
