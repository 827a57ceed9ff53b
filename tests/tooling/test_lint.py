"""Each linter must refuse a fault, and clang-tidy's cache must not hide one."""

import shutil
import subprocess

import pytest

from tools import tidy
from tools.checkout import ROOT, install_tools
from tools.lint import PACKAGES

SETTINGS = (".clang-format", ".gitignore", "biome.json", "package-lock.json", "pyproject.toml")


@pytest.fixture
def lint(tmp_path):
    """Runs ./dev lint on one file, in a checkout that has only the tooling."""
    for folder in ("platforms", "tools"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for file in ("dev", *SETTINGS):
        shutil.copy(ROOT / file, tmp_path)
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    (tmp_path / "web").mkdir()
    (tmp_path / "web/tsconfig.json").write_text("{}")
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)

    def run(name: str, text: str, *options: str) -> tuple[int, str]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        command = [tmp_path / "dev", "lint", *options, name]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        return result.returncode, result.stdout.splitlines()[-1]

    return run


@pytest.mark.parametrize(
    ("linter", "name", "text"),
    [
        ("clang-format", "tests/a.h", "int  a;\n"),
        ("buildifier", "tests/BUILD.bazel", 'filegroup(name="a")\n'),
        ("ruff check", "tests/a.py", "import os\n"),
        ("ruff format", "tests/a.py", "a=1\n"),
        ("biome", "tests/a.mjs", "debugger;\n"),
        ("shellcheck", "tests/script", "#!/usr/bin/env bash\nrm $1\n"),
        ("tsc", "web/a.ts", "export const same = (a) => a;\n"),
        ("mypy", "bench/a.py", "def same(a):\n    return a\n"),
    ],
)
def test_a_fault_fails_its_linter(lint, linter, name, text):
    assert lint(name, text) == (1, f"lint failed: {linter}")


def test_fix_rewrites_the_file(lint, tmp_path):
    assert lint("tests/a.py", "import os\na=1\n", "--fix") == (0, "lint passed")
    assert (tmp_path / "tests/a.py").read_text() == "a = 1\n"


def test_clang_tidy_looks_again_when_a_header_changes(tmp_path):
    programs = install_tools(*PACKAGES)
    shutil.copy(ROOT / ".clang-tidy", tmp_path)
    (tmp_path / "a.c").write_text('#include "a.h"\nint share(int a) { return a / PARTS; }\n')
    unit = tidy.Compilation("a.c", str(programs / "clang"), (), {}, tmp_path)

    def check(parts: int) -> str:
        (tmp_path / "a.h").write_text(f"#define PARTS {parts}\n")
        return tidy.check(str(programs / "clang-tidy"), unit, tmp_path / "passed")

    assert check(parts=2) == ""
    assert len(list((tmp_path / "passed").iterdir())) == 1
    assert "Division by zero" in check(parts=0)
    assert "Division by zero" in check(parts=0), "a failure must not be remembered as a pass"
