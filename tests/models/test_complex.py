"""Models with complex numbers, against eager PyTorch. Each build covers a family of operators."""

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.export import Dim

import wick
from tests.models.cases import net
from wick.check import compare
from wick.manifest import Manifest


def noise(*shape, dtype=torch.complex64):
    return torch.randn(shape, dtype=dtype)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def check(tmp_path):
    """Holds a model that returns a dict to eager PyTorch, and gives the operators that it calls."""

    def run(model, trials, dynamic_shapes=None, target="native"):
        program = torch.export.export(model, trials[0], dynamic_shapes=dynamic_shapes)
        folder = wick.build(program, target=target, out=tmp_path / "model")
        wrong = {}
        with wick.load(folder) as built, torch.no_grad():
            for number, trial in enumerate(trials):
                actual = built(*trial)
                for name, expected in model(*trial).items():
                    if not (result := compare(actual[name], expected)).agrees:
                        wrong[number, name] = result.text
        assert not wrong
        return {operator.name for operator in Manifest.read(folder).operators}

    return run


@pytest.mark.parametrize("target", ["native", pytest.param("web", marks=pytest.mark.full)])
def test_every_transform_of_real_input_at_any_length(check, target):
    names = [
        f"{kind}fft{rank}" for kind in ("", "i", "r", "ir", "h", "ih") for rank in ("", "2", "n")
    ]

    def forward(m, x):
        return {name: getattr(torch.fft, name)(x) for name in names} | {
            "padded": torch.fft.rfft(x, n=74, dim=1, norm="ortho"),
            "orthonormal": torch.fft.ifft(torch.fft.rfft2(x, norm="ortho"), norm="ortho"),
            "trimmed": torch.fft.irfftn(x, s=(3, 5), dim=(2, 0), norm="forward"),
            "integers": torch.fft.fft((x * 9).long()),
            "double": torch.fft.ifft(x.double(), dim=0),
            "centred": torch.fft.fftshift(torch.fft.fft2(x)),
            "uncentred": torch.fft.ifftshift(x),
            "frequencies": torch.fft.fftfreq(9, 0.5),
            "real_frequencies": torch.fft.rfftfreq(9, 0.5),
        }

    trials = [(torch.randn(4, 6, length),) for length in (12, 9, 37, 400)]
    check(net(forward), trials, ({2: Dim.DYNAMIC},), target)


@pytest.mark.full
def test_short_time_transforms_with_a_dynamic_length(check):
    def forward(m, wave):
        z = torch.stft(wave, 40, 10, window=m.window, return_complex=True)
        both = torch.complex(wave, wave.flip(1))
        return {
            "spectrum": z,
            "power": z[..., :-1].abs() ** 2,
            "filtered": torch.istft(z * m.gain, 40, 10, window=m.window),
            "pairs": torch.stft(
                wave[0], 16, 5, 12, m.window[:12], False, normalized=True, return_complex=False
            ),
            "two_sided": torch.stft(both, 40, 10, window=m.window),
        }

    model = net(forward, window=torch.hann_window(40), gain=noise(21, 1))
    trials = [(torch.randn(*shape),) for shape in ((2, 120), (3, 207), (1, 64))]
    check(model, trials, ({0: Dim.DYNAMIC, 1: Dim.DYNAMIC},))


def test_rotary_embedding_is_fused_and_calls_nothing(check):
    def forward(m, x):
        z = torch.view_as_complex(x.float().reshape(*x.shape[:-1], -1, 2))
        turns = m.turns[: x.shape[1]].view(1, x.shape[1], 1, -1)
        return {"rotated": torch.view_as_real(z * turns).flatten(3).type_as(x)}

    angles = torch.outer(torch.arange(16.0), 100 ** -torch.linspace(0, 1, 4))
    model = net(forward, turns=torch.polar(torch.ones_like(angles), angles))
    trials = [(torch.randn(2, tokens, 3, 8).half(),) for tokens in (5, 1, 15)]
    assert check(model, trials, ({1: Dim("tokens", min=1, max=15)},)) == set()


@pytest.mark.full
def test_functions_hold_on_branch_cuts_and_at_extreme_sizes(check):
    bounded = "abs angle sgn sqrt log tan tanh asin acos asinh acosh"
    others = "neg reciprocal rsqrt exp exp2 expm1 log2 log10 log1p sigmoid sin cos sinh cosh"
    names = f"{bounded} {others} atan atanh square"

    def forward(m, z, large):
        results = {name: getattr(torch, name)(z) for name in names.split()}
        results |= {f"{name}_large": getattr(torch, name)(large) for name in bounded.split()}
        return results | {"ratio": large / large.flip(0), "log1p_small": torch.log1p(z * 1e-9)}

    cuts = [complex(x, zero) for x in (-2.0, -0.5, 0.5, 2.0) for zero in (0.0, -0.0)]
    z = torch.tensor([*cuts, *(complex(c.imag, c.real) for c in cuts)])
    check(net(forward), [(z, noise(4) * 1e30), (noise(16) * 2, noise(4) * 200)])


def test_arithmetic_with_scalars_reals_and_lazy_conjugates(check):
    def forward(m, z, x, wide):
        return {
            "scalars": (2 - z) * (1 + 2j) / 3 + 1j,
            "imaginary": torch.exp(1j * x),
            "alpha": torch.sub(z, x, alpha=2j),
            "integers": z * (x * 5).int(),
            "promoted": z + wide,
            "weak": x * wide[0, 0],
            "by_size": z / z.shape[0],
            "by_zero": z / torch.zeros_like(z),
            "powers": z**2 + z**-1 + z**0.5 + z**1.5j + 2**z + z**x + z**0,
            "conjugate": z.conj(),
            "conjugate_imag": z.conj().imag,
            "polar": torch.polar(x, z.angle()),
            "joined": torch.complex(x, z.imag),
            "equal": (z == z.real) | (z != 1j),
            "finite": (z / (x > 0)).isfinite(),
            "chosen": torch.where(x > 0, z, 2j).masked_fill(x > 1, 1 - 1j),
            "real": z.to(torch.float64),
            "truth": (z * (x > 0)).bool(),
            "bits": z.view(torch.float32) + z.imag.repeat(1, 2).view(torch.complex64).real.sum(),
            "lerp": torch.lerp(z, z * z, 0.3) + torch.addcmul(z, z, z, value=2j),
        }

    trials = [(noise(n, 4), torch.randn(4), noise(n, 1, dtype=torch.complex128)) for n in (3, 1)]
    rows = {0: Dim("rows", min=1, max=8)}
    check(net(forward), trials, (rows, None, rows))


def test_layers_reductions_and_indexing(check):
    def forward(m, z, index):
        written = z.clone()
        written[:, 1] = 3j
        written[0, :, index] += z[1, :, :2]
        written.real[1] = 0
        return {
            "linear": m.linear(z),
            "convolution": m.convolution(z),
            "product": z.mH @ z,
            "einsum": torch.einsum("bix,iox->box", z, m.modes),
            "moved": torch.cat([z.permute(2, 0, 1).flatten(1), z.real.view(4, 6)]).roll(1, 0),
            "pieces": z.split([1, 3], 2)[1].unbind(0)[1],
            "padded": F.pad(z, (1, 2), value=1.5) + F.pad(z, (2, 1), mode="reflect"),
            "gathered": z[..., index],
            "masked": z[z.real > 0] * 2j,
            "written": written,
            "sums": z.sum((0, 2)) + z.mean() + z.cumsum(1)[1, :, 0],
            "products": z.prod(1, keepdim=True) + z.cumprod(2) + z[0, 0].prod(),
            "spread": z.var(1) + z.std() + torch.linalg.vector_norm(z, dim=1),
            "made": torch.eye(4, dtype=z.dtype) + z.new_ones(4) + torch.tensor([1j]),
        }

    model = net(
        forward,
        linear=nn.Linear(4, 5, dtype=torch.complex64),
        convolution=nn.Conv1d(3, 2, 2, dtype=torch.complex64),
        modes=noise(3, 2, 4).conj(),
    )
    check(model, [(noise(2, 3, 4), torch.tensor([3, 0])) for _ in range(2)])


def test_complex_state_and_branches(check):
    def forward(m, z):
        before = m.state * 1
        earlier = m.state.imag.cumsum(0)
        m.state.mul_(0.5j).add_(z)
        chosen = torch.cond(z.real.sum() > 0, lambda a: a * 1j, lambda a: a.exp(), (z,))
        return {"before": before, "earlier": earlier, "after": m.state.abs(), "chosen": chosen}

    z = noise(3)
    check(net(forward, state=noise(3)), [(z,), (-z,), (z * z,)])
