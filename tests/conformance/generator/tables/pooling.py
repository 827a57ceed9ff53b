from collections.abc import Iterator
from itertools import product
from math import inf

import torch

from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.inputs import tensor as t
from tests.conformance.generator.tables.tiles import COLUMNS, WIDEST

aten = torch.ops.aten


def _max_oracle(x, *options):
    # Without indices, the 1-d operator takes a path of its own that treats NaN otherwise.
    operator = getattr(aten, f"max_pool{max(x.ndim - 2, 1)}d_with_indices")
    return operator(x.movedim(-1, 1).contiguous(), *options)[0].movedim(1, -1).contiguous()


def _average_oracle(x, kernel, stride, padding, *options):
    if x.ndim == 3:  # PyTorch's 1-d operator takes no divisor.
        return _average_oracle(
            x[:, None], [1, *kernel], stride and [1, *stride], [0, *padding], *options
        )[:, 0]
    *flags, divisor = options
    operator = getattr(aten, f"avg_pool{x.ndim - 2}d")
    y = operator(x.movedim(-1, 1).contiguous(), kernel, stride, padding, *flags, divisor or None)
    return y.movedim(1, -1).contiguous()


# (input, kernel, stride, padding, dilation, ceil_mode)
max_pool = Function("aoti_torch_cpu_wick_max_pool", _max_oracle)
# (input, kernel, stride, padding, ceil_mode, count_padding, divisor)
average_pool = Function("aoti_torch_cpu_wick_average_pool", _average_oracle, rounds=True)

# (image, kernel, stride, padding)
WINDOWS = [
    ((8,), [3], [2], [1]),
    ((7,), [2], [], [0]),
    ((5,), [2], [3], [1]),
    ((6, 7), [3], [2], [1]),
    ((5, 5), [2], [2], [1]),  # With ceil_mode, a last window would start in the padding.
    ((5, 6), [2, 3], [1, 2], [0, 1]),
    ((3, 4), [1], [2], [0]),
    ((7, 7), [7], [], [0]),
    ((2, 17), [2, 15], [1], [0]),  # The microkernel sums seven pixels at a time.
    ((3, 4, 5), [2, 3, 2], [2, 2, 3], [1, 1, 0]),
]


def _windows() -> Iterator[Call]:
    for (image, *window), ceil_mode in product(WINDOWS, (False, True)):
        x = t(2, *image, 2)
        yield max_pool(x, *window, [1], ceil_mode)
        for count_padding, divisor in [(True, 0), (False, 0), (False, 5)]:
            yield average_pool(x, *window, ceil_mode, count_padding, divisor)
    for ceil_mode in (False, True):
        yield max_pool(t(1, 8, 9, 2), [2, 3], [2], [1], [3, 2], ceil_mode)
        yield max_pool(t(1, 4, 4, 5, 2), [2], [2], [0], [2, 1, 3], ceil_mode)
    yield max_pool(t(1, 2, 2, 3), [3], [2], [0], [1], True)
    yield average_pool(t(1, 2, 2, 3), [3], [2], [0], True, True, -2)
    # Both taps fall in the padding.
    yield max_pool(t(1, 1, 1, 2), [2], [1], [1], [2], False)


def _inputs() -> Iterator[Call]:
    for x in [
        *(t(1, 2, 3, channels) for channels in (*COLUMNS, 64, 129, WIDEST)),
        t(2, 3, 4, 5).permute(0, 2, 3, 1),
        t(2, 4, 4, 5)[1:, :, 1:, 1:4],
        t(0, 4, 4, 3),
        t(1, 3, 3, 2, among=[-1.0, -2.0]),
        t(1, 3, 3, 2, among=[-inf]),
        t(1, 4, 5, 2).spoilt(),
        t(1, 2, 2, 37).spoilt(),
    ]:
        yield max_pool(x, [2], [1, 2], [0, 1], [1], False)
        yield average_pool(x, [2], [1, 2], [0, 1], False, False, 0)


def _refusals() -> Iterator[Call]:
    x = t(1, 4, 4, 2)
    for window, message in [
        (([3], [1], [2]), "padding 2; it must be at most half the kernel's 3"),
        (([5], [1], [0]), "size 4 along axis 0 is too small for a kernel of 5"),
        (([2], [0], [0]), f"stride 0; it must be from 1 to {2**30}"),
        (([0], [1], [0]), f"kernel size 0; it must be from 1 to {2**30}"),
        (([2, 2, 2], [1], [0]), "3 values of kernel size; there must be 1 or 2"),
        (([], [1], [0]), "no kernel size; it has no default"),
    ]:
        yield max_pool(x, *window, [1], False).invalid(f"max_pool: {message}")
        yield average_pool(x, *window, False, True, 0).invalid(f"average_pool: {message}")
    yield max_pool(t(4, 2), [2], [], [0], [1], False).against_contract(
        "max_pool: rank 2; it must be from 3 to 5"
    )
    yield max_pool(t(1, 4, 2, dtype=torch.float64), [2], [], [0], [1], False).against_contract(
        "max_pool: the input has dtype float64; it must be float32"
    )


def cases() -> Iterator[Call]:
    for rows in (_windows, _inputs, _refusals):
        yield from rows()
