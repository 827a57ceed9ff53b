"""Arguments that eager PyTorch checks or rounds, and that Inductor alone would not."""

import pytest
import torch
import torch.nn.functional as F

import wick


class Calls(torch.nn.Module):
    def forward(self, x, places, counts, divisors):
        return (
            F.max_unpool1d(x, places, 2),
            x.repeat_interleave(counts, 2, output_size=4),
            torch.tensor([4096.0, 6000.0]).half() // divisors,
        )


def test_they_are_treated_as_in_eager_pytorch(tmp_path):
    good = {
        "x": torch.randn(1, 2, 2),
        "places": torch.tensor([[[0, 3], [1, 2]]]),
        "counts": torch.tensor([1, 3]),
        # float16 rounds these down, so that they divide exactly.
        "divisors": torch.tensor([2049, 3001]),
    }
    program = torch.export.export(Calls(), (), good)
    model = wick.load(wick.build(program, target="native", out=tmp_path / "model"))
    torch.testing.assert_close(model(**good), Calls()(**good), rtol=0, atol=0)
    for name, values, message in [
        ("places", [[[0, 4], [1, 2]]], "max_unpool: an index is outside"),
        ("places", [[[0, 3], [-1, 2]]], "max_unpool: an index is outside"),
        ("places", [[[0, 3], [1, 2**40]]], "max_unpool: an index is outside"),
        ("counts", [1, 1], "do not add up to output_size, 4"),
        ("counts", [5, -1], "a count is negative"),
    ]:
        bad = good | {name: torch.tensor(values)}
        with pytest.raises(RuntimeError):
            Calls()(**bad)
        with pytest.raises(wick.Error, match=message):
            model(**bad)
