"""What each ATen operator does to real and imaginary parts.

A rule takes the operator, its result's dtype, and its arguments with a `Pair` for each complex
tensor. The caller converts and broadcasts what it returns.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.utils import _pytree as pytree

from wick.exporter.complex_numbers import pairs
from wick.exporter.complex_numbers.pairs import Pair
from wick.exporter.graph import aten

Rule = Callable[..., Any]


def find(op: OpOverload) -> Rule | None:
    if op.namespace != "aten":
        return None
    return _RULES.get(op.name().removeprefix("aten::")) or _RULES.get(op.overloadpacket.__name__)


def _named(op: OpOverload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    names = (parameter.name for parameter in op._schema.arguments)
    return dict(zip(names, args, strict=False)) | kwargs


def _compute_dtype(dtype: torch.dtype) -> torch.dtype:
    return torch.promote_types(dtype.to_real(), torch.float32)


def _elementwise(formula: Callable[..., Any]) -> Rule:
    def rule(op: OpOverload, dtype: torch.dtype, *operands: Any) -> Any:
        return formula(*(Pair.of(operand, _compute_dtype(dtype)) for operand in operands))

    return rule


def _of_pair(formula: Callable[[Pair], Any]) -> Rule:
    return lambda op, dtype, z: formula(z)


def _converted(operand: Any, dtype: torch.dtype, part: int) -> Any:
    """One part of a pair, a real tensor or a number, once that is converted to `dtype`."""
    if isinstance(operand, Pair):
        real = pairs.is_nonzero(operand) if dtype == torch.bool else operand.real
        return (real, operand.imag)[part].to(dtype.to_real())
    if isinstance(operand, Tensor):
        return (torch.zeros_like(operand) if part else operand).to(dtype.to_real())
    if isinstance(operand, complex):
        return (operand.real, operand.imag)[part]
    return 0 if part and operand is not None else operand


def _linear(*data: str) -> Rule:
    """For an operator that treats the two parts alike. `data` names the arguments with values."""

    def rule(op: OpOverload, dtype: torch.dtype, /, *args: Any, **kwargs: Any) -> Any:
        def run(part: int) -> Any:
            named = _named(op, args, kwargs)
            for name in named.keys() & {"self", *data}:
                named[name] = pytree.tree_map(lambda x: _converted(x, dtype, part), named[name])
            if any(parameter.name == "dtype" for parameter in op._schema.arguments):
                named["dtype"] = dtype.to_real()
            positional = [named.pop(name) for name in list(named)[: len(args)]]
            return op(*positional, **named)

        return pytree.tree_map(Pair, run(0), run(1)) if dtype.is_complex else run(0)

    return rule


def _product(op: OpOverload, dtype: torch.dtype, a: Pair, b: Pair) -> Pair:
    return Pair(op(a.real, b.real) - op(a.imag, b.imag), op(a.real, b.imag) + op(a.imag, b.real))


def _sum(combine: Callable[[Pair, Pair], Pair], reverse: bool = False) -> Rule:
    def rule(op: OpOverload, dtype: torch.dtype, a: Any, b: Any, alpha: Any = 1) -> Pair:
        a, b = (Pair.of(x, _compute_dtype(dtype)) for x in ((b, a) if reverse else (a, b)))
        return combine(a, b if isinstance(alpha, int) and alpha == 1 else b * b.constant(alpha))

    return rule


def _divide(op: OpOverload, dtype: torch.dtype, a: Any, b: Any, rounding_mode: Any = None) -> Any:
    if rounding_mode is not None:
        raise TypeError("a complex quotient cannot be rounded")
    return _elementwise(operator.truediv)(op, dtype, a, b)


def _reciprocal(z: Pair) -> Pair:
    return z.constant(1) / z


# As in ATen, these exponents are exact where the logarithm would not be.
_POWERS: dict[complex, Callable[[Pair], Pair]] = {
    0: lambda z: Pair(torch.ones_like(z.real), torch.zeros_like(z.imag)),
    1: lambda z: z,
    2: lambda z: z * z,
    3: lambda z: z * z * z,
    -1: _reciprocal,
    -2: lambda z: _reciprocal(z * z),
    0.5: pairs.sqrt,
    -0.5: lambda z: _reciprocal(pairs.sqrt(z)),
}


def _power(op: OpOverload, dtype: torch.dtype, base: Any, exponent: Any) -> Any:
    if isinstance(exponent, int | float | complex) and exponent in _POWERS:
        return _elementwise(_POWERS[exponent])(op, dtype, base)
    return _elementwise(pairs.power)(op, dtype, base, exponent)


def _equal(op: OpOverload, dtype: torch.dtype, a: Any, b: Any) -> Tensor:
    # The parts promote as the complex operands would.
    reals: list[Any] = [x.real if isinstance(x, Pair | complex) else x for x in (a, b)]
    real = torch.result_type(*reals)
    a, b = Pair.of(a, real), Pair.of(b, real)
    same: Tensor = (a.real == b.real) & (a.imag == b.imag)
    return same if op.overloadpacket is aten.eq else ~same


def _where(op: OpOverload, dtype: torch.dtype, condition: Tensor, a: Any, b: Any) -> Pair:
    return pairs.where(condition, Pair.of(a, dtype.to_real()), Pair.of(b, dtype.to_real()))


def _after(reduce: Callable[[Pair], Tensor]) -> Rule:
    """For an operator that needs only one real fact about each element."""
    return lambda op, dtype, *args, **kwargs: op(
        *pytree.tree_map_only(Pair, reduce, args), **kwargs
    )


def _norm(op: OpOverload, result: torch.dtype, z: Pair, *args: Any, dtype: Any = None) -> Any:
    return op(pairs.magnitude(z.to(_compute_dtype(result))), *args)


def _variance(op: OpOverload, dtype: torch.dtype, z: Pair, *args: Any, **kwargs: Any) -> Any:
    return op(z.real, *args, **kwargs) + op(z.imag, *args, **kwargs)


def _prod(
    op: OpOverload,
    result: torch.dtype,
    z: Any,
    dim: int | None = None,
    keepdim: bool = False,
    dtype: Any = None,
) -> Pair:
    z = Pair.of(z, _compute_dtype(result))
    real, imag = torch.broadcast_tensors(z.real, z.imag)
    if dim is None or real.dim() == 0:
        real, imag, dim, keepdim = real.flatten(), imag.flatten(), 0, False
    # A leading 1 makes the last running product right even when there are no factors.
    real = torch.constant_pad_nd(real.movedim(dim, -1), [1, 0], 1)
    imag = torch.constant_pad_nd(imag.movedim(dim, -1), [1, 0], 0)
    last = torch.view_as_real(torch.complex(real, imag).cumprod(-1))[..., -1, :]
    return Pair(*(part.unsqueeze(dim) if keepdim else part for part in last.unbind(-1)))


def _interleaved(z: Pair) -> Tensor:
    return torch.stack([z.real, z.imag], -1)


def _random(op: OpOverload, dtype: torch.dtype, like: Any, /, **options: Any) -> Any:
    """`like` is sizes or a tensor. As in ATen, the parts are drawn in turn."""
    like = like.real if isinstance(like, Pair) else like
    if not dtype.is_complex:
        return op(like, **options)
    normal = op.overloadpacket in (aten.randn, aten.randn_like)
    sizes = [*(like.shape if isinstance(like, Tensor) else like), 2]
    drawn = (torch.randn if normal else torch.rand)(sizes, dtype=dtype.to_real())
    return Pair(*drawn.unbind(-1)).scaled(math.sqrt(0.5) if normal else 1)


def _view_dtype(op: OpOverload, result: torch.dtype, source: Any, dtype: torch.dtype) -> Any:
    if isinstance(source, Pair):
        source = _interleaved(source).flatten(max(source.real.dim() - 1, 0))
    bits = source.contiguous().view(dtype.to_real())
    return Pair(bits[..., 0::2], bits[..., 1::2]) if dtype.is_complex else bits


def _frequencies(op: OpOverload, result: torch.dtype, n: int, d: float = 1.0, **_: Any) -> Any:
    if op is aten.fft_rfftfreq.default:
        cycles = torch.arange(n // 2 + 1)
    else:
        cycles = (torch.arange(n) + n // 2) % n - n // 2
    frequencies = cycles.double() / (n * d)
    return Pair.of(frequencies, torch.float64) if result.is_complex else frequencies


def _swapping(odd: Callable[[Pair], Pair]) -> Callable[[Pair], Pair]:
    """Turns a circular function into its hyperbolic partner, or back."""
    return lambda z: odd(z.swapped()).swapped()


_FORMULAS: dict[str, Callable[..., Any]] = {
    "abs": pairs.magnitude,
    "angle": pairs.angle,
    "sgn": pairs.sign,
    "neg": operator.neg,
    "_conj": Pair.conjugate,
    "_conj_physical": Pair.conjugate,
    "mul": operator.mul,
    "ldexp": lambda z, exponent: z * pairs.power(z.constant(2), exponent),
    "reciprocal": _reciprocal,
    "sqrt": pairs.sqrt,
    "rsqrt": _POWERS[-0.5],
    "exp": pairs.exp,
    "exp2": lambda z: pairs.exp(z.scaled(math.log(2))),
    "expm1": pairs.expm1,
    "log": pairs.log,
    "log2": lambda z: pairs.log(z).scaled(1 / math.log(2)),
    "log10": lambda z: pairs.log(z).scaled(1 / math.log(10)),
    "log1p": pairs.log1p,
    "sigmoid": lambda z: _reciprocal(pairs.exp(-z).shifted(1)),
    "sinh": pairs.sinh,
    "cosh": pairs.cosh,
    "tanh": pairs.tanh,
    "sin": _swapping(pairs.sinh),
    "cos": lambda z: pairs.cosh(z.swapped()).conjugate(),
    "tan": _swapping(pairs.tanh),
    "asin": pairs.asin,
    "acos": pairs.acos,
    "atan": _swapping(pairs.atanh),
    "asinh": _swapping(pairs.asin),
    "acosh": pairs.acosh,
    "atanh": pairs.atanh,
}

# By the argument, besides `self`, that holds values.
_LINEAR = {
    "self": """
        _to_copy _unsafe_index alias clone cumsum detach diag_embed diagonal empty empty_like
        empty_permuted empty_strided expand flip gather index index_select lift_fresh_copy mean
        new_empty new_empty_strided new_zeros permute reflection_pad1d
        reflection_pad2d reflection_pad3d repeat replication_pad1d replication_pad2d
        replication_pad3d reshape roll select slice split split_with_sizes squeeze sum t trace
        transpose tril triu unbind unfold unsqueeze zeros zeros_like im2col col2im narrow_copy
        permute_copy unbind_copy view_copy
        """,
    "fill_value": "full full_like new_full",
    "grad_in": "unfold_backward",
    "s": "scalar_tensor",
    "source": "index_copy masked_scatter put",
    "src": "copy diagonal_scatter scatter.src scatter_add select_scatter slice_scatter",
    "tensors": "cat stack",
    "value": "constant_pad_nd fill index_fill masked_fill pad scatter.value",
    "values": "_unsafe_index_put index_put",
    "weight": "embedding",
}

_RULES: dict[str, Rule] = {
    **{name: _elementwise(formula) for name, formula in _FORMULAS.items()},
    **{name: _linear(data) for data, names in _LINEAR.items() for name in names.split()},
    **dict.fromkeys(["mm", "bmm", "mv", "dot"], _product),
    **dict.fromkeys(["all", "any", "count_nonzero"], _after(pairs.is_nonzero)),
    **{f"logical_{name}": _after(pairs.is_nonzero) for name in ("and", "not", "or", "xor")},
    **dict.fromkeys(["sym_size", "sym_numel"], _after(lambda z: z.real)),
    **dict.fromkeys(["eq", "ne"], _equal),
    **dict.fromkeys(["rand", "rand_like", "randn", "randn_like"], _random),
    **dict.fromkeys(["fft_fftfreq", "fft_rfftfreq"], _frequencies),
    "complex": lambda op, dtype, real, imag: Pair(real, imag),
    "polar": lambda op, dtype, length, turn: Pair(length * turn.cos(), length * turn.sin()),
    "view_as_complex": lambda op, dtype, both: Pair(both[..., 0], both[..., 1]),
    "view_as_real": _of_pair(_interleaved),
    "view.dtype": _view_dtype,
    "_neg_view": _of_pair(operator.neg),
    "isinf": _of_pair(pairs.is_infinite),
    "isnan": _of_pair(lambda z: z.real.isnan() | z.imag.isnan()),
    "add": _sum(operator.add),
    "sub": _sum(operator.sub),
    "rsub": _sum(operator.sub, reverse=True),
    "div": _divide,
    "pow": _power,
    "where.self": _where,
    "linalg_vector_norm": _norm,
    "var.correction": _variance,
    "prod": _prod,
}
