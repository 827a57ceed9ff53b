"""Products with float8, int8, int4 and packed float16 weights."""

from collections.abc import Iterator
from dataclasses import replace

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import UNSUPPORTED, Call, Function, Refusal
from tests.conformance.generator.inputs import Input, exactly
from tests.conformance.generator.inputs import tensor as t

scaled, scaled_out, int8_weight, int4_product = (
    aten(name, rounds=True)
    for name in ("_scaled_mm", "_scaled_mm.out", "_weight_int8pack_mm", "_dyn_quant_matmul_4bit")
)
int_mm = aten("_int_mm.out")


def _first_scaled(a, b, bias, dtype, scale_a, scale_b, scale_result, fast):
    product = torch._scaled_mm(a, b, scale_a, scale_b, bias, scale_result, dtype, bool(fast))
    return [product, torch.empty(0)]


first_scaled = Function("aoti_torch__scaled_mm", _first_scaled, rounds=True)
first_scaled_v2 = aten("_scaled_mm", entry="_scaled_mm_v2", rounds=True)

pack_int4 = Function(
    "aoti_torch_cpu__dyn_quant_pack_4bit_weight", torch.ops.aten._dyn_quant_pack_4bit_weight
)
# FBGEMM saturates the caller's weight in place, and Wick only its packed copy.
pack_half = Function(
    "aoti_torch_cpu_wrapped_fbgemm_pack_gemm_matrix_fp16",
    lambda weight: torch.ops._quantized.wrapped_fbgemm_pack_gemm_matrix_fp16(weight.clone()),
)
half_linear, pack_int8, int8_linear = (
    Function(f"aoti_torch_cpu_{name}", getattr(torch.ops._quantized, name), rounds=True)
    for name in (
        "wrapped_fbgemm_linear_fp16_weight",
        *("_wrapped_linear_prepack", "_wrapped_quantized_linear_prepacked"),
    )
)

E4M3, E5M2 = torch.float8_e4m3fn, torch.float8_e5m2


def _scaled() -> Iterator[Call]:
    # Powers of two keep the sums exact, so that a float8 result has one right value.
    half, four = exactly(0.5), exactly([[4.0]])
    for d in (E4M3, E5M2, torch.float8_e4m3fnuz, torch.float8_e5m2fnuz):
        yield scaled(t(3, 5, dtype=d), t(4, 5, dtype=E4M3).mT, half, four, out_dtype=torch.float32)
    a, b = t(3, 5, dtype=E4M3), t(5, 4, dtype=E4M3)
    for d in (torch.float32, torch.float16, torch.bfloat16):
        yield scaled(a, b, t(3, 1), t(1, 4), t(4, dtype=d), out_dtype=d)
        yield scaled_out(a, b, half, four, t(4), None, d, True, out=t(3, 4, dtype=d))
    for d in (None, E4M3, E5M2, torch.float32):
        yield scaled(a, b, half, four, scale_result=exactly(8.0), out_dtype=d)
    yield first_scaled_v2(a, b, half, four, t(4), None, torch.float32, True)
    yield first_scaled_v2(a, b, t(3, 1), t(1, 4), out_dtype=torch.bfloat16)
    yield first_scaled(a, b, t(4), torch.float32, t(3, 1), t(1, 4), None, False)
    yield first_scaled(a, b, None, E4M3, half, four, exactly(8.0), True)
    yield scaled(t(6, 5, dtype=E5M2).spoilt(), b, half, four, out_dtype=torch.float32)
    yield scaled(a[:0], b, half, four, out_dtype=torch.float32)
    yield scaled(a[:, :0], b[:0], half, four, t(4), out_dtype=torch.float32)
    yield scaled(t(3, 5), b, half, four).invalid(
        "_scaled_mm: a matrix of float32; it must be float8"
    )
    yield scaled(a, a, half, four).invalid(
        "_scaled_mm: sizes [3, 5] and [3, 5] cannot be multiplied"
    )
    yield scaled(a, b, t(3), t(4)).invalid(
        "_scaled_mm: scales of [3] and [4]; they must be single values, or [3, 1] and [1, 4]"
    )
    yield scaled(a, b, half, four, t(3)).invalid(
        "_scaled_mm: a bias of float32 [3]; it must hold 4 real numbers"
    )


def _int8() -> Iterator[Call]:
    # Within 7 bits, since some CPUs saturate a sum of two products of wider numbers.
    def small(*sizes: int, dtype: torch.dtype = torch.int8) -> Input:
        return t(*sizes, dtype=dtype, among=range(-64, 64, 7))

    for m, k, n in [(3, 5, 4), (1, 70, 2), (0, 2, 3), (2, 0, 3)]:
        yield int_mm(small(m, k), small(k, n), out=t(m, n, dtype=torch.int32))
        yield int_mm(small(k, m).mT, small(n, k).mT, out=t(m, n, dtype=torch.int32))
    yield int_mm(t(3, 5, dtype=torch.uint8), small(5, 4), out=t(3, 4, dtype=torch.int32))
    yield int_mm(t(3, 5), small(5, 4), out=t(3, 4, dtype=torch.int32)).invalid(
        "_int_mm: the first matrix has dtype float32; it must be int8"
    )
    for d in (torch.float32, torch.float16, torch.bfloat16):
        yield int8_weight(t(3, 32, dtype=d), t(5, 32, dtype=torch.int8), t(5, dtype=d))
    weight = t(4, 16, dtype=torch.int8)
    yield int8_weight(t(5, 32)[:, :16], weight, t(4))
    yield int8_weight(t(6, 16).spoilt(), weight, t(4))
    yield int8_weight(t(0, 16), weight, t(4))
    yield int8_weight(t(2, 16), weight, t(3)).invalid(
        "_weight_int8pack_mm: an input of [2, 16], a weight of [4, 16] and 3 scales; "
        "they must be [m, k], [n, k] and n"
    )


def _int4() -> Iterator[Call]:
    def packed(k: int, block: int, bias: Input | None = None) -> Call:
        return pack_int4(t(3, k // 2, dtype=torch.uint8), t(3, k // block), bias, block, k, 3)

    for k, block in [(6, 6), (64, 64), (64, 32)]:
        for bias in (None, t(3)):
            yield packed(k, block, bias)
            yield int4_product(t(4, k), packed(k, block, bias), block, k, 3)
    yield pack_int4(t(3, 16, dtype=torch.uint8), t(3, 1, dtype=torch.bfloat16), None, 32, 32, 3)
    yield int4_product(t(4, 8, dtype=torch.bfloat16), packed(8, 8, t(3)), 8, 8, 3)
    for values in ([0.0], [0.25, 3.0], [-0.5, -7.0]):
        yield int4_product(t(2, 8, among=values), packed(8, 8), 8, 8, 3)
    yield int4_product(t(0, 8), packed(8, 8), 8, 8, 3)
    yield int4_product(t(2, 8), t(14), 8, 8, 3).invalid(
        "_dyn_quant_matmul_4bit: a packed weight of 14 values; "
        "it must have 15, or 3 more with a bias"
    )
    yield packed(8, 4).invalid(
        "_dyn_quant_pack_4bit_weight: blocks of 4 in 8 inputs; "
        "a block must be all of them, or a multiple of 32 that divides them"
    )


def _wrapped() -> Iterator[Call]:
    for x in (t(3, 5), t(2, 5, 3).mT, t(6, 5).spoilt()):
        yield half_linear(x, pack_half(t(5, 4).mT), t(4), 4)
    yield half_linear(t(2, 3), pack_half(t(2, 3, among=[1e6, -1e6, 65504.0, 1e-7])), t(2), 2)
    yield half_linear(t(3, 6), pack_half(t(4, 5)), t(4), 4).invalid(
        "fbgemm_linear_fp16_weight: an input of [3, 6]; it must have rows of 5"
    )

    # The weights stay within 7 bits, as above.
    def layer(x: Input, input_zero: int, weight_zero: int, step: float, zero: int) -> Call:
        weight = pack_int8(t(5, 4).mT, exactly(0.02), exactly(weight_zero), t(4))
        of_input, of_output = (exactly(0.006), exactly(input_zero)), (exactly(step), exactly(zero))
        return int8_linear(x, *of_input, weight, *of_output, 4)

    yield layer(t(3, 5), 128, 0, 0.02, 128)
    yield layer(t(5, 3).mT, 10, -9, 0.003, 200)
    yield layer(t(2, 3, 5), 255, 9, 0.1, 0)
    yield layer(t(0, 5), 128, 0, 0.02, 128)
    yield layer(t(3, 5), 256, 0, 0.02, 128).invalid(
        "_wrapped_quantized_linear_prepacked: zero point 256; it must be from 0 to 255"
    )
    yield layer(t(3, 5), 0, 128, 0.02, 128).invalid(
        "_wrapped_linear_prepack: zero point 128; it must be from -128 to 127"
    )
    # PyTorch would follow a pointer that is not there, so it is not asked.
    foreign = half_linear(t(3, 5), t(64, dtype=torch.uint8), t(4), 4)
    message = (
        "fbgemm_linear_fp16_weight: a weight that Wick did not pack; "
        "pack it inside the model's forward"
    )
    yield replace(foreign, refusal=Refusal(UNSUPPORTED, message, None))


def cases() -> Iterator[Call]:
    for family in (_scaled, _int8, _int4, _wrapped):
        yield from family()
