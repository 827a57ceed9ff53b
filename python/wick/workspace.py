"""Where Wick's C sources and its cache are."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from wick.errors import Error

_PACKAGE = Path(__file__).resolve().parent
_SHIPPED = _PACKAGE / "_workspace"

ROOT = _SHIPPED if _SHIPPED.is_dir() else _PACKAGE.parent.parent
"""The Bazel workspace: a copy inside an installed package, or else the checkout."""


def cache() -> Path:
    return Path(os.path.abspath(os.environ.get("WICK_CACHE") or Path.home() / ".cache/wick"))


def files_under(root: Path, names: Iterable[str] = (".",)) -> list[Path]:
    """The files among and below `names`, in a fixed order."""
    paths = (path for name in names for path in [root / name, *(root / name).rglob("*")])
    return sorted(path for path in paths if path.is_file())


def digest(root: Path, files: Iterable[Path], extra: str = "") -> str:
    """A short digest of the files' contents and their paths from `root`."""
    hasher = hashlib.sha256(extra.encode())
    for path in files:
        hasher.update(bytes(path.relative_to(root)) + hashlib.sha256(path.read_bytes()).digest())
    return hasher.hexdigest()[:16]


@contextlib.contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[None]:
    """Keeps other Wick processes from changing `folder` meanwhile."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder of that name, which `fill` makes unless it has run to its end before."""
    folder = cache() / name
    done = folder.with_name(folder.name + ".done")
    if not (done.exists() and folder.is_dir()):
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with locked(folder.parent):
                if not (done.exists() and folder.is_dir()):
                    done.unlink(missing_ok=True)
                    shutil.rmtree(folder, ignore_errors=True)
                    folder.mkdir()
                    fill(folder)
                    done.touch()
        except PermissionError:
            raise Error(
                f"cannot write to {folder}; set WICK_CACHE to a folder of your own"
            ) from None
    return folder
