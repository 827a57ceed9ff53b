"""What int8 costs two pretrained models, beside the float ones in PyTorch."""

import pytest
import torch

import wick
from examples.pretrained import MODELS
from tests.harness import eager
from tests.models import photographs

pytestmark = pytest.mark.full

SENTENCES = [
    "hello",
    "The cat sat on the mat.",
    "How do I reset my password?",
    "Paris is the capital of France, and its largest city.",
    "Quarterly revenue rose 12% on strong demand for cloud services. " * 10,
]


def test_calibrated_resnet_keeps_its_labels(pretrained_pt2, tmp_path):
    samples = photographs.crops(photographs.FOR_CALIBRATION, 32)
    options = {"target": "native", "quantize": "int8", "calibration": samples}
    model = MODELS["resnet18"].module()
    with wick.load(wick.build(pretrained_pt2("resnet18"), out=tmp_path / "b", **options)) as built:
        agreed = [
            bool(built(crop)["logits"].argmax() == eager(model, crop)["logits"].argmax())
            for crop in photographs.crops(photographs.FOR_TESTING, 300)
        ]
    print(f"{sum(agreed)} of {len(agreed)} labels agree")
    assert sum(agreed) >= 0.97 * len(agreed)


@pytest.mark.parametrize("target", ["native", "web"])
def test_dynamic_minilm_keeps_its_embeddings(pretrained_pt2, target, tmp_path):
    import transformers

    model = MODELS["minilm"].module()
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODELS["minilm"].source)
    samples = [dict(tokenizer(sentence, return_tensors="pt")) for sentence in SENTENCES]
    out = wick.build(pretrained_pt2("minilm"), target=target, out=tmp_path / "b", quantize="int8")
    with wick.load(out) as built:
        pairs = [(built(**sample), eager(model, **sample)) for sample in samples]
    cosines = [
        float(torch.cosine_similarity(*(each["last_hidden_state"].mean(1) for each in pair)))
        for pair in pairs
    ]
    print(cosines)
    assert min(cosines) >= 0.99
