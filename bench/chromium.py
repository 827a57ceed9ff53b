"""Headless Chromium, driven from Python. The web tests use it too."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch


class PageError(Exception):
    """A script in the page threw, or a call on the page failed."""


class Chromium:
    def __init__(self, driver: subprocess.Popen[str]) -> None:
        self._driver = driver
        self.driver_pid = driver.pid
        self._page_ids = itertools.count()

    @contextlib.contextmanager
    def page(self, url: str) -> Iterator[Page]:
        page = Page(self, next(self._page_ids))
        page.call("goto", url)
        try:
            yield page
        except KeyboardInterrupt:
            raise  # The driver got the signal too, and has closed the browser.
        except Exception:
            page.call("close")
            raise
        page.call("close")

    def ask(self, request: dict[str, Any]) -> Any:
        assert self._driver.stdin and self._driver.stdout
        print(json.dumps(request), file=self._driver.stdin, flush=True)
        line = self._driver.stdout.readline()
        if not line:
            raise RuntimeError(f"Chromium's driver exited with status {self._driver.wait()}")
        reply = json.loads(line)
        if "error" in reply:
            raise PageError(reply["error"])
        return reply.get("result")


@dataclass(frozen=True)
class Page:
    browser: Chromium
    id: int

    def call(self, method: str, *args: object) -> Any:
        """Calls a method of Playwright's Page."""
        return self.browser.ask({"page": self.id, "method": method, "args": args})

    def call_export(self, module_url: str, function: str, *args: object) -> Any:
        """Calls a function that a module exports. Arguments and result travel as JSON."""
        call = f"module[{json.dumps(function)}](...{json.dumps(args)})"
        script = f"import({json.dumps(module_url)}).then(module => {call}).then(JSON.stringify)"
        return json.loads(self.call("evaluate", script) or "null")


@contextlib.contextmanager
def launch() -> Iterator[Chromium]:
    executable = os.environ.get("WICK_CHROMIUM") or shutil.which("chromium")
    if not executable:
        raise RuntimeError("no Chromium found; run this through ./dev, or set WICK_CHROMIUM")
    command = ["node", str(Path(__file__).with_suffix(".mjs")), executable]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as driver:
        yield Chromium(driver)


def to_json(tensors: dict[str, torch.Tensor]) -> dict[str, Any]:
    """The form that page/tensors.mjs reads."""
    return {
        name: {
            "dtype": str(tensor.dtype).removeprefix("torch."),
            "shape": list(tensor.shape),
            "values": tensor.flatten().tolist(),
        }
        for name, tensor in tensors.items()
    }


def from_json(tensors: dict[str, Any]) -> dict[str, torch.Tensor]:
    # JSON.stringify writes null for a number that is not finite.
    return {
        name: torch.tensor(
            [torch.nan if value is None else value for value in tensor["values"]],
            dtype=getattr(torch, tensor["dtype"]),
        ).reshape(tensor["shape"])
        for name, tensor in tensors.items()
    }
