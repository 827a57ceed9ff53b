"""What the tests of the pretrained models share."""

import pytest
import torch
from PIL import Image, ImageDraw

import wick
from wick import builder
from wick.manifest import Manifest

on_each_target = pytest.mark.parametrize("target", ["native", "web"])

_HEAVY = ("linear", "mm", "convolution", "attention", "pool")


def bundle_of(made_once, name, export):
    """`export` gives the program, or a dict of entry points. It is called once in a run."""
    return made_once(name, lambda out: builder.export(export(), out, None, ()))


def load(bundle, target, folder):
    return wick.load(wick.build(bundle, target=target, out=folder / "build"))


def heavy_calls(bundle):
    """How often the code calls each heavy operator, by its name and whether XNNPACK takes it."""
    return {
        (operator.name, operator.tuned): operator.calls
        for operator in Manifest.read(bundle).operators
        if any(word in operator.name for word in _HEAVY)
    }


def assert_stores_each_weight_once(bundle, module):
    tensors = [*module.parameters(), *module.buffers()]
    assert Manifest.read(bundle).weights_bytes < 1.01 * sum(tensor.nbytes for tensor in tensors)


def greedy(step, prompt, limit, end=None):
    """Extends `prompt` by up to `limit` tokens. Gives those, and the logits that chose them.

    `step` takes all the tokens so far, and gives the logits for the next.
    """
    tokens, logits = list(prompt), []
    while len(logits) < limit and tokens[-1] != end:
        with torch.no_grad():
            logits.append(step(torch.tensor([tokens])))
        tokens.append(int(logits[-1].argmax()))
    return tokens[len(prompt) :], logits


def clock():
    """A picture that the models recognise."""
    picture = Image.new("RGB", (480, 420), "burlywood")
    pen = ImageDraw.Draw(picture)
    pen.ellipse((60, 30, 420, 390), "white", "darkred", width=16)
    for hour in range(1, 13):
        angle = torch.tensor(hour * torch.pi / 6)
        place = (240 + 135 * angle.sin().item(), 210 - 135 * angle.cos().item())
        pen.text(place, str(hour), "black", anchor="mm", font_size=38)
    pen.line([(175, 165), (240, 210), (335, 145)], "black", width=9)
    return picture
