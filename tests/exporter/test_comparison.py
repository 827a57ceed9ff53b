"""Most tests rest on this comparison, so it must be able to fail."""

from math import inf, nan

import pytest
import torch
from torch import tensor

from wick.comparison import compare


@pytest.mark.parametrize(
    ("actual", "expected", "agrees"),
    [
        (tensor([100.0, 0.009]), tensor([100.0, 0.0]), True),
        (tensor([100.0, 0.011]), tensor([100.0, 0.0]), False),
        (tensor([1e-30]), tensor([0.0]), False),
        (tensor([nan, inf, 1.0]), tensor([nan, inf, 1.0]), True),
        (tensor([nan, 1.0]), tensor([1.0, 1.0]), False),
        (tensor([1.0, 1.0]), tensor([nan, 1.0]), False),
        (tensor([-inf]), tensor([inf]), False),
        (tensor([inf, 2.0]), tensor([inf, 1.0]), False),
        (tensor([2**60]), tensor([2**60 + 1]), False),
        (tensor([1 + 1j]), tensor([1 - 1j]), False),
        (tensor([1.0]), tensor(1.0), False),
        (tensor([1.0]), tensor([1.0], dtype=torch.float64), False),
        (tensor([1 + 1e-7], dtype=torch.float64), tensor([1.0], dtype=torch.float64), False),
        (torch.empty(0, 2), torch.empty(0, 2), True),
    ],
)
def test_compare(actual, expected, agrees):
    assert compare(actual, expected).agrees == agrees
