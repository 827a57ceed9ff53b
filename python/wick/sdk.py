"""Builds the static library for a target with Bazel, once, and keeps it in the cache."""

from __future__ import annotations

import collections
import json
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from wick import manifest, output_folder, progress, workspace
from wick.errors import Error

CPUS = ("xnnpack", "aten_lite")

# Each target's libraries, by their folder in the SDK, with the Bazel flags that make them.
VARIANTS: dict[str, dict[str, list[str]]] = {
    "native": {".": []},
    "web": {"simd": ["--config=wasm"], "relaxed": ["--config=wasm-relaxed"]},
}

_SOURCES = [
    ".bazelrc",
    "BUILD.bazel",
    "LICENSE",
    "NOTICE",
    "WORKSPACE",
    "backends",
    "platforms",
    "shim",
    "web",
]


def check_choices(target: str, cpu: str) -> None:
    if target not in VARIANTS:
        raise Error(f"target {target!r} is not one that Wick has; choose {' or '.join(VARIANTS)}")
    if cpu not in CPUS:
        raise Error(f"CPU backend {cpu!r} is not one that Wick has; choose {' or '.join(CPUS)}")


def get(target: str, cpu: str, bazel_flags: Sequence[str] = ()) -> Path:
    """The SDK's folder in the cache."""
    check_choices(target, cpu)

    def fill(folder: Path) -> None:
        with progress.step(f"building the {target} SDK, which is done once") as step:
            for variant, flags in VARIANTS[target].items():
                _build("//:sdk", [f"--//:cpu={cpu}", *flags, *bazel_flags], folder / variant, step)
            if target == "web":
                _build("//web:runtime", [], folder / "runtime", step)

    sources = workspace.files_under(workspace.ROOT, _SOURCES)
    # The SDK names its tools by their paths in the cache, so a moved cache needs a new one.
    key = workspace.digest(workspace.ROOT, sources, f"{workspace.cache()} {bazel_flags}")
    folder = workspace.cached(f"sdks/{target}-{cpu}-{key}", fill)
    if not all(Path(_compiler(folder / variant)).exists() for variant in VARIANTS[target]):
        shutil.rmtree(folder)
        folder = workspace.cached(f"sdks/{folder.name}", fill)
    return folder


def copy_to(out: Path, target: str, cpu: str) -> None:
    check_choices(target, cpu)
    with output_folder.replacing(out) as folder:
        shutil.copytree(get(target, cpu), folder, dirs_exist_ok=True)
        record = {"wick_format": manifest.FORMAT, "sdk": target, "cpu": cpu}
        text = json.dumps({**record, "files": output_folder.listing(folder)}, indent=1)
        (folder / manifest.FILE_NAME).write_text(text + "\n", encoding="utf-8")


def node() -> Path:
    """The pinned Node, which is installed on first use."""
    return Path(_script("install_tools", ["nodejs=26.10.0"], progress.Step()).strip()) / "bin/node"


def _compiler(folder: Path) -> str:
    return str(json.loads((folder / "toolchain.json").read_bytes())["compile"][0])


def _build(label: str, flags: list[str], target: Path, step: progress.Step) -> None:
    # A checkout shares its Bazel server with its developer; elsewhere it should not linger.
    startup = [] if (workspace.ROOT / "dev").exists() else ["--max_idle_secs=20"]
    _script("bazel", [*startup, "build", "--curses=no", "--color=no", *flags, label], step)
    outputs = _script("bazel", [*startup, "info", *flags, "bazel-bin"], progress.Step()).strip()
    built = Path(outputs, label.removeprefix("//").replace(":", "/").lstrip("/"))
    # Contents alone, since Bazel's outputs are links and read-only.
    for path in workspace.files_under(built):
        copy = target / path.relative_to(built)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def _script(name: str, arguments: list[str], step: progress.Step) -> str:
    """Runs a script of platforms/, and gives its standard output, which is short."""
    log: collections.deque[str] = collections.deque(maxlen=25)
    with subprocess.Popen(
        ["bash", workspace.ROOT / "platforms" / name, *arguments],
        cwd=workspace.ROOT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    ) as process:
        assert process.stdout and process.stderr
        for line in map(str.strip, process.stderr):
            if re.match(r"\[[\d,]+ / [\d,]+\]|wick: ", line):
                step.detail = line.removeprefix("wick: ").partition(";")[0]
            elif line.startswith(("Loading", "Analyzing", "Computing")):
                step.detail = "fetching tools and sources"
            if line and not line.startswith(("[", "Loading", "Analyzing", "Computing")):
                log.append(line)
        output = process.stdout.read()
    if process.returncode:
        raise Error("Wick's tools could not be installed or built:\n" + "\n".join(log))
    return output
