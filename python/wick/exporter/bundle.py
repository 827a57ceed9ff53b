"""Writes a bundle: C++ source, weights, headers and a manifest."""

from __future__ import annotations

import shutil
import warnings
from pathlib import Path

import torch
from torch.export import ExportedProgram

from wick import output_folder, workspace
from wick.errors import Error, summary
from wick.exporter import randomness, storage, coverage, folding, headers, inductor, lowering, signature, source, weights
from wick.exporter.graph import Constant, from_program
from wick.manifest import WEIGHTS_FILE, Manifest


def write(program: object, name: str, folder: Path) -> None:
    if not isinstance(program, ExportedProgram):
        raise Error(
            f"the model is a {type(program).__name__}, not an ExportedProgram; "
            "make one with torch.export.export(model, inputs)"
        )
    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            functional = program.run_decompositions({})
        except Exception as error:
            raise Error(f"PyTorch cannot trace the exported model: {summary(error)}") from error
        graph = from_program(functional)
        ports = signature.describe(functional, graph)
        storage.drop_foreign_resizes(graph)
        folding.fold_constants(graph)
        randomness.follow_eager_order(graph)
        graph.finish()
        lowering.lower(graph)
        graph.finish()

        placeholders = list(graph.module.graph.find_nodes(op="placeholder"))
        place = {node: index for index, node in enumerate(placeholders)}
        names = {
            place[node]: port.name for node, port in zip(graph.inputs, ports.inputs, strict=True)
        }
        # In the order of first use, which is the order in which a loader should get them.
        used = (source for node in graph.module.graph.nodes for source in node.all_input_nodes)
        constants = {place[node]: graph.constants[node] for node in used if node in graph.constants}
        code = inductor.generate(graph.module, names)

        variables = {code.arguments[index]: constant for index, constant in constants.items()}
        variables |= {key: Constant(key, tensor) for key, tensor in code.constants.items()}
        stored = weights.write(list(variables.values()), folder / WEIGHTS_FILE)

    arguments = {code.arguments[index]: f"inputs[{port}]" for port, index in enumerate(names)}
    arguments |= {key: f"constants[{n}]" for key, n in zip(variables, stored.entry_of, strict=True)}
    text = source.render(name, code.kernels, code.body, arguments, ports, stored)
    (folder / "model.cpp").write_text(text, encoding="utf-8")
    headers.write(folder / "include")
    for notice in ("LICENSE", "NOTICE"):
        shutil.copyfile(workspace.ROOT / notice, folder / "include" / notice)
    Manifest(
        name=name,
        torch=str(torch.__version__),
        inputs=ports.inputs,
        outputs=ports.outputs,
        input_tree=ports.input_tree,
        output_tree=ports.output_tree,
        operators=coverage.operators(code.calls),
        generated_kernels=code.kernels.count("[[gnu::noinline]]"),
        weights_bytes=stored.bytes,
        fingerprint=stored.fingerprint,
        files=output_folder.listing(folder),
    ).write(folder)
