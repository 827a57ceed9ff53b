"""Fixtures for the pretrained models, which are made once in a run however many workers it has."""

import os
import subprocess
import sys

import pytest

from wick import workspace


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives the path of that name, which `make` writes unless some worker has."""
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "pretrained"

    def get(name, make):
        folder = shared / name
        folder.mkdir(parents=True, exist_ok=True)
        with workspace.locked(folder):
            if not (folder / "done").exists():
                make(folder / name)
                (folder / "done").touch()
        return folder / name

    return get


@pytest.fixture(scope="session")
def pretrained_pt2(made_once):
    import torch

    from examples.pretrained import MODELS

    def get(name):
        return made_once(f"{name}.pt2", lambda path: torch.export.save(MODELS[name].export(), path))

    return get


@pytest.fixture(scope="session")
def pretrained_build(made_once, pretrained_pt2):
    """Built in a fresh process, which has not imported the model's library."""

    def get(name, target):
        command = [sys.executable, "-m", "wick", "build", pretrained_pt2(name), "--target", target]
        return made_once(
            f"{name}-{target}", lambda out: subprocess.run([*command, "-o", out], check=True)
        )

    return get
