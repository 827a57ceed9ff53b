"""Importing PyTorch's database changes torch's global settings, so no pytest worker may do it."""

import subprocess
import sys
from pathlib import Path


def test_the_sweep_can_fail():
    checks = Path(__file__).with_name("self_check.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", checks]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stdout + finished.stderr
