"""Names, nesting, size rules, mutation and entry points."""

import dataclasses
from typing import NamedTuple

import pytest
import torch
import torch.nn.functional as F
from torch import nn, randn, tensor
from torch.export import Dim

import wick
from tests.harness import assert_matches, built, eager
from tests.models.cases import net
from wick.exporter import lowering
from wick.manifest import Manifest

TARGETS = pytest.mark.parametrize("target", ["native", "web"])


class Pair(NamedTuple):
    low: torch.Tensor
    high: torch.Tensor


@dataclasses.dataclass
class Summary:
    mean: torch.Tensor
    pair: Pair


torch.export.register_dataclass(Summary, serialized_type_name="tests.Summary")


def names(ports):
    return [port.name for port in ports]


def test_nested_arguments_keep_their_names_and_shape(tmp_path):
    def forward(m, x, past, flag, *, gain, absent=None):
        total = x * gain + past["k"][0] - past["k"][1] + flag
        summary = Summary(total.mean(), Pair(total.min(), total.max()))
        return {"a.b": total, "a": {"b": -total}, "none": None, "all": [summary, 7, x.shape[0]]}

    model = net(forward)
    args, kwargs = (randn(3), {"k": [randn(3), randn(3)]}, 2), {"gain": randn(()), "absent": None}
    size = {0: Dim("n", min=1)}
    shapes = {"x": size, "past": {"k": [size, size]}, "flag": None, "gain": None, "absent": None}
    program = torch.export.export(model, args, kwargs, dynamic_shapes=shapes)
    loaded = wick.load(wick.build(program, target="native", out=tmp_path))

    (entry,) = Manifest.read(tmp_path).entries
    assert names(entry.inputs) == ["x", "past.k.0", "past.k.1", "gain"]
    fields = ["all.0.mean", "all.0.pair.low", "all.0.pair.high"]
    assert names(entry.outputs) == ["a.b", "a.b_", *fields, "all.2"]

    got, wanted = loaded(*args, gain=kwargs["gain"]), model(*args, **kwargs)
    assert_matches([got["a.b"], got["a"]["b"]], [wanted["a.b"], wanted["a"]["b"]])
    assert_matches(got["all"][0]["pair"]["high"], wanted["all"][0].pair.high)
    assert (got["none"], got["all"][1], got["all"][2].item()) == (None, 7, 3)

    x, past, _ = args
    for call, message in [
        (lambda: loaded(x, past, 3, **kwargs), "'flag': 3; it was exported as the constant 2"),
        (lambda: loaded(x, past), "'gain': missing"),
        (lambda: loaded(x, past, gian=x), "'gian': unknown"),
        (lambda: loaded(x, {"k": [x]}, **kwargs), "'past.k': it must be a list of 2"),
        (lambda: loaded(x, past, gain=1.0), "'gain': a float; it must be a tensor"),
        (
            lambda: loaded(x[:2], past, **kwargs),
            "it must be 2, to go with dimension 0 of input 'x'",
        ),
    ]:
        with pytest.raises(wick.Error, match=message):
            call()


@TARGETS
def test_a_rule_that_export_recorded_is_checked(tmp_path, target):
    def forward(m, x, *rest):
        return (x + 1 if x.shape[0] * x.shape[1] < 30 else x - 1), rest[0].view(-1, 3)

    model, auto = net(forward), Dim.AUTO
    shapes = ({0: auto, 1: auto}, ({0: auto},))
    loaded = built(model, (randn(3, 4), randn(9)), tmp_path, target, shapes)
    with pytest.raises(wick.Error, match=r"input 'x': .* rule .*x\.shape\[.* < 30"):
        loaded(randn(6, 5), randn(9))
    with pytest.raises(wick.Error, match=r"input 'rest_0': .* % 3"):
        loaded(randn(3, 4), randn(10))
    # Dim.AUTO records "2 or more", but PyTorch takes 1.
    inputs = randn(1, 29), randn(12)
    assert_matches(loaded(*inputs), model(*inputs))


def test_adaptive_pools_take_any_size(tmp_path):
    model = net(lambda m, x: (F.adaptive_avg_pool2d(x, 3), F.adaptive_max_pool2d(x, 3)))
    shapes = ({2: Dim("rows", min=3), 3: Dim("columns", min=3)},)
    loaded = built(model, (randn(1, 2, 6, 12),), tmp_path, dynamic_shapes=shapes)
    for x in (randn(1, 2, 6, 12), randn(1, 2, 7, 5)):
        assert_matches(loaded(x), model(x))


@pytest.mark.parametrize("fixes", [False, True])
def test_what_compiling_assumes_about_a_size_is_enforced(tmp_path, monkeypatch, fixes):
    def assume(graph):
        size = graph.inputs[0].meta["val"].shape[0]
        assert int(size) == 6 if fixes else size % 3 == 0

    monkeypatch.setattr(lowering, "lower", assume)
    arguments = nn.ReLU(), (randn(6),), tmp_path, "native", ({0: Dim("n")},)
    if fixes:
        with pytest.raises(wick.Error, match="fixed dimension 0 of input 'input' at 6"):
            built(*arguments)
        return
    loaded = built(*arguments)
    assert loaded(-torch.ones(9)).tolist() == [0] * 9
    with pytest.raises(wick.Error, match=r"input 'input': .*input\.shape\[0\] % 3"):
        loaded(randn(7))


def test_a_stated_lower_bound_of_two_holds(tmp_path):
    shapes = ({0: Dim("n", min=2, max=9)},)
    loaded = built(nn.ReLU(), (randn(3),), tmp_path, dynamic_shapes=shapes)
    with pytest.raises(wick.Error, match="size 1 in dimension 0; it must be from 2 to 9"):
        loaded(randn(1))


def test_a_number_that_varies_is_refused(tmp_path):
    with pytest.raises(wick.Error, match="input 'n' is a number that may vary; pass it as a 0-d"):
        built(net(lambda m, x, n: x * n), (randn(2), 5), tmp_path, "native", (None, Dim.DYNAMIC))


@TARGETS
def test_inputs_are_written_as_pytorch_writes_them(tmp_path, target):
    def forward(m, x, y):
        before = x.clone()
        x[0] += y
        m.left.copy_(m.right + x[0])
        m.right.copy_(before[1])
        return before, x.sum(0), m.left * 1

    model = net(forward, left=torch.zeros(3), right=torch.zeros(3))
    loaded = built(model, (randn(2, 3), randn(3)), tmp_path, target)
    for x in (randn(2, 3), randn(3, 2).T, randn(2, 3)):
        y, copy = randn(3), x.clone()
        assert_matches([loaded(x, y), x], [eager(model, copy, y), copy])


def test_writes_to_buffers_do_not_clobber_each_other(tmp_path):
    def forward(m, x):
        m.before.copy_(m.now * 1)
        m.now.copy_(x)
        left = m.left.clone()
        m.left.copy_(m.right)
        m.right.copy_(left)
        m.grid.copy_(m.grid.T.clone())
        m.line.copy_(torch.cat([m.line[1:], x[:1]]))
        return m.before + 0, m.now * 2, m.left - m.right, m.grid + 0, m.line + 0, left

    buffers = {name: randn(3) for name in ("now", "before", "left", "right", "line")}
    model = net(forward, grid=randn(3, 3), **buffers)
    loaded = built(model, (randn(3),), tmp_path)
    for x in randn(4, 3):
        assert_matches(loaded(x), eager(model, x))


def test_a_size_that_squeeze_would_drop_is_refused(tmp_path):
    model = net(lambda m, x, y: (x.squeeze(), y.squeeze(1)))
    shapes = ({0: Dim("n")}, {0: Dim("m")})
    loaded = built(model, (randn(3, 1, 2), randn(3, 1)), tmp_path, dynamic_shapes=shapes)
    good = randn(2, 1, 2), randn(1, 1)
    assert_matches(loaded(*good), model(*good))
    with pytest.raises(wick.Error, match=r"input 'x': .*x\.shape\[0\] != 1, as squeeze"):
        loaded(randn(1, 1, 2), randn(3, 1))


def test_faults_in_the_model_itself_are_named(tmp_path):
    def forward(m, x):
        return x + m.table[m.rows]

    lookup = net(forward, table=randn(3), rows=tensor([7]))
    with pytest.raises(wick.Error, match=r"out of bounds.* on weights alone, at .*test_signatures"):
        built(lookup, (randn(1),), tmp_path)
    whole = torch.zeros(2, 2)
    shared = net(lambda m, x: m.row.add_(x) + m.whole, whole=whole, row=whole[0])
    with pytest.raises(wick.Error, match="buffers 'whole' and 'row' share memory"):
        built(shared, (randn(2),), tmp_path)


def test_a_bad_index_names_the_input_that_it_came_from(tmp_path):
    def forward(m, words, kinds, rows):
        return (m.words(words) + m.kinds(kinds * 2))[rows]

    model = net(forward, words=nn.Embedding(9, 4), kinds=nn.Embedding(3, 4))
    good = tensor([8, 0]), tensor([1, 0]), tensor([-2, 1])
    loaded = built(model, good, tmp_path)
    for place, bad, message in [
        (0, [1, -1], "'words'.*: index -1 is out of range; it must be from 0 to 8"),
        (1, [2, 0], "'kinds'.*: index 4 is out of range; it must be from 0 to 2"),
        (2, [0, -3], "'rows': index -3 is out of range; it must be from -2 to 1"),
    ]:
        with pytest.raises(wick.Error, match=message):
            loaded(*good[:place], tensor(bad), *good[place + 1 :])
        assert_matches(loaded(*good), eager(model, *good))


@TARGETS
def test_entry_points_share_weights_and_state(tmp_path, target):
    def remember(m, x):
        m.memory.add_(m.layer(x).sum(0))
        return {"memory": m.memory * 1}

    def recall(m, y, x):
        return m.layer(x) + m.memory + y

    parts = {"layer": nn.Linear(64, 64), "memory": torch.zeros(64)}
    writer, reader = net(remember, **parts), net(recall, **parts)
    x, y = randn(2, 64), randn(())
    programs = {
        "remember": torch.export.export(writer, (x,)),
        'say "recall"': torch.export.export(reader, (y, x)),
    }
    loaded = wick.load(wick.build(programs, target=target, out=tmp_path))
    assert Manifest.read(tmp_path).weights_bytes < 1.1 * parts["layer"].weight.nbytes

    for _ in range(2):
        assert_matches(loaded(x), eager(writer, x))
        assert_matches(loaded.entry('say "recall"')(y, x), eager(reader, y, x))
    loaded.reset()
    parts["memory"].zero_()
    assert_matches(loaded.entry('say "recall"')(y, x), eager(reader, y, x))
    with pytest.raises(wick.Error, match="entry point 'forget'; the model has 'remember'"):
        loaded.entry("forget")
