"""After the same seed, a built model draws eager PyTorch's numbers."""

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import wick


class Sampler(nn.Module):
    """Each draw depends on how many bits all the earlier ones took."""

    def __init__(self):
        super().__init__()
        self.convolution = nn.Conv2d(2, 3, 1)

    def forward(self, x, image):
        p = x.sigmoid()
        features = self.convolution(image)
        return (
            torch.rand(3),
            torch.randn(x.shape[0], 9, dtype=torch.float64),
            torch.randint(10, (4,)),
            torch.randperm(7),
            torch.rand_like(x.T),
            torch.randn_like(x.T),
            torch.randint_like(x, -5, 5),
            # Wick lays these features out channels last, and PyTorch does not.
            F.dropout(features, 0.4),
            F.dropout2d(features, 0.4),
            features + torch.randn_like(features),
            F.dropout(x.T, 0.3),
            torch.bernoulli(p.double()),
            x.clone().bernoulli_(0.3),
            x.clone().bernoulli_(p),
            x.clone().uniform_(-1, 2),
            x.clone().normal_(1, 2),
            x.clone().log_normal_(0, 0.5),
            x.clone().cauchy_(),
            x.clone().geometric_(0.2),
            x.clone().random_(9),
            torch.normal(x, p),
            torch.poisson(torch.full_like(x, 12.0)),
            F.gumbel_softmax(x),
            F.rrelu(x, training=True),
            F.rrelu(x),
            torch.multinomial(p, 1),
            torch.multinomial(p, 9, replacement=True),
        )


def inputs(rows):
    return torch.linspace(-2, 2, rows * 6).view(rows, 6), torch.linspace(0, 1, 24).view(1, 2, 3, 4)


@pytest.fixture(scope="module")
def sampler():
    return Sampler().requires_grad_(False)


@pytest.fixture(scope="module", params=["native", "web"])
def folder(request, sampler, tmp_path_factory):
    shapes = ({0: torch.export.Dim("rows", min=2, max=50)}, None)
    program = torch.export.export(sampler, inputs(4), dynamic_shapes=shapes)
    return wick.build(program, target=request.param, out=tmp_path_factory.mktemp("built") / "model")


def assert_follows(model, sampler, seed):
    torch.manual_seed(seed)
    for rows in (4, 2, 11):
        torch.testing.assert_close(model(*inputs(rows)), sampler(*inputs(rows)))


def test_a_new_instance_has_the_seed_0_whatever_others_have_drawn(folder, sampler):
    with wick.load(folder) as first, wick.load(folder) as second:
        assert_follows(first, sampler, 0)
        assert_follows(second, sampler, 0)


def test_seeding_restarts_the_numbers_and_reset_goes_back_to_the_last_seed(folder, sampler):
    with wick.load(folder) as model:
        for seed in (1234, 2**64 - 3, -1):
            model.seed(seed)
            assert_follows(model, sampler, seed)
        model.reset()
        assert_follows(model, sampler, -1)


@pytest.mark.parametrize("seed", [0.5, "1", 2**64])
def test_a_seed_must_be_an_integer_of_64_bits(folder, seed):
    with wick.load(folder) as model, pytest.raises(wick.Error, match="integer of at most 64 bits"):
        model.seed(seed)
