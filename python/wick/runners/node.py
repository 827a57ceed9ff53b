"""Runs a web build in a Node child process. node.mjs is the other end, and defines the messages."""

from __future__ import annotations

import contextlib
import json
import math
import os
import struct
import subprocess
import tempfile
import threading
import weakref
from pathlib import Path
from typing import Any

import torch

from wick.errors import Error
from wick.manifest import Entry
from wick.model import Timings

_LENGTH = struct.Struct("<I")
_LOG_TAIL_BYTES = 2000


class NodeRunner:
    def __init__(self, folder: Path, node: Path, threads: int = 1) -> None:
        self._lock = threading.Lock()
        self._child = _Child(node, folder)
        self._finalizer = weakref.finalize(self, self._child.stop)
        try:
            self._ask({"command": "load", "threads": threads}, [])
        except Error:
            self.close()
            raise

    def run(self, entry: Entry, inputs: list[torch.Tensor]) -> list[torch.Tensor]:
        """Takes and gives flat lists, in the order of the entry point's ports."""
        _, results = self._ask(self._request("run", entry, inputs), inputs)
        count = len(entry.outputs)
        mutated = [t for t, port in zip(inputs, entry.inputs, strict=True) if port.mutated]
        for tensor, values in zip(mutated, results[count:], strict=True):
            tensor.detach().copy_(values)
        return results[:count]

    def profile(self, entry: Entry, inputs: list[torch.Tensor]) -> Timings:
        reply, _ = self._ask(self._request("profile", entry, inputs), inputs)
        return [(timing["step"], timing["milliseconds"]) for timing in reply["timings"]]

    @staticmethod
    def _request(command: str, entry: Entry, inputs: list[torch.Tensor]) -> dict[str, Any]:
        ports = entry.inputs
        if len(inputs) != len(ports):
            names = ", ".join(f"'{port.name}'" for port in ports)
            raise Error(f"run: {len(inputs)} inputs; the model takes {len(ports)}: {names}")
        return {
            "command": command,
            "entry": entry.name,
            "inputs": [port.name for port in ports],
            "outputs": [port.name for port in entry.outputs],
            "mutated": [port.name for port in ports if port.mutated],
        }

    def reset(self) -> None:
        self._ask({"command": "reset"}, [])

    def seed(self, seed: int) -> None:
        # As text, since JSON's numbers lose bits in JavaScript.
        self._ask({"command": "seed", "seed": str(seed)}, [])

    def close(self) -> None:
        self._finalizer()

    def _ask(
        self, request: dict[str, Any], tensors: list[torch.Tensor]
    ) -> tuple[dict[str, Any], list[torch.Tensor]]:
        request = {**request, "tensors": [_describe(tensor) for tensor in tensors]}
        payloads = [_to_bytes(tensor) for tensor in tensors]
        with self._lock:
            if not self._finalizer.alive:
                raise Error("the model is closed; load it again to use it")
            try:
                reply, payloads = self._child.exchange(request, payloads)
            except BaseException:
                # After a crash or an interrupt, the pipes may hold half a message.
                self.close()
                raise
        if "error" in reply:
            raise Error(reply["error"])
        return reply, list(map(_from_bytes, reply["tensors"], payloads))


class _Child:
    """The process. Messages have pipes of their own, so nothing that Node prints can spoil one."""

    def __init__(self, node: Path, folder: Path) -> None:
        script = Path(__file__).with_suffix(".mjs")
        index = (folder / "index.js").resolve().as_uri()
        self._owner = os.getpid()
        with contextlib.ExitStack() as files:
            self._log = files.enter_context(tempfile.TemporaryFile())
            child_reads, writes = os.pipe()
            reads, child_writes = os.pipe()
            self._requests = files.enter_context(open(writes, "wb"))
            self._replies = files.enter_context(open(reads, "rb"))
            try:
                self._process = subprocess.Popen(
                    [node, script, index, str(child_reads), str(child_writes)],
                    stdin=subprocess.DEVNULL,
                    stdout=self._log,
                    stderr=self._log,
                    pass_fds=(child_reads, child_writes),
                    start_new_session=True,  # Ctrl-C at a Python prompt must not end an idle model.
                )
            except OSError as error:
                raise Error(f"Node could not be started from {node}: {error.strerror}") from None
            finally:
                os.close(child_reads)
                os.close(child_writes)
            self._files = files.pop_all()

    def exchange(
        self, request: dict[str, Any], payloads: list[bytearray]
    ) -> tuple[dict[str, Any], list[bytearray]]:
        header = json.dumps(request).encode()
        try:
            self._requests.writelines([_LENGTH.pack(len(header)), header, *payloads])
            self._requests.flush()
            (length,) = _LENGTH.unpack(self._read(_LENGTH.size))
            reply = json.loads(self._read(length))
            return reply, [self._read(tensor["bytes"]) for tensor in reply["tensors"]]
        except (BrokenPipeError, EOFError):
            raise Error(self._describe_crash()) from None

    def stop(self) -> None:
        if os.getpid() != self._owner:  # A forked copy of Python is exiting.
            return
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(BrokenPipeError):  # Closing flushes any half-sent request.
            self._files.close()

    def _read(self, length: int) -> bytearray:
        buffer = bytearray(length)
        if self._replies.readinto(buffer) != length:
            raise EOFError
        return buffer

    def _describe_crash(self) -> str:
        status = self._process.wait()
        ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
        self._log.seek(0)
        log = self._log.read()[-_LOG_TAIL_BYTES:].decode(errors="replace").strip()
        return f"the Node process that ran the model {ending}" + (f":\n{log}" if log else "")


def _describe(tensor: torch.Tensor) -> dict[str, Any]:
    dtype = str(tensor.dtype).removeprefix("torch.")
    return {"dtype": dtype, "shape": list(tensor.shape), "bytes": tensor.nbytes}


def _to_bytes(tensor: torch.Tensor) -> bytearray:
    buffer = bytearray(tensor.nbytes)
    if buffer:  # frombuffer refuses an empty one.
        torch.frombuffer(buffer, dtype=tensor.dtype).view(tensor.shape).copy_(tensor.detach())
    return buffer


def _from_bytes(description: dict[str, Any], buffer: bytearray) -> torch.Tensor:
    dtype, shape = getattr(torch, description["dtype"]), description["shape"]
    if math.prod(shape) == 0:
        return torch.empty(shape, dtype=dtype)
    return torch.frombuffer(buffer, dtype=dtype).view(shape).clone()
