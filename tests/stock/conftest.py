import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from wick import sdk
from wick.exporter.headers import torch_include


@dataclass(frozen=True)
class Kit:
    """The native SDK, and the pinned tools that built it."""

    folder: Path

    @property
    def library(self):
        return self.folder / "lib/libwick.a"

    def tool(self, name):
        tools = json.loads((self.folder / "toolchain.json").read_bytes())
        return Path(tools["compile"][0]).with_name(name)

    def run(self, name, *arguments):
        command = [self.tool(name), *arguments]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    def link(self, program, *arguments):
        """Builds a C++ program that has PyTorch's headers, but Wick in place of its library."""
        includes = [f"-I{self.folder / 'include'}", f"-I{torch_include()}"]
        flags = ["-std=c++20", "-DSTANDALONE_TORCH_HEADER", "-w", "-fuse-ld=lld", *includes]
        self.run("clang++", *flags, *arguments, self.library, "-o", program)
        return program


@pytest.fixture(scope="session")
def kit():
    return Kit(sdk.get("native", "xnnpack"))
