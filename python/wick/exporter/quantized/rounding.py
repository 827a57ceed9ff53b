"""Turns float weights into integers and scales. A weight is [outputs, any axes, inputs]."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

from wick import model_file
from wick.exporter.quantized.calibration import Moments, channels_first, channels_last
from wick.exporter.quantized.operators import INT4, INT8_BLOCKS, Integers, Kind, pack_halves

with model_file.quietly():
    from torchao.quantization import MappingType, choose_qparams_affine, quantize_affine

INT4_GROUP = 32

# shim/prelude/quantized_layers.h has the rule for these.
_RUN = 16
_HAND_LIMIT = 258

_TINY = torch.finfo(torch.float32).tiny
# A piece of a large weight, which stays in cache from one step to the next.
_PIECE = 1 << 17
# It stands for inputs that are unlike the samples, as a share of their power.
_DAMPING = 0.02
_INT4_STRETCHES = (1.0, 0.96, 0.92, 0.88, 1.04, 1.08)


def to_int8(weight: Tensor, kind: Kind, moments: Moments | None = None) -> Integers:
    """One scale for each output. `moments` let each rounding make up for the earlier ones."""
    rows = weight.flatten(1)
    scales = _choose_scales(rows, -127, 127)
    if kind is INT8_BLOCKS:
        pieces = weight.split(max(1, _PIECE // rows.shape[1]))
        reach = torch.cat([_reach(_hands(piece)).flatten(1).amax(1) for piece in pieces])
        scales = scales.maximum(reach / _HAND_LIMIT)
    if moments is not None:
        values = channels_last(
            _round_in_turn(channels_first(weight) / scales[:, None], moments), weight
        )
    else:
        values = _round(rows, scales, -127, 127).view(weight.shape)
        if rows.shape[1] > weight.shape[-1]:
            values = _balance_taps(values, (rows / scales[:, None]).view(weight.shape))
    values = values.to(torch.int8).contiguous()
    return Integers(kind, _within_limit(values) if kind is INT8_BLOCKS else values, scales)


def to_int4(weight: Tensor) -> Integers:
    pieces = weight.reshape(-1, INT4_GROUP).split(_PIECE // INT4_GROUP)
    values, scales = (torch.cat(parts) for parts in zip(*map(_round_groups, pieces), strict=True))
    return Integers(INT4, values.view(len(weight), -1), scales.view(len(weight), -1))


def _choose_scales(rows: Tensor, low: int, high: int) -> Tensor:
    mapping, block = MappingType.SYMMETRIC_NO_CLIPPING_ERR, (1, rows.shape[1])
    scales: Tensor = choose_qparams_affine(rows, mapping, block, torch.int8, low, high, _TINY)[0]
    return scales.flatten()


def _round(rows: Tensor, scales: Tensor, low: int, high: int) -> Tensor:
    zeros = torch.zeros(len(rows), dtype=torch.int8)
    values: Tensor = quantize_affine(rows, (1, rows.shape[1]), scales, zeros, torch.int8, low, high)
    return values


def _round_groups(groups: Tensor) -> tuple[Tensor, Tensor]:
    """Tries a few scales near the one that just covers each group, and keeps the best."""
    # There is a -8 but no 8, so a group's largest magnitude is made negative by its scale's sign.
    signs = torch.where(groups.amax(1) > -groups.amin(1), -1.0, 1.0)
    groups = groups * signs[:, None]
    covering = _choose_scales(groups, -8, 7)
    # In units of that scale, no square overflows or vanishes.
    scaled = groups / covering[:, None]
    best_stretch, best_gain = torch.ones_like(covering), torch.zeros_like(covering)
    for stretch in _INT4_STRETCHES:
        values = (scaled / stretch).round_().clamp_(-8, 7)
        overlap = torch.linalg.vecdot(values, scaled)
        # The least-squares scale for those values, and what it takes off the squared error.
        fitted = overlap / torch.linalg.vecdot(values, values).clamp_(min=1)
        best_stretch = torch.where(fitted * overlap > best_gain, fitted, best_stretch)
        best_gain = best_gain.maximum(fitted * overlap)
    scales = (covering * best_stretch).clamp_(min=_TINY).bfloat16()
    return pack_halves(_round(groups, scales.float(), -8, 7)), scales * signs.bfloat16()


def _balance_taps(values: Tensor, exact: Tensor) -> Tensor:
    """Rounds some taps the other way, so that each kernel's errors add up to at most half a step.

    Neighbouring pixels are alike, so it is that sum that the output feels.
    """
    errors = (exact - values).flatten(1, -2)
    owed = errors.sum(1, keepdim=True).round()
    ranks = (errors * owed.sign()).argsort(dim=1, descending=True, stable=True).argsort(dim=1)
    return (values + (owed.sign() * (ranks < owed.abs())).view(values.shape)).clamp(-127, 127)


def _round_in_turn(rows: Tensor, moments: Moments) -> Tensor:
    """GPTQ (Frantar et al., 2022): the weights that are left take up each one's error."""
    parts = rows.split([len(moment) for moment in moments], 1)
    return torch.cat([_round_part(*pair) for pair in zip(parts, moments, strict=True)], 1)


def _round_part(rows: Tensor, moment: Tensor) -> Tensor:
    # The busiest inputs go first, while most weights are left to help.
    order = moment.diagonal().argsort(descending=True, stable=True)
    backwards = order.flip(0)
    level = moment.diagonal().mean().clamp(min=_TINY)
    damped = moment[backwards][:, backwards].double() / level
    damped.diagonal().add_(_DAMPING)
    factor = torch.linalg.cholesky(damped).flip(0, 1)
    shares = (factor / factor.diagonal()).T.float().contiguous()
    columns = rows.T[order]
    errors = torch.empty_like(columns)
    for start in range(0, len(columns), 64):
        owed = shares[start : start + 64, :start] @ errors[:start] + columns[start : start + 64]
        for index, wanted in enumerate(owed, start):
            wanted.addmv_(errors[start:index].T, shares[index, start:index])
            torch.sub(columns[index], wanted.round_().clamp_(-127, 127), out=errors[index])
        columns[start : start + 64] = owed
    return columns[order.argsort()].T


def _hands(weight: Tensor) -> Tensor:
    """The weights whose products are summed in 16 bits, along a new last dimension."""
    runs: Tensor = F.pad(weight, (0, -weight.shape[-1] % _RUN)).unflatten(-1, (-1, _RUN // 4, 2, 2))
    return runs.transpose(-3, -2).flatten(-2)


def _reach(hands: Tensor) -> Tensor:
    """The larger of the positive weights' sum and the negative ones'."""
    return (hands.abs().sum(-1) + hands.sum(-1).abs()) / 2


def _within_limit(values: Tensor) -> Tensor:
    """Rounding can take a hand just past the limit, so its largest weights give that back."""
    hands = _hands(values).contiguous()
    flat = hands.view(-1, hands.shape[-1])
    over = torch.cat([_reach(piece) > _HAND_LIMIT for piece in flat.split(_PIECE)])
    mended = flat[over].long()
    for sign in (1, -1):
        while (excess := (mended * sign).clamp(min=0).sum(1, keepdim=True) > _HAND_LIMIT).any():
            mended.scatter_add_(1, (mended * sign).argmax(1, keepdim=True), excess.long() * -sign)
    flat[over] = mended.to(torch.int8)
    whole: Tensor = hands.unflatten(-1, (_RUN // 4, 2)).transpose(-3, -2).flatten(-4)
    return whole[..., : values.shape[-1]].contiguous()
