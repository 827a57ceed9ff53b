"""Installs Wick as a user does, with PyPI's torch, and runs a model from outside the checkout."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

pytestmark = pytest.mark.full

EXPORT = """
import torch
torch.manual_seed(0)
model = torch.nn.Sequential(
    torch.nn.Conv2d(3, 4, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(144, 5)
).eval()
torch.export.save(torch.export.export(model, (torch.randn(2, 3, 8, 8),)), "m.pt2")
"""

COMPARE = """
import sys, torch, wick
assert wick.__file__.startswith(sys.prefix), wick.__file__
pixels = torch.randn(2, 3, 8, 8)
expected = torch.export.load("m.pt2").module()(pixels)
torch.testing.assert_close(wick.load(sys.argv[1])(pixels), expected, rtol=1e-4, atol=1e-4)
"""


def run(folder: Path, *command: str | Path) -> None:
    """Runs in `folder`'s virtual environment, with no way to the checkout or to ./dev's tools."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
    path = [p for p in os.get_exec_path() if not p.startswith(os.environ["WICK_CACHE"])]
    environment["PATH"] = os.pathsep.join([str(folder / "venv/bin"), *path])
    # torch and its CUDA libraries are gigabytes, so they are downloaded once.
    environment["PIP_CACHE_DIR"] = os.path.join(os.environ["WICK_CACHE"], "pip")
    subprocess.run(command, cwd=folder, env=environment, check=True)


@pytest.fixture
def git_url(source_tree: Path, tmp_path: Path) -> str:
    repository = shutil.copytree(source_tree, tmp_path / "repository")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Wick"]):
        subprocess.run([*git, *arguments], cwd=repository, check=True, stdout=subprocess.DEVNULL)
    return f"git+{repository.as_uri()}"


@pytest.fixture
def project(tmp_path: Path) -> Iterator[Path]:
    """A folder with a new virtual environment in it."""
    folder = tmp_path / "project"
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    yield folder
    shutil.rmtree(folder / "venv")


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_an_installed_wick_builds_and_runs_a_model(request, project, origin):
    run(project, "pip", "install", "--quiet", "--no-compile", request.getfixturevalue(origin))
    run(project, "python", "-c", EXPORT)
    for target in ("native", "web"):
        run(project, "wick", "build", "m.pt2", "--target", target, "-o", target)
        run(project, "wick", "check", target, "m.pt2")
        run(project, "python", "-c", COMPARE, target)
