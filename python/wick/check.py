"""`wick check`: runs a build beside PyTorch, and compares what they give."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.utils import _pytree as pytree

from wick import diagnosis, model, model_file, progress, trees
from wick.comparison import compare, describe
from wick.errors import Error, summary
from wick.inspection import printable
from wick.manifest import Entry, Manifest, Port
from wick.reference import Reference


def run(
    folder: Path,
    source: Path,
    imports: Sequence[str],
    tolerance: float | None,
    samples: Path | None = None,
) -> None:
    """Prints a line for each output of each trial. Raises if any differs."""
    if samples:
        raise Error("this Wick cannot check with --samples")
    manifest = Manifest.read(folder)
    entry = manifest.entry(source.stem) if len(manifest.entries) > 1 else manifest.entries[0]
    reference = Reference(model_file.load(source, imports))
    lines, failed = [], None
    with progress.step("running it beside PyTorch"), model.load(folder) as built:
        for title, inputs in _trials(entry.inputs, reference.example):
            ours, theirs = ([tensor.clone() for tensor in inputs] for _ in range(2))
            try:
                expected = _tensors(reference.run(theirs), entry)
            except Exception as error:
                if inputs is reference.example:
                    raise Error(f"PyTorch cannot run {source}: {summary(error)}") from None
                continue  # Cutting the example down made it one that the model refuses.
            built.seed(Reference.SEED)
            try:
                actual = _tensors(built.entry(entry.name)(*ours), entry)
            except Error as error:
                raise Error(f"{folder} refused {source}'s {title}: {error}") from None
            if len(actual) != len(expected):
                raise Error(f"{folder} has {len(actual)} outputs, and {source} has {len(expected)}")

            lines.append(f"{title}:")
            rows = list(zip(entry.outputs, actual, expected, strict=True))
            rows += [row for row in zip(entry.inputs, ours, theirs, strict=True) if row[0].mutated]
            for port, got, wanted in rows:
                result = compare(got, wanted, tolerance)
                verdict = "ok" if result.agrees else "DIFFERS"
                lines.append(
                    f"  {verdict:8}{printable(port.name)} {describe(wanted)}: {result.text}"
                )
                if not result.agrees and failed is None:
                    failed = inputs
    print("\n".join(lines), flush=True)
    if failed is not None:
        # Loaded again, since running it may have changed its buffers.
        fresh = Reference(model_file.load(source, imports))
        cause = diagnosis.first_difference(folder, manifest, fresh, failed, tolerance)
        raise Error(f"{folder} does not match {source}. {cause}")
    print(f"{folder} matches PyTorch")


def _trials(
    ports: list[Port], example: list[torch.Tensor]
) -> Iterator[tuple[str, list[torch.Tensor]]]:
    yield "example inputs", example
    smallest = [
        tensor[tuple(slice(size.min or size.scale) for size in port.shape)]
        for port, tensor in zip(ports, example, strict=True)
    ]
    if any(small.shape != whole.shape for small, whole in zip(smallest, example, strict=True)):
        yield "example inputs cut to their smallest sizes", smallest


def _tensors(result: Any, entry: Entry) -> list[torch.Tensor]:
    """The outputs that are ports. PyTorch gives a computed size as a number."""
    leaves = pytree.tree_leaves(result)
    marks = pytree.tree_leaves(trees.fill(entry.output_tree, entry.outputs))
    if len(leaves) != len(marks):
        return [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
    return [
        leaf
        if isinstance(leaf, torch.Tensor)
        else torch.tensor(leaf, dtype=getattr(torch, mark.dtype))
        for leaf, mark in zip(leaves, marks, strict=True)
        if isinstance(mark, Port)
    ]
