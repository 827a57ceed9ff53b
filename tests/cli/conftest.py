import pytest
import torch
from torch import nn

import wick
from wick import cli


@pytest.fixture(scope="session")
def small_model():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(144, 5), nn.Softmax(-1)
    ).eval()


@pytest.fixture(scope="session")
def small_pt2(small_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "small net.v2.pt2"
    shapes = ({0: torch.export.Dim("batch", min=1, max=8)},)
    program = torch.export.export(small_model, (torch.randn(2, 3, 8, 8),), dynamic_shapes=shapes)
    torch.export.save(program, path)
    return path


@pytest.fixture(scope="session")
def small_build(small_pt2):
    return wick.build(small_pt2, target="native", out=small_pt2.with_name("a build"))


@pytest.fixture
def command(capfd):
    """Runs `wick` in this process. Gives its exit status, and all that it printed."""

    def run(*arguments):
        status = cli.main(list(map(str, arguments)))
        printed = "".join(capfd.readouterr())
        assert "Traceback" not in printed
        assert "fault in Wick" not in printed
        return status, printed

    return run
