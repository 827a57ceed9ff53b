"""`quantize=` and `weights=`, beside the float model in eager PyTorch."""

import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.export import Dim

import wick
from tests.harness import assert_matches, contents, eager
from wick import builder, check, inspection
from wick.manifest import WEIGHTS_FILE, Manifest
from wick.precision import Precision


class Layers(nn.Module):
    """One output for each way to run a layer."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.table = nn.Embedding(100, 160)
        self.positions = nn.Embedding(64, 160)
        self.hidden = nn.Linear(160, 160)
        self.odd = nn.Linear(150, 37)
        self.stem = nn.Conv2d(3, 32, 5, stride=2, padding=2)
        self.norm = nn.BatchNorm2d(32)
        self.square = nn.Conv2d(32, 32, 3, padding=1)
        self.strided = nn.Conv2d(32, 20, 3, stride=2, dilation=2, bias=False)
        self.depthwise = nn.Conv2d(32, 32, 3, groups=32)
        self.norm.running_var.uniform_(0.5, 2)
        self.eval()

    def forward(self, ids, pixels):
        tokens = self.table(ids) + self.positions(ids % 64)
        hidden = F.gelu(self.hidden(tokens))
        stem = self.norm(self.stem(pixels)).relu()
        return {
            "tokens": tokens,
            "tied": F.linear(hidden, self.table.weight),
            "odd": self.odd(tokens[..., :150]),
            "square": (self.square(stem) + stem).relu(),
            "strided": self.strided(stem),
            "depthwise": self.depthwise(stem),
        }


def inputs(batch=2, tokens=7, side=24):
    return torch.randint(100, (batch, tokens)), torch.rand(batch, 3, side, side)


def exported(model):
    batch = Dim("batch", min=1, max=8)
    shapes = {0: batch, 1: Dim("tokens", min=1, max=64)}, {0: batch}
    return torch.export.export(model, inputs(), dynamic_shapes=shapes)


def errors(actual, expected):
    return {name: float((actual[name] - y).norm() / y.norm()) for name, y in expected.items()}


def calls(folder):
    return {operator.name: operator.calls for operator in Manifest.read(folder).operators}


def stored_share(folder, model):
    return Manifest.read(folder).weights_bytes / sum(each.nbytes for each in model.parameters())


@pytest.fixture(scope="module")
def model():
    return Layers()


@pytest.fixture(scope="module")
def program(model):
    return exported(model)


@pytest.fixture(scope="module")
def int4(program, tmp_path_factory):
    """It has every kind of integer layer, since int8 takes what int4 cannot."""
    out = tmp_path_factory.mktemp("int4") / "build"
    return wick.build(program, target="native", out=out, quantize="int4", weights="fp16")


def test_int4_is_near_the_float_model_and_small(model, int4):
    with wick.load(int4) as built:
        for sample in inputs(1, 1), inputs(3, 9):
            found = errors(built(*sample), eager(model, *sample))
            # Half a step, over 8 or 127 of them, is what rounding should cost.
            assert max(found["tokens"], found["tied"], found["odd"]) < 0.15, found
            assert max(found["square"], found["strided"], found["depthwise"]) < 0.02, found
    assert calls(int4) == {
        "int4_linear": 2,
        "int8_block_linear": 1,
        "int8_convolution": 2,
        "int8_block_convolution": 1,
        "convolution": 1,
    }
    # So the tied table is there once.
    assert stored_share(int4, model) < 0.23
    assert "Precision: int4 and fp16 weights" in inspection.describe(int4)


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_nan_spoils_its_own_image_alone(int4, bad):
    ids, pixels = inputs()
    with wick.load(int4) as built:
        clean = built(ids, pixels)
        pixels[1, 2, 5, 5] = bad
        spoilt = built(ids, pixels)
    for name in ("square", "strided"):
        assert spoilt[name][1].isnan().all()
        assert torch.equal(spoilt[name][0], clean[name][0])


def test_a_quantized_table_still_checks_its_indices(int4):
    ids, pixels = inputs()
    ids[0, 0] = 100
    with wick.load(int4) as built, pytest.raises(wick.Error, match="100"):
        built(ids, pixels)


def test_check_reports_the_loss_and_fails_a_broken_build(program, int4, tmp_path, capsys):
    source, other, samples = (tmp_path / name for name in ("a.pt2", "b.pt2", "samples.pt"))
    torch.export.save(program, source)
    torch.save([inputs(1, 3)], samples)
    check.run(int4, source, (), None, samples)
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("sample 1:", "relative error", "cosine 0.9", "top-1"))

    changed = Layers()
    changed.odd.reset_parameters()
    torch.export.save(exported(changed), other)
    with pytest.raises(wick.Error, match="further from"):
        check.run(int4, other, (), None)

    damaged = tmp_path / "damaged"
    damaged.mkdir()
    for name, data in contents(int4).items():
        (damaged / name).parent.mkdir(exist_ok=True)
        flipped = data[:-1] + bytes([data[-1] ^ 1])
        (damaged / name).write_bytes(flipped if str(name) == WEIGHTS_FILE else data)
    with pytest.raises(wick.Error, match="is damaged"):
        check.run(damaged, source, (), None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quantize": "int3"}, "must be 'int8', 'int4' or None"),
        ({"weights": "bf16"}, "must be 'fp32' or 'fp16'"),
        ({"calibration": [()]}, "for int8 alone"),
        ({"quantize": "int8", "calibration": []}, "no samples"),
        ({"quantize": "int8", "calibration": "absent.pt"}, "absent.pt is not a file"),
        ({"quantize": "int8", "calibration": torch.ones(2, 16)}, "samples are a Tensor"),
        ({"quantize": "int8", "calibration": [{"x": 1}]}, "sample 1 .*'x': unknown"),
        ({"quantize": "int8", "calibration": [torch.ones(2, 5)]}, r"takes float32 \[2, 16\]"),
        ({"quantize": "int8", "calibration": [torch.ones(2, 16) / 0]}, "'weight' holds NaN"),
    ],
)
def test_bad_options_are_named(options, message, tmp_path):
    program = torch.export.export(nn.Linear(16, 2), (torch.ones(2, 16),))
    with pytest.raises(wick.Error, match=message):
        wick.build(program, target="native", out=tmp_path / "build", **options)


@pytest.mark.full
@pytest.mark.parametrize(
    ("target", "cpu"), [("native", "xnnpack"), ("native", "aten_lite"), ("web", "xnnpack")]
)
def test_calibrated_int8_with_two_entry_points(model, program, target, cpu, tmp_path):
    programs = {"any": program, "one": torch.export.export(model, inputs(1, 1, 16))}
    samples = [inputs(4, 20), dict(zip(("ids", "pixels"), inputs(1, 1, 16), strict=True))]
    options = {"target": target, "cpu": cpu, "quantize": "int8", "calibration": samples}
    out = wick.build(programs, out=tmp_path / "build", **options)
    with wick.load(out) as built:
        for name, sample in ("any", inputs(3, 9)), ("one", inputs(1, 1, 16)):
            found = errors(built.entry(name)(*sample), eager(model, *sample))
            assert max(found.values()) < 0.03, found
    assert stored_share(out, model) < 0.29


@pytest.mark.full
def test_a_quantized_bundle_is_reproducible_and_keeps_its_precision(program, tmp_path):
    precision = Precision("int8", [inputs()])
    for name in "ab":
        builder.export(program, tmp_path / name, None, (), precision)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    with pytest.raises(wick.Error, match="precision was chosen by `wick export`"):
        wick.build(tmp_path / "a", target="native", out=tmp_path / "build", quantize="int4")


class Extremes(Layers):
    def __init__(self):
        super().__init__()
        with torch.no_grad():
            self.odd.weight *= 1e7
            self.strided.weight *= 1e-7
        every_half = torch.arange(1 << 16).short().view(torch.half)
        self.bits = nn.Parameter(every_half.float().view(256, -1))
        self.angles = nn.Buffer(torch.rand(16, 16) * 4096)

    def forward(self, ids, pixels):
        one = ids[0, 0] >= 0
        more = {"bits": self.bits * one, "waves": (self.angles * one).sin()}
        return super().forward(ids, pixels) | more


@pytest.mark.full
def test_fp16_halves_what_fits_and_keeps_what_does_not(tmp_path):
    model = Extremes()
    with torch.no_grad():
        for layer in (model.table, model.positions, model.hidden, model.square, model.depthwise):
            layer.weight.copy_(layer.weight.half())
    out = wick.build(exported(model), target="native", out=tmp_path / "build", weights="fp16")
    sample = inputs()
    with wick.load(out) as built:
        actual, expected = built(*sample), eager(model, *sample)
    torch.testing.assert_close(actual["bits"], expected["bits"], rtol=0, atol=0, equal_nan=True)
    exact = ("tokens", "tied", "odd", "waves")
    assert_matches([actual[name] for name in exact], [expected[name] for name in exact])
    # The stem is rounded after its norm is folded in.
    assert max(errors(actual, {n: expected[n] for n in ("square", "strided")}).values()) < 1e-3
    assert stored_share(out, model) < 0.56
