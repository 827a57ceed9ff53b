"""Exports a case to ONNX, with static shapes, in each form that might suit onnxruntime best."""

from __future__ import annotations

import warnings
from pathlib import Path

import torch
from onnxscript.rewriter.ort_fusions import optimize_for_ort

from bench.case import Case

# Opset 23 has operators for attention and GELU; "fused" uses onnxruntime's private ones.
GRAPHS = ("opset18", "opset23", "fused")


def export(case: Case, graph: str, path: Path) -> None:
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            case.model.module(),
            kwargs=case.inputs,
            input_names=list(case.inputs),
            output_names=list(case.expected),
            opset_version=23 if graph == "opset23" else 18,
            verbose=False,
        )
    assert program is not None
    if graph == "fused":
        program.model, _ = optimize_for_ort(program.model)
    program.save(path, external_data=False)
