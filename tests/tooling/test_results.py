"""./dev test must count real cases, and never lose a failure."""

import json
import subprocess
import sys

import pytest

from tools.results import Tally, count_bazel, count_junit
from tools.test import run_steps

START = "[==========] Running 3 tests from 1 test suite.\n"
ONE_OK = "[ RUN      ] Mm.Works\n[       OK ] Mm.Works (0 ms)\n"
MIXED = """\
[  SKIPPED ] Mm.NeedsAvx (0 ms)
[  FAILED  ] All/Mm.Row/0, where GetParam() = 3 (12 ms)
[==========] 3 tests from 1 test suite ran. (12 ms total)
[  PASSED  ] 1 test.
[  SKIPPED ] 1 test, listed below:
[  SKIPPED ] Mm.NeedsAvx
[  FAILED  ] 1 test, listed below:
[  FAILED  ] All/Mm.Row/0, where GetParam() = 3
"""


@pytest.mark.parametrize(
    ("status", "log", "expected"),
    [
        pytest.param("PASSED", START + ONE_OK * 3, Tally(3), id="googletest"),
        pytest.param("FAILED", START + ONE_OK + MIXED, Tally(1, 1, 1), id="summary-not-recounted"),
        pytest.param("FAILED", START + ONE_OK + "AddressSanitizer", Tally(1, 1), id="crash"),
        pytest.param("PASSED", "[==========] Running 0 tests", Tally(), id="no-cases"),
        pytest.param("PASSED", "", Tally(1), id="plain-program"),
        pytest.param("TIMEOUT", "", Tally(0, 1), id="plain-program-times-out"),
    ],
)
def test_bazel(tmp_path, status, log, expected):
    (tmp_path / "a log").write_text(log)
    outputs = [{"name": "test.log", "uri": (tmp_path / "a log").as_uri()}]
    events = [{"progress": {}}, {"testResult": {"status": status, "testActionOutput": outputs}}]
    (tmp_path / "events").write_text("\n".join(map(json.dumps, events)))
    assert count_bazel(tmp_path / "events") == expected


def test_pytest(tmp_path):
    (tmp_path / "test_sample.py").write_text("""\
import pytest
def test_passes(): pass
def test_fails(): assert False
def test_errs(no_such_fixture): pass
def test_skips(): pytest.skip()
@pytest.mark.xfail
def test_is_known_to_fail(): assert False
""")
    command = [sys.executable, "-m", "pytest", "--junit-xml=report"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert count_junit(tmp_path / "report") == Tally(passed=1, failed=2, skipped=2)


@pytest.mark.parametrize("count", [count_bazel, count_junit])
def test_a_runner_that_dies_before_reporting_is_a_failure(tmp_path, count):
    assert count(tmp_path / "absent").given_success(False) == Tally(failed=1)


@pytest.mark.parametrize(
    ("first", "status", "last_line"),
    [(Tally(1), 0, "3 passed, 0 failed"), (Tally(0, 1, 4), 1, "2 passed, 1 failed, 4 skipped")],
)
def test_every_step_runs_and_the_total_comes_last(capsys, first, status, last_line):
    assert run_steps({"first": lambda: first, "second": lambda: Tally(2)}) == status
    assert capsys.readouterr().out.splitlines()[-1] == last_line
