"""What the Python tests share."""

import subprocess
import sys

import torch
from torch.utils._pytree import tree_leaves

import wick
from wick.comparison import compare


def built(model, example, out, target="native", dynamic_shapes=None, **options):
    """Exports, builds and loads `model`."""
    program = torch.export.export(model, example, dynamic_shapes=dynamic_shapes)
    return wick.load(wick.build(program, target=target, out=out, **options))


def assert_matches(actual, expected):
    """By `wick check`'s rule: float32 within 1e-4 of each output's scale, and integers equal."""
    ours, theirs = tree_leaves(actual), tree_leaves(expected)
    assert len(ours) == len(theirs) > 0
    for index, (got, wanted) in enumerate(zip(ours, theirs, strict=True)):
        result = compare(got, wanted)
        assert result.agrees, f"output {index}: {result.text}"


def eager(model, *args, **kwargs):
    with torch.no_grad():
        return model(*args, **kwargs)


def run_wick(*arguments, **options):
    """The command, in a process of its own."""
    command = [sys.executable, "-m", "wick", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
