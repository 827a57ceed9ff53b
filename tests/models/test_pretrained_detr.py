"""DETR, just as transformers gives it, on pictures of any size."""

import pytest
import torch
import transformers
from torch.export import Dim

from tests.harness import assert_matches, eager
from tests.models import pretrained

pytestmark = pytest.mark.full

SOURCE = "facebook/detr-resnet-50"


@pytest.fixture(scope="module")
def detr():
    return transformers.AutoModelForObjectDetection.from_pretrained(SOURCE).eval()


def inputs(shortest_edge, padded_width):
    """The padding is masked, so ignoring the mask gives wrong answers."""
    processor = transformers.AutoImageProcessor.from_pretrained(SOURCE)
    batch = processor(
        pretrained.clock(),
        size={"shortest_edge": shortest_edge, "longest_edge": padded_width},
        pad_size={"height": shortest_edge, "width": padded_width},
        return_tensors="pt",
    )
    return {name: batch[name] for name in ("pixel_values", "pixel_mask")}


@pytest.fixture(scope="module")
def bundle(made_once, detr):
    shapes = {
        "pixel_values": {2: Dim.DYNAMIC, 3: Dim.DYNAMIC},
        "pixel_mask": {1: Dim.DYNAMIC, 2: Dim.DYNAMIC},
    }
    return pretrained.bundle_of(
        made_once,
        "detr",
        lambda: torch.export.export(detr, (), inputs(320, 448), dynamic_shapes=shapes),
    )


@pretrained.on_each_target
def test_matches_pytorch(detr, bundle, target, tmp_path):
    with pretrained.load(bundle, target, tmp_path) as model:
        for given in (inputs(320, 448), inputs(251, 333)):
            result = model(**given)
            assert_matches(result, dict(eager(detr, **given)))
            # The last class stands for no object.
            best = result["logits"][0].softmax(-1)[:, :-1].amax(0).argmax()
            assert detr.config.id2label[int(best)] == "clock"


def test_heavy_operators_are_tuned(bundle):
    calls = pretrained.heavy_calls(bundle)
    assert set(calls) == {(n, True) for n in ("convolution", "max_pool", "linear", "attention")}
    assert calls["convolution", True] == 54
    assert calls["attention", True] == 18


def test_stores_each_weight_once(detr, bundle):
    pretrained.assert_stores_each_weight_once(bundle, detr)
