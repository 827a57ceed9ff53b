"""The bridge from Python to a package in Node."""

import contextlib
import functools
import os
import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.utils._pytree import tree_leaves

import wick
from tests.web.models import Assorted, Lookup
from wick.manifest import Manifest
from wick.runners.node import NodeRunner


def start(package):
    """A runner whose run() takes the inputs of the first entry point."""
    runner = NodeRunner(package, Path("node"))
    runner.run = functools.partial(runner.run, Manifest.read(package).entries[0])
    return contextlib.closing(runner)


def with_run_replaced(package, folder, body):
    """A copy of the package whose run() is some other JavaScript."""
    shutil.copytree(package, folder)
    (folder / "index.js").rename(folder / "real.js")
    (folder / "index.js").write_text(
        'export * from "./real.js";'
        f"export const load = () => ({{ threads: 1, run() {{ {body} }} }});"
    )
    return folder


def bits(tensor):
    return tensor.dtype, tensor.shape, tensor.contiguous().flatten().view(torch.uint8).tolist()


@pytest.mark.parametrize("strided", [False, True])
def test_every_dtype_and_shape_makes_the_round_trip(assorted, strided):
    inputs, eager_inputs = tree_leaves(Assorted.inputs()), Assorted.inputs()
    if strided:
        inputs = [t.t().contiguous().t() if t.dim() == 2 else t for t in inputs]
    expected = tree_leaves(Assorted()(**eager_inputs))
    with start(assorted) as runner:
        assert list(map(bits, runner.run(inputs))) == list(map(bits, expected))
    # One input was written to, and the others were not.
    assert list(map(bits, inputs)) == list(map(bits, tree_leaves(eager_inputs)))


def test_it_goes_on_after_errors_and_resets(lookup):
    ids, features = Lookup.inputs().values()
    with start(lookup) as runner:
        for inputs, pattern in [
            ([ids], "1 inputs; the model takes 2: 'ids', 'features'"),
            ([ids, features.double()], "features.*float64"),
            ([ids, torch.empty(2, dtype=torch.float8_e8m0fnu)], "features.*float8_e8m0fnu"),
        ]:
            with pytest.raises(wick.Error, match=pattern):
                runner.run(inputs)
        good = [ids, features.requires_grad_()]
        assert [runner.run(good)[1].item() for _ in range(2)] == [1, 2]
        runner.reset()
        assert runner.run(good)[1].item() == 1
    with pytest.raises(wick.Error, match="closed"):
        runner.run(good)


def test_failures_to_start_are_errors(lookup, tmp_path):
    with pytest.raises(wick.Error, match=r"Node could not be started from .*absent"):
        NodeRunner(lookup, tmp_path / "absent")
    package = shutil.copytree(lookup, tmp_path / "package")
    os.truncate(package / "weights.safetensors", 1000)
    with pytest.raises(wick.Error, match=r"weights\.safetensors.*cut off"):
        start(package)


@pytest.mark.parametrize(
    ("body", "pattern"),
    [
        ("process.kill(process.pid, 'SIGKILL')", "ended by signal 9"),
        ("console.log('last words'); process.exit(3)", "status 3:\nlast words"),
    ],
)
def test_a_crash_is_reported(lookup, tmp_path, body, pattern):
    with (
        start(with_run_replaced(lookup, tmp_path / "package", body)) as runner,
        pytest.raises(wick.Error, match=pattern),
    ):
        runner.run(list(Lookup.inputs().values()))


def test_a_busy_child_dies_with_its_parent(lookup, tmp_path):
    # The child holds this pipe open for as long as it lives.
    os.mkfifo(alive := tmp_path / "alive")
    pipe = os.open(alive, os.O_RDONLY | os.O_NONBLOCK)
    body = f"""
        const fs = process.getBuiltinModule("fs");
        fs.writeSync(fs.openSync("{alive}", "w"), String(process.pid));
        for (;;);
    """
    package = with_run_replaced(lookup, tmp_path / "package", body)
    script = (
        "import sys, pathlib, torch; from tests.web.test_node_runner import start\n"
        "with start(pathlib.Path(sys.argv[1])) as runner: runner.run([torch.ones(1)] * 2)"
    )
    with subprocess.Popen([sys.executable, "-c", script, package]) as parent:
        started = select.select([pipe], [], [], 60)[0]
        parent.kill()
    assert started
    child = int(os.read(pipe, 32))
    ended = select.select([pipe], [], [], 10)[0]
    os.close(pipe)
    if not ended:
        os.kill(child, signal.SIGKILL)
    assert ended
