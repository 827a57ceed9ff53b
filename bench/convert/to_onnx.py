"""ONNX, in each form that might suit onnxruntime best.

For fp32 the variant is the graph. Opset 23 has operators for attention and GELU, and "fused" is
opset 18 with onnxruntime's private ones. For int8 it is the graph and the weights' type, and for
int4 it is MatMulNBits' accuracy_level.
"""

from __future__ import annotations

import dataclasses
import sys
import tempfile
from pathlib import Path
from typing import Any

import onnx
import onnx_ir
import torch
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxscript.rewriter.ort_fusions import optimize_for_ort

from bench.convert import Recipe
from bench.convert.flat import flat
from bench.decoder import Decoder, PeerStep
from bench.models import MODELS

INT4_GROUP = 32


class _Step(PeerStep):
    """GroupQueryAttention reads only the used part, and writes in place if it is bound so.

    It also rotates queries and keys, for a model that does, so transformers must not.
    """

    def __init__(self, decoder: Decoder) -> None:
        super().__init__(decoder)
        self.rotation: list[torch.Tensor] = []
        if rotary := getattr(self.network.base_model, "rotary_emb", None):
            tables = rotary(torch.zeros(1), torch.arange(self.capacity)[None])
            self.rotation = [table[0, :, : self.head_size // 2].clone() for table in tables]
            code = vars(sys.modules[type(self.network).__module__])
            code["apply_rotary_pos_emb"] = lambda query, key, *_: (query, key)

    def forward(self, token: torch.Tensor, position: torch.Tensor, *cache: torch.Tensor) -> Any:
        used = position.int()
        total = (used + 1).reshape(())
        updated: list[torch.Tensor] = []

        def attend(layer: int, *new: torch.Tensor) -> torch.Tensor:
            query, key, value = (tensor.transpose(1, 2).flatten(2) for tensor in new)
            past = cache[2 * layer : 2 * layer + 2]
            result, *present = torch.onnx.ops.symbolic_multi_out(
                "com.microsoft::GroupQueryAttention",
                [query, key, value, *past, used, total, *self.rotation],
                {
                    "num_heads": new[0].shape[1],
                    "kv_num_heads": self.heads,
                    "do_rotary": int(bool(self.rotation)),
                },
                dtypes=[torch.float32] * 3,
                shapes=[tensor.shape for tensor in (query, *past)],
                version=1,
            )
            updated.extend(present)
            return result.view(1, 1, -1, self.head_size)

        return self.logits(token, position, attend), *updated


def convert(recipe: Recipe, folder: Path) -> None:
    def made(graph: str) -> Path:
        plain = dataclasses.replace(recipe, precision="fp32", variant=graph)
        return plain.folder_in_this_process() / "model.onnx"

    path = folder / "model.onnx"
    if recipe.precision == "int4":
        _quantize_to_int4(made("fused"), int(recipe.variant), path)
    elif recipe.precision == "int8":
        graph, weights = recipe.variant.split("-")
        _quantize_to_int8(recipe.model, made(graph), weights, path)
    elif recipe.variant == "fused":
        onnx_ir.save(optimize_for_ort(onnx_ir.load(made("opset18")), clear_metadata=True)[0], path)
    else:
        _export(recipe.model, int(recipe.variant.removeprefix("opset")), path)


def _export(name: str, opset: int, path: Path) -> None:
    module, example = flat(name, _Step)
    program = torch.onnx.export(module, example, opset_version=opset, verbose=False)
    assert program is not None
    if isinstance(module, PeerStep):
        graph = program.model.graph
        for length, cache in (("past", graph.inputs[2:]), ("present", graph.outputs[1:])):
            for value in cache:
                value.shape = onnx_ir.Shape([1, module.heads, length, module.head_size])
    onnx_ir.passes.common.ClearMetadataAndDocStringPass()(program.model)
    onnx_ir.save(program.model, path)


class _Samples:
    def __init__(self, samples: list[dict[str, Any]]) -> None:
        self._samples = iter(samples)

    def get_next(self) -> dict[str, Any] | None:
        return next(self._samples, None)


def _quantize_to_int8(name: str, source: Path, weights: str, path: Path) -> None:
    # Without VNNI, x86's fastest kernels saturate unless the weights keep to 7 bits.
    options = {
        "per_channel": True,
        "reduce_range": weights == "s7",
        "weight_type": quantization.QuantType.QUInt8
        if weights == "u8"
        else quantization.QuantType.QInt8,
    }
    with tempfile.TemporaryDirectory() as scratch:
        # This folds constants, without which fused attention would stay in floats.
        prepared = Path(scratch, "model.onnx")
        quantization.quant_pre_process(source, prepared, skip_symbolic_shape=True)
        if samples := MODELS[name].calibration():
            names = [value.name for value in onnx.load(prepared).graph.input]
            feeds = [
                {key: tensor.numpy() for key, tensor in zip(names, sample.values(), strict=True)}
                for sample in samples
            ]
            activations = quantization.QuantType.QUInt8
            quantization.quantize_static(
                prepared, path, _Samples(feeds), activation_type=activations, **options
            )
        else:
            extra = {"DefaultTensorType": onnx.TensorProto.FLOAT}
            quantization.quantize_dynamic(prepared, path, extra_options=extra, **options)


def _quantize_to_int4(source: Path, accuracy_level: int, path: Path) -> None:
    model = onnx.load(source)
    _store_transposed_weights(model.graph)
    quantizer = MatMulNBitsQuantizer(
        model, block_size=INT4_GROUP, is_symmetric=True, accuracy_level=accuracy_level
    )
    quantizer.process()
    quantizer.model.save_model_to_file(str(path))


def _store_transposed_weights(graph: onnx.GraphProto) -> None:
    """The quantizer would pass over a tied output layer, which reads its weight transposed."""
    weights = {weight.name: weight for weight in graph.initializer}
    for node in graph.node:
        transposes = any(item.name == "transB" and item.i for item in node.attribute)
        if node.op_type == "FusedMatMul" and transposes and node.input[1] in weights:
            values = onnx.numpy_helper.to_array(weights[node.input[1]]).T
            node.input[1] += ".transposed"
            graph.initializer.append(onnx.numpy_helper.from_array(values, node.input[1]))
            node.op_type, node.domain = "MatMul", ""
            del node.attribute[:]
