"""Models with scaled and packed quantized linear layers, beside eager PyTorch."""

import pytest
import torch
from torch import nn

import wick
from wick.check import compare

aten, wrapped = torch.ops.aten, torch.ops._quantized
INPUTS, OUTPUTS = 64, 16


class Layers(nn.Module):
    """The weights. Each subclass has an output for each kind of layer."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.weight = nn.Buffer(torch.randn(OUTPUTS, INPUTS))
        self.bias = nn.Buffer(torch.randn(OUTPUTS))
        self.scales = nn.Buffer(torch.rand(OUTPUTS) + 0.5)
        self.float8 = nn.Buffer(self.weight.to(torch.float8_e4m3fn))
        self.int8 = nn.Buffer((self.weight * 16).to(torch.int8))
        self.int4 = nn.Buffer(torch.randint(256, (OUTPUTS, INPUTS // 2), dtype=torch.uint8))
        self.block_scales = nn.Buffer(torch.rand(OUTPUTS, 2))
        self.packed_by_torch = nn.Buffer(
            aten._dyn_quant_pack_4bit_weight(self.int4, self.scales, None, INPUTS, INPUTS, OUTPUTS)
        )


class Portable(Layers):
    def forward(self, x):
        narrow, one_scale = x.to(torch.float8_e4m3fn), x.abs().amax()
        row_scales = x.abs().amax(1, keepdim=True)
        blocks = aten._dyn_quant_pack_4bit_weight(
            self.int4, self.block_scales, self.bias, 32, INPUTS, OUTPUTS
        )
        return {
            "scaled": torch._scaled_mm(
                narrow, self.float8.T, one_scale, self.scales[0], out_dtype=torch.float32
            ),
            "scaled_by_row": torch._scaled_mm(
                narrow,
                self.float8.T,
                row_scales,
                self.scales[None],
                self.bias.bfloat16(),
                out_dtype=torch.bfloat16,
            ),
            "integer": torch._int_mm((x * 16).to(torch.int8), self.int8.T),
            "int8_weight": aten._weight_int8pack_mm(x, self.int8, self.scales),
            "int4_blocks": aten._dyn_quant_matmul_4bit(x, blocks, 32, INPUTS, OUTPUTS),
            "int4_packed_by_torch": aten._dyn_quant_matmul_4bit(
                x, self.packed_by_torch, INPUTS, INPUTS, OUTPUTS
            ),
        }


class Fbgemm(Layers):
    def __init__(self):
        super().__init__()
        # The weight stays within 7 bits, since FBGEMM saturates sums of wider ones on some CPUs.
        self.steps = nn.Buffer(torch.tensor([1 / 32, 1 / 8, 1 / 4]))
        self.zeros = nn.Buffer(torch.tensor([120, 3, 130]))

    def forward(self, x):
        of_input, of_weight, of_output = ((self.steps[i], self.zeros[i]) for i in range(3))
        halves = wrapped.wrapped_fbgemm_pack_gemm_matrix_fp16(self.weight)
        packed = wrapped._wrapped_linear_prepack(self.weight, *of_weight, self.bias)
        return {
            "float16": wrapped.wrapped_fbgemm_linear_fp16_weight(x, halves, self.bias, OUTPUTS),
            "float16_in_one_step": torch.ops.quantized.linear_dynamic_fp16_unpacked_weight(
                x, self.weight, self.bias
            ),
            "int8": wrapped._wrapped_quantized_linear_prepacked(
                x, *of_input, packed, *of_output, OUTPUTS
            ),
            "int8_in_one_step": wrapped.wrapped_quantized_linear(
                x, *of_input, self.weight, *of_weight, self.bias, *of_output, OUTPUTS
            ),
        }


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(
            Portable,
            marks=pytest.mark.skipif(
                torch.backends.kleidiai.is_available(),
                reason="this PyTorch packs 4-bit weights for KleidiAI",
            ),
        ),
        pytest.param(
            Fbgemm,
            marks=pytest.mark.skipif(
                "fbgemm" not in torch.backends.quantized.supported_engines,
                reason="this PyTorch was built without FBGEMM",
            ),
        ),
    ],
)
def test_quantized_layers_agree_with_eager(kind, tmp_path):
    module = kind()
    program = torch.export.export(module, (torch.randn(5, INPUTS),))
    with wick.load(wick.build(program, target="native", out=tmp_path / "model")) as built:
        for _ in range(2):
            x = torch.randn(5, INPUTS)
            actual, expected = built(x), module(x)
            results = {name: compare(actual[name], expected[name]) for name in expected}
            assert {
                name: result.text for name, result in results.items() if not result.agrees
            } == {}
