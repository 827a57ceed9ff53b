"""The checkout's files, and the tools pinned for it."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BAZEL = ROOT / "platforms" / "bazel"


def install_tools(*packages: str) -> Path:
    """Returns the folder that holds these conda-forge packages' programs."""
    command = [str(ROOT / "platforms" / "install_tools"), *packages]
    return Path(subprocess.check_output(command, text=True).strip()) / "bin"


def list_files(within: Sequence[Path] = ()) -> list[Path]:
    """The files that git tracks or would track, relative to ROOT."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    listing = subprocess.check_output([*command, *map(str, within)], cwd=ROOT, text=True)
    return sorted({Path(name) for name in listing.split("\0") if (ROOT / name).is_file()})
