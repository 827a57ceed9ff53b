"""Counts test cases in what Bazel and pytest report."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree


@dataclass(frozen=True)
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.passed + other.passed, self.failed + other.failed, self.skipped + other.skipped
        )

    def __str__(self) -> str:
        skipped = f", {self.skipped} skipped" if self.skipped else ""
        return f"{self.passed} passed, {self.failed} failed{skipped}"

    def given_success(self, succeeded: bool) -> "Tally":
        """Counts a failure that no case owns, such as a crash or a build error, as one."""
        return self if succeeded or self.failed else self + Tally(failed=1)


def count_googletest(log: str) -> Tally | None:
    """Returns None for another kind of log. Reads the log as WebAssembly tests write no XML."""
    if "[==========] Running" not in log:
        return None
    # The closing summary repeats names, but without a time.
    verdicts = re.findall(r"\[ +(OK|FAILED|SKIPPED) +\] .* \(\d+ ms\)$", log, re.MULTILINE)
    return Tally(verdicts.count("OK"), verdicts.count("FAILED"), verdicts.count("SKIPPED"))


def count_bazel(events: Path) -> Tally:
    """Counts from a --build_event_json_file. A test that is not GoogleTest is one case."""
    total = Tally()
    for line in events.read_text().splitlines() if events.exists() else []:
        result = json.loads(line).get("testResult")
        if result is None:
            continue
        succeeded = result["status"] == "PASSED"
        log = "".join(
            Path(unquote(urlparse(output["uri"]).path)).read_text(errors="replace")
            for output in result.get("testActionOutput", [])
            if output["name"] == "test.log"
        )
        total += (count_googletest(log) or Tally(passed=int(succeeded))).given_success(succeeded)
    return total


def count_junit(report: Path) -> Tally:
    """Counts from pytest's --junit-xml. An expected failure is a skip."""
    total = Tally()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            total += Tally(failed=1)
        else:
            total += Tally(skipped=1) if "skipped" in tags else Tally(passed=1)
    return total
