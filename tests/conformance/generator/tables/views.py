"""Views and clones. A result's strides are checked, and so is the storage that it shares."""

from collections.abc import Iterator
from itertools import permutations, product

import torch

from tests.conformance.generator.case import Call, Function
from tests.conformance.generator.inputs import Input, channels_last
from tests.conformance.generator.inputs import tensor as t


def _clone_preserve_strides(x: torch.Tensor) -> torch.Tensor:
    whole = x.as_strided([x.untyped_storage().nbytes() // x.itemsize - x.storage_offset()], [1])
    return whole.clone().as_strided(x.shape, x.stride())


def _from_pool(pool, offset_bytes, dtype, _, sizes, strides):
    start = pool.storage_offset() * pool.itemsize + offset_bytes
    whole = torch.empty(0, dtype=dtype).set_(pool.untyped_storage())
    return whole.as_strided(sizes, strides, start // dtype.itemsize)


clone = Function("aoti_torch_clone", torch.clone)
clone_preserve_strides = Function("aoti_torch_clone_preserve_strides", _clone_preserve_strides)
new_handle = Function("aoti_torch_new_tensor_handle", torch.detach)
assign_out = Function("aoti_torch_assign_tensors_out", torch.detach)
view_dtype = Function("aoti_torch_cpu_view_dtype", torch.Tensor.view)
reinterpret = Function(
    "aoti_torch__reinterpret_tensor",
    lambda x, _, sizes, strides, extra: x.as_strided(sizes, strides, x.storage_offset() + extra),
)
as_strided = Function("aoti_torch_as_strided", torch.as_strided)
from_pool = Function("aoti_torch__alloc_from_pool", _from_pool)


def layouts() -> list[Input]:
    return [
        t(),
        t(0, 3),
        t(2, 1, 3),
        t(3, 4)[1:],
        t(5, dtype=torch.int16)[1::2],
        *(t(2, 3, 2).permute(*order) for order in permutations(range(3))),
        *(t(2, 3, 4)[:, 1:, ::2].permute(*order) for order in permutations(range(3))),
        channels_last(2, 3, 1, 2),
        t(3).expand(2, 3),
        t(2, 1).expand(2, 3),
        t().expand(2, 3),
        t(2, 1, 3).expand(2, 2, 3).permute(2, 1, 0),
        t(2, 3, 1).expand(2, 3, 2).permute(1, 0, 2),
        t(6).strided([3, 2], [1, 1]),
        t(6).strided([2, 3], [1, 1]),
    ]


def _copies() -> Iterator[Call]:
    for function, x in product((clone, clone_preserve_strides), layouts()):
        yield function(x)
    yield new_handle(t(3, 4)[1:].mT)
    yield assign_out(t(3, 4)[1:].mT)


def _reinterpretations() -> Iterator[Call]:
    yield as_strided(t(3, 4)[1:], (3, 2), (1, 4))
    yield reinterpret(t(12), 2, (3, 2), (1, 6), 3)
    yield reinterpret(t(12)[4:6], 2, (2, 4), (0, 2), 1)
    yield reinterpret(t(12)[4:6], 1, (3,), (1,), -4)
    yield reinterpret(t(12), 0, (), (), 11)
    yield reinterpret(t(12), 2, (0, 20), (20, 1), 12)
    for call, message in [
        (
            reinterpret(t(12), 1, (6,), (2,), 2),
            "view: sizes [6] reach byte 52; the storage ends at 48",
        ),
        (reinterpret(t(12), 1, (2,), (1,), -1), "tensor: offset -1; it must not be negative"),
        (
            reinterpret(t(12), 1, (2,), (-1,), 4),
            "tensor: size 2 and stride -1 in dimension 0; neither may be negative",
        ),
    ]:
        yield call.invalid(message)
    yield reinterpret(t(1), 17, (1,) * 17, (1,) * 17, 0).unsupported(
        "tensor: rank 17; Wick stops at 16"
    )

    pool = t(64, dtype=torch.uint8)
    yield from_pool(pool, 16, torch.int32, 2, (2, 3), (1, 2))
    yield from_pool(pool, 56, torch.int64, 0, (), ())
    yield from_pool(pool, 60, torch.int16, 1, (3,), (1,)).invalid(
        "view: sizes [3] reach byte 66; the storage ends at 64"
    )
    yield from_pool(pool, 2, torch.int32, 1, (1,), (1,)).against_contract(
        "alloc_from_pool: byte 2 is not the start of an element of int32"
    )


def _dtype_views() -> Iterator[Call]:
    for dtype in (
        torch.uint8,
        torch.bfloat16,
        torch.int32,
        torch.int64,
        torch.complex64,
        torch.complex128,
    ):
        yield view_dtype(t(2, 4), dtype)
        yield view_dtype(t(3, 12)[1:, 4:8], dtype)
    yield view_dtype(t(2, 3).mT, torch.int32)
    yield view_dtype(t(), torch.int32)
    yield view_dtype(t(0, 4), torch.int64)
    yield view_dtype(t(2, dtype=torch.complex64), torch.float32)
    for x in (t(), t(2, 3), t(2, 2).mT, t(2, 3)[:, :2], t(5)[1:]):
        yield view_dtype(x, torch.int64).invalid(
            f"view: float32 {[*x.shape]} as int64; its rows must be dense and hold whole elements"
        )
    yield view_dtype(t(2), 99).against_contract("view: dtype code 99 is unknown")


def cases() -> Iterator[Call]:
    for rows in (_copies, _reinterpretations, _dtype_views):
        yield from rows()
