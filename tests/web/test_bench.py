"""The benchmark's own logic. The web tests rely on its comparison too."""

import contextlib
import dataclasses
import json
import math
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock
from xml.etree import ElementTree

import pytest
import torch

from bench import chart, decoding, report, tuning
from bench.case import Case, WrongOutput, check
from bench.contestant import CannotRun, Contestant
from bench.convert.program import peak_live_bytes
from bench.convert.reference import multiply_adds
from bench.measure import Budget, measure
from bench.process import Process

ANSWER = torch.tensor([10.0, 0.0])
CASE = Case("toy", {}, {"y": ANSWER})


@pytest.mark.parametrize(
    "outputs",
    [
        {"y": torch.tensor([10.0, 0.0011])},
        {"y": torch.tensor([10.0, torch.nan])},
        {"y": ANSWER[None]},
        {"y": ANSWER.double()},
        {"z": ANSWER},
    ],
)
def test_the_comparison_rejects(outputs):
    with pytest.raises(WrongOutput):
        check(outputs, CASE.expected)


def test_a_quantized_output_must_follow_the_right_one():
    signal, noise = torch.randn(2, 1000, generator=torch.Generator().manual_seed(0))
    expected = {"y": signal - 100}
    assert 0 < check({"y": signal - 100 + 0.1 * noise}, expected, "int8") < 0.01
    for wrong in (noise - 100, torch.full_like(signal, -100), signal * torch.nan):
        with pytest.raises(WrongOutput):
            check({"y": wrong}, expected, "int8")


class Steady:
    """A runner, and its process."""

    cold_start_ms = 50

    def __init__(self, milliseconds, answer=ANSWER, awake=None):
        self.milliseconds, self.answer, self.spent = milliseconds, answer, 0
        self.awake = set() if awake is None else awake
        self.process = self

    def pause(self):
        self.awake.discard(self)

    def resume(self):
        self.awake.add(self)

    def cpu_ms(self):
        return self.spent

    def outputs(self):
        return {"y": self.answer}

    def time_ms(self, runs):
        assert self.awake == {self}
        self.spent += runs * self.milliseconds
        return [self.milliseconds] * runs

    def footprint(self):
        return {}


def entered(runtime, runner):
    return Contestant(runtime, ["web"], lambda _: contextlib.nullcontext(runner)), {}


def test_a_peer_gets_its_fastest_setting_that_is_right(monkeypatch, tmp_path):
    monkeypatch.setenv("WICK_CACHE", str(tmp_path))
    runners = {"slow": Steady(9), "wrong": Steady(1, -ANSWER), "fast": Steady(6)}

    def start(settings):
        if settings["mode"] == "broken":
            raise CannotRun
        return contextlib.nullcontext(runners[settings["mode"]])

    peer = Contestant("peer", ["web"], start, {"mode": ["broken", *runners]})
    assert tuning.best(CASE, peer, renew=False) == {"mode": "fast"}

    runners["slow"] = Steady(2)
    assert tuning.best(CASE, peer, renew=False) == {"mode": "fast"}
    assert tuning.best(CASE, dataclasses.replace(peer, version="2"), False) == {"mode": "slow"}
    assert tuning.best(CASE, peer, renew=True) == {"mode": "slow"}


def test_one_runs_at_a_time_and_a_failure_costs_only_its_own_row():
    awake = set()
    crashing = Steady(1)
    crashing.time_ms = Mock(side_effect=[[1000], [1000], CannotRun("its process crashed")])
    contestants = [
        entered("wick", Steady(4, awake=awake)),
        entered("crashing", crashing),
        entered("wrong", Steady(1, -ANSWER, awake)),
        (Contestant("broken", ["web"], Mock(side_effect=CannotRun("no such operator"))), {}),
        entered("peer", Steady(6, awake=awake)),
    ]
    rows, failures = measure(CASE, contestants, Budget(runs=3))
    fixed = {"model": "toy", "target": "web", "precision": "fp32", "threads": 1, "runs": 3}
    assert [(row["runtime"], row["median_ms"]) for row in rows] == [("wick", 4), ("peer", 6)]
    assert all(row.items() >= fixed.items() for row in rows)
    reasons = {contestant.runtime: reason for contestant, reason in failures}
    assert reasons["broken"] == "no such operator"
    assert reasons["crashing"] == "its process crashed"
    assert "y is off by" in reasons["wrong"]


def test_a_slow_model_gets_fewer_runs():
    counts = [
        measure(CASE, [entered("wick", Steady(time))], Budget(runs=40, seconds=2))[0][0]["runs"]
        for time in (1, 200, 5000)
    ]
    assert counts == [40, 10, 5]


def row(model, runtime, median_ms, **more):
    conditions = {"target": "native", "precision": "fp32", "threads": 1}
    return {"model": model, "runtime": runtime, "median_ms": median_ms, **conditions, **more}


ROWS = [
    *(row("a", *each) for each in [("wick", 4), ("p", 6), ("q", 8)]),
    *(row("b<", *each) for each in [("wick", 1), ("p", 6), ("q", 2)]),
    row("c", "wick", 1, held_out=True, left_out={"q": "no such operator"}),
    row("c", "p", 100, held_out=True),
    row("a", "wick", 2.5, threads=2),
]


def test_tables_give_ratios_whose_mean_leaves_out_held_out_models():
    lines = report.tables(ROWS).splitlines()
    assert "| Model | wick | p | q | Over p | Over q | Over the fastest |" in lines
    assert "| Geometric mean |  |  |  | 3.00 | 2.00 | 1.73 |" in lines
    assert "| c (held out) | 1.0 | 100.0 |  | 100.00 |  | 100.00 |" in lines
    assert "| a | native | 2 | 1.60 |" in lines
    assert "- q has no row for c (native, fp32, 1 thread): no such operator" in lines


def test_a_later_file_replaces_rows_and_a_bad_one_is_named(tmp_path):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    first.write_text(json.dumps(ROWS))
    second.write_text(json.dumps([row("a", "wick", 3)]))
    assert report.read([first, second]) == [row("a", "wick", 3), *ROWS[1:]]
    for text in ("", "[1]", "[{}]", json.dumps([row("a", "wick", 0)])):
        second.write_text(text)
        with pytest.raises(report.BadRows, match=r"second\.json"):
            report.read([first, second])


def test_the_chart_has_bars_in_proportion():
    picture = ElementTree.fromstring(chart.svg(ROWS))
    lengths = [float(bar.get("width")) for bar in picture.findall("{*}rect")[-6:]]
    shares = [length / max(lengths) for length in lengths]
    assert shares == pytest.approx([4 / 8, 6 / 8, 1, 1 / 6, 1, 2 / 6], abs=1e-3)
    assert {text.text for text in picture.findall("{*}text")} & {"a", "b<", "c"} == {"a", "b<"}


def test_counts_multiply_adds_and_live_activations():
    class Block(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.up, self.down = torch.nn.Linear(8, 32), torch.nn.Linear(32, 8)

        def forward(self, x):
            y = self.down(self.up(x).relu_().view(1, 1, 5, 32))
            return torch.nn.functional.scaled_dot_product_attention(y, y, y) + x

    x = torch.ones(5, 8)
    assert multiply_adds(Block(), {"x": x}) == 2 * 5 * 8 * 32 + 2 * 5 * 5 * 8
    assert peak_live_bytes(torch.export.export(Block(), (x,))) == 4 * 5 * (8 + 32 + 8)


def test_perplexity_scores_each_next_token():
    odds = torch.tensor([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]])
    runner = Mock(outputs=lambda step: {"logits": odds[step["token"][0]].log()})
    assert decoding.perplexity(runner, [0, 1, 2]) == pytest.approx(1 / math.sqrt(0.25 * 0.8))


def test_wicks_decoder_is_also_timed_with_a_smaller_cache():
    def decoder(capacity):
        runner = Mock(outputs=lambda _: {"logits": torch.zeros(1, 4)})
        runner.time_ms = lambda runs: [capacity + int(runner.feed.call_args[0][0][0]["position"])]
        return runner

    wick = Contestant(
        "wick", ["native"], lambda chosen: contextlib.nullcontext(decoder(int(chosen["capacity"])))
    )
    fields = decoding.study(Case("smollm2", {}, {}, 0, [0, 1, 2], 3.0), wick, {}, decoder(1024))
    lines = report.tables([row("smollm2", "wick", 1, precision="int4", **fields)]).splitlines()
    assert "| smollm2, int4 | native | wick | 4.00 | 3.00 |" in lines
    assert "| Model | Target | Runtime | 64 / 128 | 64 / 1024 | 256 / 1024 | 1000 / 1024 |" in lines
    assert "| smollm2 | native | wick | 192.0 | 1088.0 | 1280.0 | 2024.0 |" in lines


def test_sees_memory_that_a_process_has_freed_again():
    script = "print(); input(); len(b'x' * 50_000_000); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-Su", "-c", script], **pipes) as child:
        process = Process(child.pid)
        child.stdout.readline()
        process.mark_memory()
        child.stdin.write(b"\n")
        child.stdout.readline()
        peak_bytes = process.peak_bytes()
        child.stdin.write(b"\n")
    assert peak_bytes == pytest.approx(50e6, rel=0.05)


@pytest.mark.full
def test_the_command_times_wick_on_each_target(tmp_path):
    options = ["--models", "mobilenetv2", "--runtimes", "wick", "--runs", "2", "--cold-starts", "1"]
    command = [sys.executable, "-m", "bench", *options, "--json", tmp_path / "rows.json"]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
    rows = report.read([tmp_path / "rows.json"])
    assert [each["target"] for each in rows] == ["native", "web", "web-baseline"]
    for each in rows:
        assert each["multiply_adds"] == pytest.approx(300e6, rel=0.01)
        assert each["error"] <= 1e-4
        assert each["peak_bytes"] > each["model_bytes"] > each["code_bytes"] > 0
