"""What the database's samples do not reach, and Inductor alone would get wrong."""

import copy

import pytest
import torch
import torch.nn.functional as F
from torch.export import Dim

import wick

LOWEST, HIGHEST = -(2**63), 2**63 - 1


class Calls(torch.nn.Module):
    def __init__(self, functions):
        super().__init__()
        self.functions = functions

    def forward(self, inputs):
        return {name: function(*inputs[name]) for name, function in self.functions.items()}


def build(cases, folder, target="native", dynamic_shapes=None):
    """Each case is a function and its arguments. Gives the module, its inputs and Wick's model."""
    module = Calls({name: case[0] for name, case in cases.items()})
    # Export takes a tensor that is given twice for one input.
    inputs = {name: tuple(map(copy.deepcopy, case[1:])) for name, case in cases.items()}
    program = torch.export.export(module, (inputs,), dynamic_shapes=dynamic_shapes)
    return module, inputs, wick.load(wick.build(program, target=target, out=folder / "model"))


def ramp(*shape):
    return torch.arange(torch.Size(shape).numel()).reshape(shape) * 0.37 - 3


def ints(*values):
    return torch.tensor(values)


def write_through_view(x):
    y = x.t() * 2
    y.as_strided((2, 2), (3, 1), 1).add_(100)
    return y


def sample_everywhere(image, grid):
    return [
        F.grid_sample(image, grid, mode, padding, align_corners=padding == "border")
        for mode in ("bilinear", "nearest")
        for padding in ("zeros", "border", "reflection")
    ]


EXACT = {
    "coordinates that are not finite": (
        sample_everywhere,
        torch.arange(1.0, 16).view(1, 1, 3, 5),
        torch.tensor([[[[torch.nan, 0], [0, torch.nan], [torch.inf, 0], [0, -torch.inf], [0, 0]]]]),
    ),
    "round trip through half": (lambda x: x.half().float() * 3, ramp(40)),
    "round trip through bfloat16": (lambda x: (x * 3).bfloat16().float() + 1, ramp(40)),
    "each half step rounds": (lambda x: (x + 2048) - 2048, ramp(40).half()),
    "half linspace": (lambda x: x * torch.linspace(-2, 4.3, 50, dtype=x.dtype), ramp(50).half()),
    "integer linspace": (lambda x: x + torch.linspace(-2.7, 2**30, 9, dtype=x.dtype), ints(1)),
    "lowest integer": (lambda x: x.masked_fill(x > 0, LOWEST).clamp(min=LOWEST), ints(1, -2)),
    "extremes of integers": (lambda x: torch.stack([x.max(), x.min()]), ints(LOWEST, HIGHEST, 3)),
    "large constants": (lambda x: (x + (2**53 + 1)) ^ (2**40 + 1), ints(0, 5)),
    "large range": (lambda x: x + torch.arange(2**40, 2**42, 2**39), ints(1)),
    "large scatter": (lambda x, i: x.scatter(0, i, 2**53 + 1), ints(1, 2, 3), ints(2)),
    "large factor": (
        lambda x, i: x.scatter(0, i, 2**53 + 1, reduce="multiply"),
        ints(1, 2, 3),
        ints(2),
    ),
    "infinite factor": (
        lambda x, i: x.scatter(0, i, torch.inf, reduce="multiply"),
        ramp(3),
        ints(2),
    ),
    "large search": (lambda x: torch.searchsorted(x, 2**53 + 1), ints(1, 2**53)),
    "floor division of floats": (lambda x: (x // 0.1, 7.0 // x), torch.arange(-9.0, 9.0)),
    "floor division overflows": (lambda a, b: (a // b, a % b), ints(LOWEST, 7), ints(-1, -2)),
    "strides of a transposed input": (lambda x: x.as_strided((3, 2), (1, 4), 1), ramp(3, 4).t()),
    "strides of a transposed result": (lambda x: (x.t() + 1).as_strided((5,), (2,)), ramp(3, 4)),
    "strides after a layer": (
        lambda x: F.max_pool2d(x, 2).as_strided((3, 4), (4, 1)) + 1,
        ramp(1, 3, 4, 4),
    ),
    "strides beyond a slice": (lambda x: (x * 2)[1:2].as_strided((2, 3), (4, 1)), ramp(3, 4)),
    "strides of strides": (
        lambda x: x.as_strided((2,), (3,), 2).as_strided((4,), (2,)),
        ramp(3, 4),
    ),
    "offset of an input": (lambda x: x.as_strided((3,), (2,), 5), ramp(3, 4)[1:]),
    "offset from data": (lambda x, i: x.select(0, i.item()) * 2, ramp(3, 4), torch.tensor(2)),
    "write through strides": (write_through_view, ramp(3, 4)),
    "bits after a layer": (lambda x: F.max_pool2d(x, 2).view(torch.int16), ramp(1, 3, 4, 4)),
}


@pytest.mark.parametrize("target", ["native", pytest.param("web", marks=pytest.mark.full)])
def test_results_are_exactly_eagers(tmp_path, target):
    module, inputs, model = build(EXACT, tmp_path, target)
    torch.testing.assert_close(model(inputs), module(inputs), rtol=0, atol=0, equal_nan=True)


def test_strides_follow_dynamic_sizes(tmp_path):
    def windows(x):
        y = F.max_pool2d(x, 1)
        return y.as_strided(
            (y.shape[1], y.shape[2] - 1, 2), (y.stride(1), y.stride(2), y.stride(2))
        )

    shapes = ({"windows": ({2: Dim.DYNAMIC, 3: Dim.DYNAMIC},)},)
    module, _, model = build({"windows": (windows, ramp(1, 3, 5, 4))}, tmp_path, "native", shapes)
    inputs = {"windows": (ramp(1, 3, 7, 6),)}
    torch.testing.assert_close(model(inputs), module(inputs), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("example", "message"),
    [(ramp(3, 4)[1:], "outside the tensor"), (ramp(3, 4)[:, :2], "gaps or overlaps")],
)
def test_memory_around_an_input_is_refused(tmp_path, example, message):
    with pytest.raises(wick.Error, match=f"(?s)as_strided.*{message}.*test_mends.py"):
        build({"read": (lambda x: x.as_strided((4,), (1,), 0), example)}, tmp_path)


def test_a_scalar_that_a_double_would_round_is_refused(tmp_path):
    with pytest.raises(wick.Error, match="9007199254740993 would be rounded"):
        build({"product": (lambda x: x.addmm(x, x, beta=2**53 + 1), ramp(20, 20).long())}, tmp_path)


def test_a_mask_that_broadcasts_its_tensor_is_refused(tmp_path):
    with pytest.raises(wick.Error, match="masked_select: the mask broadcasts"):
        build({"select": (torch.masked_select, ramp(4), ramp(3, 4) < 1)}, tmp_path)


# A function, its other argument, a good last argument, and bad ones.
INDICES = (ramp(3, 4), ints(0, 2), [ints(0, -1), ints(3, 0)])
DIVISORS = (ints(7, -7), ints(2, -1), [ints(2, 0)])
ERRORS = {
    "truncating division": (lambda a, b: torch.div(a, b, rounding_mode="trunc"), *DIVISORS),
    "floor division": (torch.floor_divide, *DIVISORS),
    "remainder": (torch.remainder, *DIVISORS),
    "fmod": (torch.fmod, *DIVISORS),
    "index_select": (lambda x, i: x.index_select(0, i), *INDICES),
    "index_add": (lambda x, i: x.index_add(0, i, x[:2]), *INDICES),
    "index_copy": (lambda x, i: x.index_copy(0, i, x[:2]), *INDICES),
    "embedding": (lambda x, i: F.embedding(i, x), *INDICES),
    "gather": (lambda x, i: x.gather(0, i[None]), *INDICES),
    "scatter": (lambda x, i: x.scatter(0, i[None], 1.0), *INDICES),
    "scatter_add": (lambda x, i: x.scatter_add(0, i[None], x), *INDICES),
    "one_hot": (lambda x, i: F.one_hot(i, 3) @ x.long(), *INDICES),
    "cross_entropy": (lambda x, i: F.cross_entropy(x[:2, :3], i), *INDICES),
    "multi_margin_loss": (lambda x, i: F.multi_margin_loss(x[:2, :3], i), *INDICES),
    "take": (torch.take, ramp(3, 4), ints(-12, 11), [ints(12, 0), ints(-13, 0)]),
    "index_fill": (lambda x, i: x.index_fill(0, i, 1), ramp(3), ints(-3), [ints(3), ints(-4)]),
    "binary_cross_entropy": (
        F.binary_cross_entropy,
        torch.tensor([0.3]),
        torch.tensor([1.0]),
        [torch.tensor([1.5]), torch.tensor([torch.nan])],
    ),
}


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    return build({name: case[:3] for name, case in ERRORS.items()}, tmp_path_factory.mktemp("e"))


@pytest.mark.parametrize("name", ERRORS)
def test_what_eager_refuses_is_refused(checked, name):
    module, inputs, model = checked
    for bad in ERRORS[name][3]:
        given = inputs | {name: (inputs[name][0], bad)}
        with pytest.raises((IndexError, RuntimeError)):
            module(given)
        with pytest.raises(wick.Error):
            model(given)
    torch.testing.assert_close(model(inputs), module(inputs))


def test_truncating_division_wraps_where_the_processor_would_trap(checked):
    """Eager PyTorch may die of SIGFPE here, so the value is that of its floor division."""
    _, inputs, model = checked
    a, b = ints(LOWEST, 6), ints(-1, -1)
    result = model(inputs | {"truncating division": (a, b)})["truncating division"]
    assert torch.equal(result, a // b)
