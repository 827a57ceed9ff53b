"""For operators with more than one right answer: what all their right answers have in common.

Each function is applied to PyTorch's results and to Wick's, and the two lists are then compared.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from tests.opinfo.samples import Sample


def _nothing(sample: Sample, results: list[Tensor]) -> list[Tensor]:
    return []


def _resized(sample: Sample, results: list[Tensor]) -> list[Tensor]:
    return [results[0].flatten()[: sample.args[0].numel()]]


def _argument(sample: Sample, position: int, name: str, default: Any) -> Any:
    return (
        sample.args[position] if position < len(sample.args) else sample.kwargs.get(name, default)
    )


def _pointed_at(sample: Sample, indices: Tensor, dim: int) -> list[Tensor]:
    """The elements that `indices` name, and whether it names any twice."""
    source = torch.atleast_1d(sample.args[0])
    indices = torch.atleast_1d(indices)
    if indices.dim() < source.dim():
        indices = indices.unsqueeze(dim)
    return [source.gather(dim, indices), indices.sort(dim).values.diff(dim=dim) == 0]


def _sorted(sample: Sample, results: list[Tensor]) -> list[Tensor]:
    if sample.kwargs.get("stable"):
        return results
    return [*results[:-1], *_pointed_at(sample, results[-1], _argument(sample, 1, "dim", -1))]


def _selected(dim_position: int) -> Callable[[Sample, list[Tensor]], list[Tensor]]:
    def invariant(sample: Sample, results: list[Tensor]) -> list[Tensor]:
        if len(results) == 1:
            return results
        dim = _argument(sample, dim_position, "dim", -1)
        return [results[0], *_pointed_at(sample, results[1], dim)]

    return invariant


def _top(sample: Sample, results: list[Tensor]) -> list[Tensor]:
    values, indices = results
    if not _argument(sample, 4, "sorted", True):
        dim = _argument(sample, 2, "dim", -1)
        values, order = values.sort(dim)
        indices = indices.gather(dim, order)
    return _selected(2)(sample, [values, indices])


def _product(left: Tensor, scales: Tensor, right: Tensor) -> Tensor:
    """In double precision, so that the comparison adds no rounding of its own."""
    count = scales.shape[-1]
    scaled = left[..., :count].double() * scales.double().unsqueeze(-2)
    return (scaled @ right[..., :count].double().mT).to(left.dtype)


def _gram(vectors: Tensor) -> Tensor:
    return (vectors.double().mT @ vectors.double()).to(vectors.dtype)


def _singular(sample: Sample, results: list[Tensor]) -> list[Tensor]:
    u, s, v = results
    v = v.mT if sample.operator == "linalg.svd" else v
    return [s, _product(u, s, v), _gram(u), _gram(v)]


def _symmetric_eigen(sample: Sample, results: list[Tensor]) -> list[Tensor]:
    values, vectors = results
    return [values, _product(vectors, values, vectors), _gram(vectors)]


def _eigen(sample: Sample, results: list[Tensor]) -> list[Tensor]:
    values = results[0]
    common = [values.real.sort().values, values.imag.sort().values, values.abs().sort().values]
    for vectors in results[1:]:
        wide = vectors.cdouble()
        residual = sample.args[0].cdouble() @ wide - wide * values.unsqueeze(-2)
        scale = sample.args[0].norm().clamp(min=1)
        common += [(residual / scale).to(vectors.dtype), vectors.norm(dim=-2)]
    return common


_UNINITIALISED = [
    "empty",
    "empty_like",
    "empty_permuted",
    "empty_strided",
    "new_empty",
    "new_empty_strided",
]

INVARIANTS: dict[str, Callable[[Sample, list[Tensor]], list[Tensor]]] = {
    **dict.fromkeys(_UNINITIALISED, _nothing),
    **dict.fromkeys(["resize_", "resize_as_"], _resized),
    **dict.fromkeys(["argsort", "sort"], _sorted),
    **dict.fromkeys(["median", "mode", "nanmedian"], _selected(1)),
    "kthvalue": _selected(2),
    "topk": _top,
    **dict.fromkeys(["linalg.svd", "pca_lowrank", "svd", "svd_lowrank"], _singular),
    "linalg.eigh": _symmetric_eigen,
    **dict.fromkeys(["linalg.eig", "linalg.eigvals"], _eigen),
}
