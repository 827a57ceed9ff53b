"""T5 translates, with its encoder and its decoder as two entry points of one build."""

import pytest
import torch
import transformers
from safetensors import safe_open
from torch.export import Dim

from tests.harness import assert_matches, eager
from tests.models import pretrained
from wick.manifest import WEIGHTS_FILE

pytestmark = pytest.mark.full

SOURCE = "google-t5/t5-small"

TRANSLATIONS = {
    "translate English to German: The house is wonderful.": "Das Haus ist wunderbar.",
    "translate English to French: Thank you very much for the book.": "Merci",
}


class Decoder(torch.nn.Module):
    def __init__(self, t5):
        super().__init__()
        self.t5 = t5

    def forward(self, tokens, encoded):
        result = self.t5(encoder_outputs=(encoded,), decoder_input_ids=tokens, use_cache=False)
        return result.logits[:, -1]


@pytest.fixture(scope="module")
def t5():
    return transformers.AutoModelForSeq2SeqLM.from_pretrained(SOURCE).eval()


@pytest.fixture(scope="module")
def bundle(made_once, t5):
    def export():
        text, answer = ({1: Dim(name, min=1, max=512)} for name in ("text", "answer"))
        tokens, encoded = torch.ones(1, 5, dtype=torch.int64), torch.ones(1, 7, t5.config.d_model)
        return {
            "encoder": torch.export.export(t5.encoder, (tokens,), dynamic_shapes=[text]),
            "decoder": torch.export.export(
                Decoder(t5), (tokens, encoded), dynamic_shapes=[answer, text]
            ),
        }

    return pretrained.bundle_of(made_once, "t5", export)


def translate(encoder, decoder, text, config):
    encoded = eager(encoder, text)["last_hidden_state"]
    start, end = config.decoder_start_token_id, config.eos_token_id
    return encoded, *pretrained.greedy(lambda tokens: decoder(tokens, encoded), [start], 24, end)


@pretrained.on_each_target
def test_translates_as_pytorch_does(t5, bundle, target, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SOURCE)
    with pretrained.load(bundle, target, tmp_path) as model:
        for request, words in TRANSLATIONS.items():
            text = tokenizer(request, return_tensors="pt").input_ids
            encoded, tokens, logits = translate(
                model.entry("encoder"), model.entry("decoder"), text, t5.config
            )
            their_encoded, _, their_logits = translate(t5.encoder, Decoder(t5), text, t5.config)
            assert_matches((encoded, logits), (their_encoded, their_logits))
            assert tokens == t5.generate(text, max_new_tokens=24, do_sample=False)[0, 1:].tolist()
            assert words.lower() in tokenizer.decode(tokens).lower()


def test_heavy_operators_are_tuned(bundle):
    assert pretrained.heavy_calls(bundle) == {
        ("linear", True): 6 * 6 + 6 * 10 + 1,
        ("attention", True): 18,
    }


def test_stores_the_shared_embedding_once(t5, bundle):
    """Both entry points look tokens up in it, and the decoder's last layer multiplies by it."""
    with safe_open(bundle / WEIGHTS_FILE, "pt") as file:
        shapes = [file.get_slice(name).get_shape() for name in file.offset_keys()]
    assert [shape for shape in shapes if t5.config.vocab_size in shape] == [[32128, 512]]
    pretrained.assert_stores_each_weight_once(bundle, t5)
