"""Generated loops on several threads, through Python and under ThreadSanitizer."""

import os
import re

import pytest
import torch

import wick
from tests.c_api import programs
from tests.harness import assert_matches, eager
from tests.threads.loops_model import Loops, good_trials, refused_trials
from wick.manifest import WEIGHTS_FILE


def assert_identical(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("target", ["native", "web"])
def test_results_and_refusals_do_not_depend_on_the_threads(loops_build, target):
    with wick.load(loops_build(target)) as model:
        alone = [model(*trial) for trial in good_trials()]
    for trial, outputs in zip(good_trials(), alone, strict=True):
        assert_matches(outputs, eager(Loops(), *trial))
    for threads in (2, 3):
        with wick.load(loops_build(target), threads=threads) as model:
            for trial, message in refused_trials():
                with pytest.raises(wick.Error, match=f"^{re.escape(message)}$"):
                    model(*trial)
            for trial, outputs in zip(good_trials(), alone, strict=True):
                assert_identical(model(*trial), outputs)


@pytest.mark.parametrize("threads", [0, -1, 1025, 2.0, "2", None])
def test_a_bad_count_is_refused(loops_build, threads):
    with pytest.raises(wick.Error, match=r"threads: .*; it must be an integer from 1 to 1024"):
        wick.load(loops_build("native"), threads=threads)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_runs_on_its_one_thread(loops_build):
    trial = good_trials()[1]
    with wick.load(loops_build("native"), threads=2) as model:
        expected = model(*trial)["gelu"].numpy().tobytes()
        if (child := os.fork()) == 0:
            same = False
            try:
                same = model(*trial)["gelu"].numpy().tobytes() == expected
                model.close()
            finally:
                os._exit(0 if same else 1)
        assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("config", ["tsan", pytest.param("asan", marks=pytest.mark.full)])
def test_workers_under_the_sanitizers(loops_bundle, tmp_path, config):
    """share_runs.c makes the checks, and leaves the results of the loops for any x86-64."""
    wrapped = ["pthread_create", "wick_run_vector_bits", "wick_set_error_from"]
    program = programs.link_sanitized("share_runs", loops_bundle, config, tmp_path / "a", wrapped)
    refused, messages = zip(*refused_trials(), strict=True)
    good = good_trials()[2:]
    lines, results = programs.run(program, [loops_bundle / WEIGHTS_FILE], [*refused, *good])
    assert lines == [
        "threads: the system refused to start thread 3 of 4",
        *(f"a worker met: {message}" for message in messages),
    ]
    for trial, outputs in zip(good, results[len(refused) :], strict=True):
        assert_matches(outputs, eager(Loops(), *trial))
