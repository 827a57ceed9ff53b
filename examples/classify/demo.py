"""Builds ResNet-18 for the web, checks it against PyTorch, and serves a page that runs it."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import timm.models
import torch
from timm.data.imagenet_info import ImageNetInfo

import wick.cli
from examples.pretrained import MODELS
from examples.serve import serve

MODEL = MODELS["resnet18"]
PAGE = Path(__file__).parent / "page"


def describe_model() -> dict[str, object]:
    """The labels, and the preprocessing that the model was trained with."""
    config = timm.models.load_model_config_from_hf(MODEL.source)[0]
    imagenet = ImageNetInfo()
    return {
        "size": config["input_size"][-1],
        "crop": config["crop_pct"],
        "mean": config["mean"],
        "std": config["std"],
        "labels": [imagenet.index_to_description(i) for i in range(imagenet.num_classes())],
    }


@contextlib.contextmanager
def site(package: Path, port: int = 0) -> Iterator[str]:
    """Serves the page with a web build of the model, and yields its origin."""
    with tempfile.TemporaryDirectory() as data:
        (Path(data) / "model.json").write_text(json.dumps(describe_model()), encoding="utf-8")
        with serve({"/": PAGE, "/data/": Path(data), "/resnet/": package}, port) as origin:
            yield origin


def build_and_check(package: Path) -> int:
    """Runs the commands that a user would, and returns their exit code."""
    with tempfile.TemporaryDirectory() as scratch:
        pt2 = Path(scratch) / "resnet.pt2"
        print(f"Exporting {MODEL.source}", flush=True)
        torch.export.save(MODEL.export(), pt2)
        build = ["build", str(pt2), "--target", "web", "-o", str(package)]
        return wick.cli.main(build) or wick.cli.main(["check", str(package), str(pt2)])


def port_number(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 65535")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("--port", type=port_number, help="default: 8000, or else any free port")
    port = parser.parse_args().port

    package = Path(os.environ.get("WICK_CACHE", Path.home() / ".cache/wick")) / "demo/resnet"
    package.parent.mkdir(parents=True, exist_ok=True)
    if status := build_and_check(package):
        return status

    with contextlib.ExitStack() as stack:
        try:
            origin = stack.enter_context(site(package, 8000 if port is None else port))
        except OSError as error:
            if port is not None:
                print(f"Cannot serve on port {port}: {error}; try another", file=sys.stderr)
                return 1
            origin = stack.enter_context(site(package))
        print(f"\nThe package is in {package}\nOpen {origin}/ (Ctrl-C stops)", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            threading.Event().wait()
    return 0


if __name__ == "__main__":
    sys.exit(main())
