"""Replaces an output folder's contents only once the new ones are whole."""

from __future__ import annotations

import contextlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from wick import workspace
from wick.errors import Error
from wick.manifest import FILE_NAME

_WORK_PREFIX = ".wick-"


def listing(folder: Path) -> list[str]:
    """What wick.json records as `files`."""
    names = (path.relative_to(folder).as_posix() for path in workspace.files_under(folder))
    return [name for name in names if name != FILE_NAME]


@contextlib.contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Gives an empty folder. If the block ends well, its contents take the place of `out`'s.

    The folder itself stays, so a shell or a server that is in it keeps working.
    """
    created = [folder for folder in [out, *out.parents] if not folder.exists()]
    try:
        _require_own(out)
        out.mkdir(parents=True, exist_ok=True)
        work = Path(tempfile.mkdtemp(prefix=_WORK_PREFIX, dir=out))
    except OSError as error:
        raise Error(f"cannot write to {out}: {error.strerror}; choose another folder") from None
    try:
        with workspace.locked(work):
            new, old = work / "new", work / "old"
            new.mkdir()
            old.mkdir()
            yield new
            with workspace.locked(out):
                _require_own(out)
                _swap(out, new, old)
                _remove_abandoned_work(out)
    except OSError as error:
        raise Error(f"{out} could not be written: {error}") from error
    finally:
        shutil.rmtree(work, ignore_errors=True)
        with contextlib.suppress(OSError):  # Those that hold something stay.
            for folder in created:
                folder.rmdir()


def _remove_abandoned_work(out: Path) -> None:
    """A live build locks its work folder before it puts anything there; a killed one leaves it."""
    for work in out.glob(f"{_WORK_PREFIX}*/new"):
        with contextlib.suppress(OSError), workspace.locked(work.parent, wait=False):
            shutil.rmtree(work.parent)


def _entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith(_WORK_PREFIX))


def _require_own(out: Path) -> None:
    if not out.exists():
        return
    if not out.is_dir():
        raise Error(f"{out} is a file; give a new or empty folder for the output")
    try:
        document = json.loads((out / FILE_NAME).read_bytes())
        own = {FILE_NAME, *document["files"]} if "wick_format" in document else set()
    except (OSError, ValueError, KeyError, TypeError):
        own = set()
    own |= {parent.as_posix() for name in own for parent in Path(name).parents}

    def foreign(folder: Path) -> Iterator[str]:
        for path in _entries(folder):
            name = path.relative_to(out).as_posix()
            if name not in own:
                yield name
            elif path.is_dir():
                yield from foreign(path)

    if names := list(foreign(out)):
        shown = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
        raise Error(
            f"{out} holds files that Wick did not write ({shown}); "
            "move them away, or choose a new or empty folder"
        )


def _swap(out: Path, new: Path, old: Path) -> None:
    moves = [(path, old / path.name) for path in _entries(out)]
    moves += [(path, out / path.name) for path in _entries(new)]
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            done.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(done):
            if not source.exists():
                target.rename(source)
        raise
