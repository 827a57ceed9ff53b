"""Tells the user, on standard error, which long step is running."""

from __future__ import annotations

import contextlib
import shutil
import sys
import threading
import time
from collections.abc import Iterator

_TERMINAL_SECONDS = 0.2
_LOG_SECONDS = 15.0


class Step:
    """Set `detail` to say how far it has come."""

    detail = ""


@contextlib.contextmanager
def step(title: str) -> Iterator[Step]:
    """On a terminal, one line with a running clock. In a log, a line now and then."""
    stream = sys.stderr
    terminal = stream.isatty()
    current, started, finished = Step(), time.monotonic(), threading.Event()

    def show(detail: str, end: str) -> None:
        line = f"wick: {title} ({time.monotonic() - started:.0f} s) {detail}".rstrip()
        if terminal:
            line = f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}"
        print(line, end=end if terminal else "\n", file=stream, flush=True)

    def tick() -> None:
        while not finished.wait(_TERMINAL_SECONDS if terminal else _LOG_SECONDS):
            show(current.detail, "")

    if not terminal:
        print(f"wick: {title}", file=stream, flush=True)
    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield current
    finally:
        finished.set()
        ticker.join()
        if terminal:
            show("", "\n")
