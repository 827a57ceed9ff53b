"""ViT, just as transformers gives it, with a batch that varies."""

import pytest
import torch
import transformers
from torch.export import Dim

from tests.harness import assert_matches, eager
from tests.models import pretrained

pytestmark = pytest.mark.full

SOURCE = "google/vit-base-patch16-224"


@pytest.fixture(scope="module")
def vit():
    return transformers.AutoModelForImageClassification.from_pretrained(SOURCE).eval()


@pytest.fixture(scope="module")
def pixels():
    pictures = [pretrained.clock(), pretrained.clock().rotate(70)]
    processor = transformers.AutoImageProcessor.from_pretrained(SOURCE)
    return processor(pictures, return_tensors="pt").pixel_values


@pytest.fixture(scope="module")
def bundle(made_once, vit, pixels):
    shapes = [{0: Dim("batch", min=1, max=64)}]
    return pretrained.bundle_of(
        made_once, "vit", lambda: torch.export.export(vit, (pixels,), dynamic_shapes=shapes)
    )


@pretrained.on_each_target
def test_matches_pytorch(vit, pixels, bundle, target, tmp_path):
    with pretrained.load(bundle, target, tmp_path) as model:
        for batch in (pixels, pixels[:1]):
            logits = model(batch)["logits"]
            assert_matches(logits, eager(vit, batch).logits)
    assert "clock" in vit.config.id2label[int(logits.argmax())]


def test_heavy_operators_are_tuned(bundle):
    assert pretrained.heavy_calls(bundle) == {
        ("convolution", True): 1,
        ("linear", True): 12 * 6 + 1,
        ("attention", True): 12,
    }


def test_stores_each_weight_once(vit, bundle):
    pretrained.assert_stores_each_weight_once(bundle, vit)
