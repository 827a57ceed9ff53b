"""Exported models, generated code and all, under the sanitizers."""

import functools

import pytest
import torch

from tests.c_api import programs
from tests.harness import assert_matches, eager
from tests.models.cases import CASES
from wick import builder
from wick.manifest import WEIGHTS_FILE

# A convolutional network, one with state, and one whose shapes depend on its data.
STRESSED = [
    "arch/unet",
    "edge/kv_cache",
    "ops/data_dependent_shapes",
    "core/transformer_encoder_padded",
]


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    @functools.cache
    def export(name):
        case, bundle = CASES[name](), tmp_path_factory.mktemp("bundle")
        program = torch.export.export(
            case.model, case.trials[0], dynamic_shapes=case.dynamic_shapes
        )
        builder.export(program, bundle, None, ())
        return bundle

    @functools.cache
    def link(name, source, config):
        output = tmp_path_factory.mktemp("program") / source
        return programs.link_sanitized(source, export(name), config, output), export(
            name
        ) / WEIGHTS_FILE

    return link


def stress(link, name, mode, config, trials=None):
    """Gives the program's count, after checking the answers that it held every run to."""
    program, weights = link(name, "stress_model", config)
    trials = trials or CASES[name]().trials
    (count,), results = programs.run(program, [mode, weights], trials)
    for trial, outputs in list(zip(trials, results, strict=True))[: 1 if mode == "limit" else None]:
        assert_matches(outputs, eager(CASES[name]().model, *trial))
    return int(count)


def test_bad_inputs_are_named_and_the_next_run_succeeds(link):
    name = "core/token_classifier"
    case = CASES[name]()
    (good,) = case.trials[0]
    refusals = [
        ([good, good], "run: 2 inputs; the model takes 1: 'tokens'"),
        ([], "run: 0 inputs; the model takes 1: 'tokens'"),
        ([good.int()], "input 'tokens': dtype int32; it must be int64"),
        ([good[0]], "input 'tokens': rank 1, with sizes [6]; the rank must be 2"),
        ([good.repeat(17, 1)], "input 'tokens': size 68 in dimension 0; it must be from 1 to 64"),
        ([good[:, :0]], "input 'tokens': size 0 in dimension 1; it must be from 1 to 64"),
        ([good * 0 + 50], "input 'tokens': index 50 is out of range; it must be from 0 to 49"),
        ([good * 0 - 1], "input 'tokens': index -1 is out of range; it must be from 0 to 49"),
    ]
    program, weights = link(name, "run_model", "asan")
    trials = [trial for bad, _ in refusals for trial in (bad, [good])]
    lines, results = programs.run(program, [weights], trials)
    assert lines[1:] == [line for _, message in refusals for line in (f"1 {message}", "0 ")]
    for outputs in results[1::2]:
        assert_matches(outputs, eager(case.model, good))


def test_bad_weights_are_named(link, tmp_path):
    program, weights = link("core/token_classifier", "run_model", "asan")
    whole = weights.read_bytes()
    foreign = link(STRESSED[0], "stress_model", "asan")[1].read_bytes()
    for data, message in [
        (whole[:-1], f"cut off at {len(whole) - 1} bytes; this model's has {len(whole)}"),
        (whole[:20], "cut off at 20 bytes"),
        (whole + b"\0", "too long"),
        (foreign, "the fingerprint is not this model's"),
    ]:
        (tmp_path / "weights").write_bytes(data)
        (line,), _ = programs.run(program, [tmp_path / "weights"], [])
        assert line.startswith("4 weights: ")
        assert message in line


@pytest.mark.parametrize("name", STRESSED)
def test_each_allocation_may_fail(link, name):
    assert stress(link, name, "failures", "asan") > 20


def test_a_run_past_the_memory_limit_is_refused(link):
    trials = [(torch.randn(1, 3, 9, 9),), (torch.randn(16, 3, 64, 64),)]
    assert stress(link, "core/conv_dynamic_image", "limit", "asan", trials) == 1


@pytest.mark.parametrize("name", STRESSED[1:])
def test_memory_stays_level_over_many_shapes(link, name):
    assert stress(link, name, "soak", "asan") == 10_000


@pytest.mark.parametrize("name", STRESSED)
def test_threads_share_weights(link, name):
    assert stress(link, name, "threads", "tsan") == 200
