"""Models that change the size of a storage, as FSDP does."""

import pytest
import torch
from torch import nn

import wick

resize = torch.ops.inductor.resize_storage_bytes_


class Resizing(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("gathered", torch.zeros(4))

    def forward(self, x):
        y = x.cumsum(0)
        view = y[1:]
        resize(y, 4000)
        kept = view + 1
        resize(y, 0)
        resize(y, 16)
        y.copy_(x * 3)

        resize(self.gathered, 16)
        self.gathered.copy_(x * 2)
        total = self.gathered + x
        resize(self.gathered, 0)
        resize(x, 64)
        return kept, view * 2, total


class Resized(nn.Module):
    def __init__(self, size, then):
        super().__init__()
        self.size, self.then = size, then

    def forward(self, x):
        y = x * 2
        resize(y, self.size)
        return self.then(y)


def build(module, folder):
    return wick.build(torch.export.export(module, (torch.ones(4),)), target="native", out=folder)


def test_contents_and_views_outlast_a_resize(tmp_path):
    eager = Resizing()
    with wick.load(build(Resizing(), tmp_path / "model")) as model:
        for start in range(3):
            x = torch.arange(4.0) + start
            torch.testing.assert_close(model(x), eager(x.clone()))
        model.reset()


@pytest.mark.parametrize(
    ("size", "then", "message"),
    [
        (0, torch.sin, "the tensor reaches byte 16; its storage was resized to 0"),
        (8, lambda y: y, "an output reaches byte 16; its storage was resized to 8"),
        (2**62, torch.sin, "out of memory"),
    ],
    ids=["read", "returned", "too_large"],
)
def test_a_resize_that_cannot_work_fails_the_run(tmp_path, size, then, message):
    folder = build(Resized(size, then), tmp_path / "model")
    with wick.load(folder) as model, pytest.raises(wick.Error, match=message):
        model(torch.ones(4))
