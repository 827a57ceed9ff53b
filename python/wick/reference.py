"""An exported program, run by PyTorch on a flat list of tensors."""

from __future__ import annotations

from typing import Any

import torch
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from wick.errors import Error


class Reference:
    SEED = 0

    def __init__(self, program: ExportedProgram) -> None:
        if program.example_inputs is None:
            raise Error("the model was saved without example inputs; export and save it again")
        self.program = program
        self.module = program.module()
        self._leaves, self._spec = pytree.tree_flatten(program.example_inputs)
        self.example = [leaf for leaf in self._leaves if isinstance(leaf, torch.Tensor)]

    def leaves(self, inputs: list[torch.Tensor]) -> list[Any]:
        """`inputs`, among the constants that the model was exported with."""
        given = iter(inputs)
        return [next(given) if isinstance(leaf, torch.Tensor) else leaf for leaf in self._leaves]

    def run(self, inputs: list[torch.Tensor]) -> Any:
        args, kwargs = pytree.tree_unflatten(self.leaves(inputs), self._spec)
        torch.manual_seed(self.SEED)
        with torch.no_grad():
            return self.module(*args, **kwargs)
