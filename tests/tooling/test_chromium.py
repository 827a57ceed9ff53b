"""How ./dev chromium finds a browser."""

import os
import subprocess
from pathlib import Path

import pytest

from tools.checkout import ROOT


def program(path: Path, status: int) -> Path:
    path.write_text(f"#!/bin/sh\nexit {status}\n")
    path.chmod(0o755)
    return path


def dev_chromium(path: Path, **variables: str) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "PATH": str(path), "WICK_CHROMIUM": "", **variables}
    return subprocess.run(
        [ROOT / "dev", "chromium"], env=environment, capture_output=True, text=True, check=False
    )


def test_the_variable_comes_before_path(path_without, tmp_path):
    path = path_without("chrom")
    program(path / "chromium", 0)
    chosen = program(tmp_path / "my browser", 0)
    assert dev_chromium(path, WICK_CHROMIUM=str(chosen)).stdout == f"{chosen}\n"


def test_a_wrong_variable_is_an_error(path_without, tmp_path):
    path = path_without("chrom")
    program(path / "chromium", 0)
    result = dev_chromium(path, WICK_CHROMIUM=str(tmp_path / "absent"))
    assert (result.returncode, result.stdout) == (1, "")
    assert "WICK_CHROMIUM" in result.stderr


def test_a_browser_that_does_not_start_is_passed_over(path_without):
    path = path_without("chrom")
    program(path / "chromium-browser", 1)
    working = program(path / "google-chrome", 0)
    assert dev_chromium(path).stdout == f"{working}\n"


@pytest.mark.full
def test_with_no_browser_one_is_installed(path_without, tmp_path):
    result = dev_chromium(path_without("chrom"), WICK_CACHE=str(tmp_path / "cache"))
    assert result.returncode == 0, result.stderr
    browser = Path(result.stdout.strip())
    assert browser.is_relative_to(tmp_path / "cache")
    script = """
        const browser = await require("playwright-core").chromium.launch({
          executablePath: process.argv[1],
        });
        console.log(await (await browser.newPage()).evaluate("String(6 * 7)"));
        await browser.close();
    """
    command = [ROOT / "dev", "node", "-e", f"(async () => {{{script}}})()", browser]
    assert subprocess.check_output(command, cwd=ROOT, text=True, timeout=120) == "42\n"
