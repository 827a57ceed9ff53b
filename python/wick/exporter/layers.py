"""Wick's kernels as PyTorch operators, so that Inductor calls them.

shim/prelude/layers.h has the C. They are only ever traced, so each has a shape rule and no
implementation.
"""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten
_library = torch.library.Library("wick", "DEF")

OPERATORS: list[torch._ops.OpOverload] = []


class Activation(enum.IntEnum):
    IDENTITY = 0
    GELU = 1
    GELU_TANH = 2
    SILU = 3
    HARDSWISH = 4


def define(name: str, parameters: str, shape: Callable[..., Any], strides: torch.Tag) -> Any:
    # The C name loses the namespace, hence the prefix.
    _library.define(f"wick_{name}({parameters}) -> Tensor", tags=[strides])

    def fake(input: Tensor, *rest: Any) -> Tensor:
        return input.new_empty(shape(input, *rest))

    torch.library.register_fake(f"wick::wick_{name}", fake, lib=_library)
    OPERATORS.append(getattr(torch.ops.wick, f"wick_{name}").default)
    return OPERATORS[-1]


def linear_shape(input: Tensor, weight: Tensor, *rest: Any) -> list[int]:
    return [*input.shape[:-1], weight.shape[0]]


def convolution_shape(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    transposed: bool,
    output_padding: list[int],
    *rest: Any,
) -> list[int]:
    sizes = []
    for axis, size in enumerate(input.shape[1:-1]):
        reach = dilation[axis] * (weight.shape[axis + 1] - 1) + 1 - 2 * padding[axis]
        if transposed:
            sizes.append((size - 1) * stride[axis] + reach + output_padding[axis])
        else:
            sizes.append((size - reach) // stride[axis] + 1)
    return [input.shape[0], *sizes, weight.shape[0]]


def _pool_shape(
    input: Tensor,
    kernel: list[int],
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    ceil_mode: bool,
) -> list[int]:
    sizes = []
    for axis, size in enumerate(input.shape[1:-1]):
        step = stride[axis]
        room = size + 2 * padding[axis] - dilation[axis] * (kernel[axis] - 1) - 1
        last: Any = room // step
        if ceil_mode:  # The extra window must start before the far padding.
            last = torch.sym_min((room + step - 1) // step, (size + padding[axis] - 1) // step)
        sizes.append(last + 1)
    return [input.shape[0], *sizes, input.shape[-1]]


def _average_pool_shape(
    input: Tensor,
    kernel: list[int],
    stride: list[int],
    padding: list[int],
    ceil_mode: bool,
    *rest: Any,
) -> list[int]:
    return _pool_shape(input, kernel, stride, padding, [1] * len(kernel), ceil_mode)


def _attention_shape(query: Tensor, key: Tensor, value: Tensor, *rest: Any) -> list[int]:
    return [query.shape[0], query.shape[2], query.shape[1], value.shape[3]]


DENSE = torch.Tag.needs_contiguous_strides
EPILOGUE = "Tensor? residual, int activation, float min, float max"
_WINDOW = "Tensor input, SymInt[] kernel, SymInt[] stride, int[] padding"

linear = define(
    "linear", f"Tensor input, Tensor weight, Tensor? bias, {EPILOGUE}", linear_shape, DENSE
)
convolution = define(
    "convolution",
    "Tensor input, Tensor weight, Tensor? bias, int[] stride, int[] padding, int[] dilation, "
    f"bool transposed, int[] output_padding, int groups, {EPILOGUE}",
    convolution_shape,
    DENSE,
)
max_pool = define("max_pool", f"{_WINDOW}, int[] dilation, bool ceil_mode", _pool_shape, DENSE)
average_pool = define(
    "average_pool",
    f"{_WINDOW}, bool ceil_mode, bool count_padding, int divisor",
    _average_pool_shape,
    DENSE,
)
attention = define(
    "attention",
    "Tensor query, Tensor key, Tensor value, Tensor? mask, bool causal, float scale",
    _attention_shape,
    torch.Tag.flexible_layout,
)
cached_attention = define(
    "cached_attention",
    "Tensor query, Tensor key, Tensor value, Tensor mask, float scale",
    _attention_shape,
    torch.Tag.flexible_layout,
)
