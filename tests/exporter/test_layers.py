"""What is sent to Wick's kernels, what is fused into them, and what must not be."""

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import nn, randn
from torch.export import Dim

from tests.harness import assert_matches, built, eager
from tests.models.cases import _roughen, conv_bn, net
from wick.manifest import WEIGHTS_FILE, Manifest


def check(model, trials, out, dynamic_shapes=None):
    """Gives how often each operator is called, and the number of generated kernels."""
    _roughen(model.eval())
    loaded = built(model, trials[0], out, dynamic_shapes=dynamic_shapes)
    for trial in trials:
        assert_matches(loaded(*trial), eager(model, *trial))
    manifest = Manifest.read(out)
    return {op.name: op.calls for op in manifest.operators if op.tuned}, manifest.generated_kernels


def test_what_follows_a_linear_layer_is_fused(tmp_path):
    def forward(m, x):
        steps = [F.gelu, F.silu, F.hardswish, F.relu, F.relu6, lambda t: t.clamp(max=0.3)]
        steps += [lambda t: F.gelu(t, approximate="tanh"), lambda t: F.hardtanh(t, -0.1, 0.2)]
        return [step(x + F.dropout(m.layer(x) * m.gain, training=False)) for step in steps]

    model = net(forward, layer=nn.Linear(9, 9), gain=randn(9))
    assert check(model, [(4 * randn(2, 5, 9),)], tmp_path) == ({"linear": 8}, 0)
    # All eight share one weight and one bias.
    assert len(load_file(tmp_path / WEIGHTS_FILE)) == 2


def test_what_cannot_be_fused_is_still_right(tmp_path):
    def forward(m, x, row):
        twice, doubled = m.layer(x), m.layer(x + 1)
        return [
            twice.relu(),
            twice,
            doubled + doubled,
            m.layer(x * 2) + row,
            m.layer(x * 3) * m.by_row,
            torch.add(x, m.layer(x * 4), alpha=2),
            m.layer(x * 5).relu() + x,
            m.layer(x * 6).clamp(1, -1),
            (m.layer(x * 7) + x.double()).float(),
            m.norm(m.layer(x[None].expand(2, 4, 4))),
            F.linear(x, x, row).relu(),
            torch.addmm(x, x, m.layer.weight),
            x @ m.layer.weight,
        ]

    model = net(forward, layer=nn.Linear(4, 4), by_row=randn(4, 1), norm=nn.BatchNorm1d(4))
    check(model, [(randn(4, 4), randn(4)) for _ in range(2)], tmp_path)


def test_convolutions_and_pools_of_every_form(tmp_path):
    def forward(m, x, filters):
        y = F.relu(m.block(x) + x)
        return [
            y.view(x.shape[0], -1),
            m.norm(m.up(y)),
            m.block[0](x[0]),
            F.conv2d(x, filters, padding="same", groups=2),
            F.conv_transpose2d(x, filters, stride=2, groups=2),
            F.max_pool2d(x[0], 3, 2, 1, ceil_mode=True),
            F.avg_pool2d(y, 3, 2, 1, ceil_mode=True, divisor_override=5),
            F.avg_pool1d(x.flatten(2), 4, 3, 2),
            F.max_pool3d(x[:, None], 2, dilation=(1, 2, 1)),
            F.adaptive_avg_pool2d(y, 1),
        ]

    up = nn.ConvTranspose2d(4, 6, 3, stride=2, groups=2)
    model = net(forward, block=conv_bn(4, 4, 3), up=up, norm=nn.BatchNorm2d(6))
    trials = [(randn(shape), randn(4, 2, 2, 3)) for shape in [(2, 4, 9, 12), (3, 4, 14, 11)]]
    calls, _ = check(model, trials, tmp_path, ({0: Dim.AUTO, 3: Dim.AUTO, 2: Dim.AUTO}, None))
    assert calls == {"convolution": 5, "max_pool": 2, "average_pool": 3}


def test_convolutions_in_branches_and_loops(tmp_path):
    def forward(m, x):
        y = torch.cond(x.sum() > 0, lambda t: m.conv(t).sigmoid(), lambda t: t * 2, (x,))
        start = torch.zeros((), dtype=torch.long), m.conv(y)
        return torch.while_loop(lambda i, t: i < 2, lambda i, t: (i + 1, m.conv(t).tanh()), start)

    x = torch.rand(2, 3, 4, 5)
    check(net(forward, conv=nn.Conv2d(3, 3, 3, padding=1)), [(x,), (-x,)], tmp_path)


def test_attention_that_broadcasts(tmp_path):
    def forward(m, q, k, bias):
        attend = F.scaled_dot_product_attention
        return (
            attend(q, k, k, bias),
            attend(q, k[:1], k[:1]),
            attend(q[0], k[0], k[0], is_causal=True),
        )

    calls, _ = check(net(forward), [(randn(2, 3, 5, 8), randn(2, 3, 6, 8), randn(5, 6))], tmp_path)
    assert calls["attention"] >= 1


def test_attention_over_a_long_run_of_like_keys_does_not_drift(tmp_path):
    model = net(lambda m, q, k, v: F.scaled_dot_product_attention(q, k, v))
    keys, values = (randn(1, 2, 1, size).repeat(1, 1, 50_001, 1) for size in (4, 9))
    trial = (randn(1, 2, 3, 4), keys, values)
    # In float32, PyTorch's own sums drift about as far as the tolerance.
    expected = eager(model, *(tensor.double() for tensor in trial)).float()
    assert_matches(built(model, trial, tmp_path)(*trial), expected)


def test_narrow_weights_stay_narrow(tmp_path):
    def forward(m, x):
        return F.linear(x, m.codes.float() * m.scales), x + m.row.expand(256, 256)[:2]

    codes = torch.randint(-100, 100, (256, 256), dtype=torch.int8)
    check(
        net(forward, codes=codes, scales=randn(256, 1), row=randn(256)),
        [(randn(2, 256),)],
        tmp_path,
    )
    assert Manifest.read(tmp_path).weights_bytes < 1.1 * codes.nbytes


@pytest.mark.parametrize("target", ["native", "web"])
def test_weights_of_each_width_open_in_safetensors(tmp_path, target):
    dtypes = [torch.bool, torch.int16, torch.float64, torch.bfloat16, torch.float32, torch.int64]
    weights = {f"w{i}": (3 * randn(3)).to(dtype) for i, dtype in enumerate(dtypes)}
    model = net(lambda m, x: [x * weight for weight in m.buffers()], **weights)
    x = randn(3)
    assert_matches(built(model, (x,), tmp_path, target)(x), model(x))
    stored = {key.partition(":")[2]: t for key, t in load_file(tmp_path / WEIGHTS_FILE).items()}
    torch.testing.assert_close(stored, weights, rtol=0, atol=0)


def test_a_large_bias_does_not_coarsen_the_sum(tmp_path):
    layer, x = nn.Linear(384, 80), randn(7, 384)
    nn.init.constant_(layer.bias, 1500.0)
    exact = F.linear(x.double(), layer.weight.double(), layer.bias.double())
    # Half a unit in the last place, and a little for the sum itself.
    bound = 0.55 * 2.0**-13
    assert (built(layer, (x,), tmp_path)(x) - exact).abs().max() < bound
