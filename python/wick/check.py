"""`wick check`: runs a build beside PyTorch, and compares what they give."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.utils import _pytree as pytree

from wick import dtypes, model, model_file, progress, trees
from wick.errors import Error, summary
from wick.inspection import printable
from wick.manifest import Manifest, Port

# As a share of the output's largest magnitude, by the bytes in a real element.
_TOLERANCES = {8: 1e-9, 4: 1e-4, 2: 1e-2, 1: 0.125}


@dataclass(frozen=True)
class Comparison:
    agrees: bool
    text: str


def compare(
    actual: torch.Tensor, expected: torch.Tensor, tolerance: float | None = None
) -> Comparison:
    """Integers must be equal, NaN and infinity in the same places, and other floats close."""
    if actual.dtype != expected.dtype or actual.shape != expected.shape:
        return Comparison(False, f"is {_describe(actual)}; PyTorch gives {_describe(expected)}")
    if expected.is_complex():
        actual, expected = (torch.view_as_real(t.resolve_conj()) for t in (actual, expected))
    if not expected.is_floating_point():
        wrong = int((actual != expected).sum())
        return Comparison(not wrong, f"{wrong} of {expected.numel()} values differ")

    limit = _TOLERANCES[expected.element_size()] if tolerance is None else tolerance
    actual, expected = actual.double(), expected.detach().double()
    finite = expected.isfinite()
    alike = torch.where(
        finite, actual.isfinite(), (actual == expected) | actual.isnan() & expected.isnan()
    )
    if not alike.all():
        return Comparison(False, f"NaN or infinity differs in {int((~alike).sum())} places")
    error = scale = 0.0
    if finite.any():
        error = float((actual - expected)[finite].abs().max())
        scale = float(expected[finite].abs().max())
    share = error / scale if scale else math.inf if error else 0.0
    return Comparison(share <= limit, f"off by {share:.1e} of its scale (limit {limit:.0e})")


def run(folder: Path, source: Path, imports: Sequence[str], tolerance: float | None) -> None:
    """Prints a line for each output of each trial. Raises if any differs."""
    manifest = Manifest.read(folder)
    program = model_file.load(source, imports)
    if program.example_inputs is None:
        raise Error(f"{source} was saved without example inputs; export and save it again")
    leaves, spec = pytree.tree_flatten(program.example_inputs)
    slots = [index for index, leaf in enumerate(leaves) if isinstance(leaf, torch.Tensor)]
    example = [leaves[slot] for slot in slots]
    reference = program.module()

    def run_reference(inputs: list[torch.Tensor]) -> list[torch.Tensor]:
        filled = dict(enumerate(leaves)) | dict(zip(slots, inputs, strict=True))
        args, kwargs = pytree.tree_unflatten(filled.values(), spec)
        with torch.no_grad():
            return _tensors(reference(*args, **kwargs), manifest)

    lines, agrees = [], True
    with progress.step("running it beside PyTorch"), model.load(folder) as built:
        for title, inputs in _trials(manifest.inputs, example):
            ours, theirs = ([tensor.clone() for tensor in inputs] for _ in range(2))
            try:
                expected = run_reference(theirs)
            except Exception as error:
                if inputs is example:
                    raise Error(f"PyTorch cannot run {source}: {summary(error)}") from None
                continue  # Cutting the example down made it one that the model refuses.
            try:
                actual = _tensors(built(*ours), manifest)
            except Error as error:
                raise Error(f"{folder} refused {source}'s {title}: {error}") from None
            if len(actual) != len(expected):
                raise Error(f"{folder} has {len(actual)} outputs, and {source} has {len(expected)}")
            lines.append(f"{title}:")
            rows = list(zip(manifest.outputs, actual, expected, strict=True))
            rows += [
                row for row in zip(manifest.inputs, ours, theirs, strict=True) if row[0].mutated
            ]
            for port, got, wanted in rows:
                result = compare(got, wanted, tolerance)
                agrees &= result.agrees
                verdict = "ok" if result.agrees else "DIFFERS"
                lines.append(
                    f"  {verdict:8}{printable(port.name)} {_describe(wanted)}: {result.text}"
                )
    print("\n".join(lines))
    if not agrees:
        raise Error(
            f"{folder} does not match {source}; if it was built from another file, rebuild it"
        )
    print(f"{folder} matches PyTorch")


def _trials(
    ports: list[Port], example: list[torch.Tensor]
) -> Iterator[tuple[str, list[torch.Tensor]]]:
    yield "example inputs", example
    smallest = []
    for port, tensor in zip(ports, example, strict=True):
        smallest.append(tensor[tuple(slice(size.min or size.scale) for size in port.shape)])
    if any(small.shape != whole.shape for small, whole in zip(smallest, example, strict=True)):
        yield "example inputs cut to their smallest sizes", smallest


def _tensors(result: Any, manifest: Manifest) -> list[torch.Tensor]:
    """The outputs that are ports. PyTorch gives a computed size as a number."""
    leaves = pytree.tree_leaves(result)
    marks = pytree.tree_leaves(trees.fill(manifest.output_tree, manifest.outputs))
    if len(leaves) != len(marks):
        return [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
    return [
        leaf
        if isinstance(leaf, torch.Tensor)
        else torch.tensor(leaf, dtype=getattr(torch, mark.dtype))
        for leaf, mark in zip(leaves, marks, strict=True)
        if isinstance(mark, Port)
    ]


def _describe(tensor: torch.Tensor) -> str:
    return f"{dtypes.name(tensor.dtype)} {list(tensor.shape)}"
