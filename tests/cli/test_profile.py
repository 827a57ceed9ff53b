"""`wick profile` names each step and its source line. No test here depends on a time."""

import inspect
import itertools
import json
import re
from pathlib import Path

import pytest
import torch
from torch import nn

import wick
from wick.manifest import Manifest

MODULE = "</b>\x1bc*/"


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(8, 8)

    def forward(self, x):
        y = self.linear(x)
        return y.softmax(-1)


class Repeats(nn.Module):
    def __init__(self):
        super().__init__()
        self.add_module(MODULE, Block())

    def forward(self, x, count):
        x = getattr(self, MODULE)(x)
        _, x = torch.while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, x.sort()[0]), (count, x))
        return x


def place(code):
    lines, first = inspect.getsourcelines(Block)
    (index,) = (index for index, line in enumerate(lines) if code in line)
    return f"{Path(__file__).name}:{first + index}"


@pytest.fixture(scope="module")
def pt2(tmp_path_factory):
    path = tmp_path_factory.mktemp("profile") / "repeats.pt2"
    shapes = ({0: torch.export.Dim("rows", min=6, max=9)}, None)
    example = (torch.randn(8, 8), torch.tensor(0))
    torch.export.save(torch.export.export(Repeats(), example, dynamic_shapes=shapes), path)
    return path


@pytest.mark.parametrize("target", ["native", pytest.param("web", marks=pytest.mark.full)])
def test_profile(command, pt2, tmp_path, target):
    build, trace = wick.build(pt2, target=target, out=tmp_path / "build"), tmp_path / "trace.json"
    status, printed = command("profile", build, pt2, "--trace", trace, "--threads", 2)
    assert status == 0
    assert "x [8, 8], count []" in printed
    assert re.search(rf" 1  linear .*{place('self.linear(x)')}  y = self.linear\(x\)\n", printed)
    assert re.search(rf" 1  generated: .*softmax.*{place('softmax')}  return y.softmax", printed)
    assert re.search(r" 3  aten.sort", printed)
    assert "\x1b" not in printed

    events = [event for event in json.loads(trace.read_bytes())["traceEvents"] if "dur" in event]
    assert [event["name"].startswith("aten.sort") for event in events].count(True) == 3
    (linear,) = (event for event in events if event["name"] == "linear")
    assert linear["args"]["module"] == f"{MODULE}.linear"
    for event, later in itertools.pairwise(events):
        assert event["ts"] <= event["ts"] + event["dur"] <= later["ts"]

    # Labels are in wick.json alone, and name no folder.
    assert Manifest.read(build).entries[0].steps
    for path in filter(Path.is_file, build.rglob("*")):
        assert str(Path(__file__).parent).encode() not in path.read_bytes()
        assert (b"self.linear" in path.read_bytes()) == (path.name == "wick.json")

    status, printed = command("profile", build, "--runs", 1)
    assert status == 0
    assert "x [6, 8], count []" in printed
    assert re.search(r" 2  aten.sort", printed)


def test_profile_names_what_is_wrong(command, small_build, pt2, tmp_path):
    for arguments, message in [
        ([small_build, pt2], "refused .*repeats.pt2's example: run: 2 inputs"),
        ([small_build, "--runs", 0], "--runs is 0"),
        ([small_build, "--threads", 0], "threads: 0"),
        ([small_build, "--entry", "absent"], "entry point 'absent'"),
        ([small_build, "--trace", tmp_path / "absent/trace.json"], "absent/trace.json"),
        ([tmp_path], "has no wick.json"),
    ]:
        status, printed = command("profile", *arguments)
        assert status == 1
        assert re.search(message, printed)
