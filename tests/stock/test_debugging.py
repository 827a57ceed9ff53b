"""The shim functions that print, save or throw, and those that pass C++ types."""

import math
import subprocess
from pathlib import Path

import pytest
import torch

from tests.conformance.generator.dtypes import DTYPES, code_of
from tests.conformance.generator.inputs import bytes_of


@pytest.fixture(scope="module")
def program(kit, tmp_path_factory):
    return kit.link(
        tmp_path_factory.mktemp("debug") / "debug", Path(__file__).with_name("debug.cc")
    )


@pytest.fixture
def debug(program, tmp_path):
    """Gives all that the program wrote."""

    def run(command, tensor=None, name="buf0"):
        words, storage = [program, command], b""
        if tensor is not None:
            layout = [tensor.storage_offset(), *tensor.shape, *tensor.stride()]
            words += [name, *map(str, [code_of(tensor.dtype), *layout])]
            storage = bytes(tensor.untyped_storage().tolist())
        result = subprocess.run(words, input=storage, cwd=tmp_path, capture_output=True, check=True)
        return (result.stdout + result.stderr).decode()

    return run


def assert_saved(debug, folder, tensor):
    path = "tmp/aoti_torch/after_kernel_buf0_cpu.pt"
    assert debug("save", tensor) == f"saved {path}\n"
    loaded = torch.load(folder / path, weights_only=True)
    assert (loaded.dtype, loaded.shape) == (tensor.dtype, tensor.shape)
    assert loaded.stride() == tensor.stride()
    assert bytes_of(loaded) == bytes_of(tensor)


@pytest.mark.filterwarnings("ignore:ComplexHalf")
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_torch_loads_a_saved_tensor_of_any_dtype(debug, tmp_path, dtype):
    values = torch.arange(24).remainder(7).reshape(4, 6) * (1 - 2j if dtype.is_complex else 1.5)
    assert_saved(debug, tmp_path, values.to(dtype)[1:, ::2].T)


@pytest.mark.parametrize(
    "tensor",
    [torch.tensor(math.nan), torch.empty(2, 0, 3), torch.arange(3).expand(2, 3)],
    ids=["scalar", "empty", "broadcast"],
)
def test_torch_loads_a_saved_tensor_of_any_layout(debug, tmp_path, tensor):
    assert_saved(debug, tmp_path, tensor)


def test_a_tensor_that_cannot_be_saved_says_why(debug, tmp_path):
    assert "too long or hold a slash" in debug("save", torch.ones(1), name="a/b")
    (tmp_path / "tmp").touch()
    assert "tmp/aoti_torch cannot be written: Not a directory" in debug("save", torch.ones(1))


def test_printing_gives_the_layout_the_figures_and_the_values(debug):
    x = torch.tensor([[9, 9, 9], [1.5, math.nan, -4], [-math.inf, 0.25, 8]])[1:].T
    finite = x[x.isfinite()]
    assert debug("print", x).splitlines() == [
        "buf0",
        "  float32 on the CPU, sizes [3, 2], strides [1, 3], offset 3, not contiguous",
        "  6 elements, 1 NaN, 1 infinite",
        f"  finite ones: mean {finite.mean():g}, min {finite.min():g}, max {finite.max():g}",
        "  values:",
        *(f"    {a:g} {b:g}" for a, b in x.tolist()),
    ]


@pytest.mark.parametrize(
    ("tensor", "expected"),
    [
        (torch.tensor([2**63 - 1, 2**63 - 2]), f"min {2**63 - 2}, max {2**63 - 1}\n"),
        (torch.tensor(2**64 - 1, dtype=torch.uint64), f"values:\n    {2**64 - 1}\n"),
        (torch.tensor([1 + 2j, 3 - 4j]), "mean 2-1j\n  values:\n    1+2j 3-4j\n"),
        (torch.tensor([0.1], dtype=torch.float64), f"values:\n    {0.1:.17g}\n"),
        (torch.empty(0), "0 elements, 0 NaN, 0 infinite\n  values:\n"),
        (torch.arange(100), " 62 63 ...\n"),
    ],
    ids=["int64", "uint64", "complex", "float64", "empty", "long"],
)
def test_printing_suits_the_tensor(debug, tensor, expected):
    assert expected in debug("print", tensor)


def test_a_failed_check_throws_and_a_warning_is_printed(debug):
    assert debug("check") == "index out of bounds (in run at model.cpp:2)\n"
    assert debug("warn") == "warning: slow path (in run at model.cpp:3)\n"


def test_complex_scalars_pass_as_pytorchs_header_declares_them(debug):
    single, double = code_of(torch.complex64), code_of(torch.complex128)
    assert debug("complex") == f"{single} 1.5 -2\n{double} -0.25 3\n"


def test_the_abi_version_is_packed_as_pytorchs_is(debug):
    assert list(int(debug("version")).to_bytes(8)) == [2, 14, 0, 0, 0, 0, 0, 0]
