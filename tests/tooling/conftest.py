"""A local stand-in for GitHub and the mirrors, and a PATH with programs hidden."""

import os
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest


class _Handler(BaseHTTPRequestHandler):
    server: "FileServer"

    def do_GET(self) -> None:
        self.server.requests.append(self.path)
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self) -> bytes:
        body = self.server.files.get(self.path, b"")
        self.send_response(200 if self.path in self.server.files else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def log_message(self, *_: object) -> None:
        pass


class FileServer(ThreadingHTTPServer):
    """Serves `files`, by path, and lists in `requests` what was asked for."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files: dict[str, bytes] = {}
        self.requests: list[str] = []


@pytest.fixture
def server() -> Iterator[FileServer]:
    with FileServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def path_without(tmp_path: Path) -> Callable[..., Path]:
    """Makes a folder that can stand for PATH, less the programs whose names hold these words."""

    def make(*words: str) -> Path:
        folder = tmp_path / "bin"
        folder.mkdir()
        programs = {
            program.name: program
            for entry in reversed(os.get_exec_path())
            if os.access(entry, os.R_OK | os.X_OK)
            for program in Path(entry).absolute().iterdir()
        }
        for name, program in programs.items():
            if not any(word in name for word in words):
                (folder / name).symlink_to(program)
        return folder

    return make
