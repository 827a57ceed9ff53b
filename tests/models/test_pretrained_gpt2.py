"""DistilGPT2 writes, with transformers' static KV cache as the model's state."""

import pytest
import torch
import transformers
from torch.export import Dim

from tests.harness import assert_matches, eager
from tests.models import pretrained

pytestmark = pytest.mark.full

SOURCE = "distilbert/distilgpt2"
CAPACITY = 64
NEW_TOKENS = 32


class Cached(torch.nn.Module):
    """Takes the tokens that it has not seen, and gives the logits for the next."""

    _STATE = ("keys", "values", "cumulative_length")

    def __init__(self, gpt2):
        super().__init__()
        self.gpt2, config = gpt2, gpt2.config
        self.cache = transformers.StaticCache(config=config, max_cache_len=CAPACITY)
        head_size = config.n_embd // config.n_head
        self.cache.early_initialization(1, config.n_head, head_size, torch.float32, "cpu")
        for index, layer in enumerate(self.cache.layers):
            for name in self._STATE:
                self.register_buffer(f"{name}_{index}", getattr(layer, name))

    def forward(self, tokens):
        return self.gpt2(tokens, cache=self.cache, logits_to_keep=1).logits[:, -1]


@pytest.fixture(scope="module")
def gpt2():
    return transformers.AutoModelForCausalLM.from_pretrained(SOURCE).eval()


@pytest.fixture(scope="module")
def bundle(made_once, gpt2):
    def export():
        example = (torch.ones(1, 3, dtype=torch.int64),)
        shapes = [{1: Dim("tokens", min=1, max=CAPACITY - 1)}]
        # Only a strict export sees that the cache's tensors are the buffers.
        return torch.export.export(Cached(gpt2), example, dynamic_shapes=shapes, strict=True)

    return pretrained.bundle_of(made_once, "gpt2", export)


def write(model, prompt):
    """After the prompt, the model gets one token at a time: the rest must be in its state."""

    def step(tokens):
        return model(tokens if tokens.shape[1] == len(prompt) else tokens[:, -1:])

    return pretrained.greedy(step, prompt, NEW_TOKENS)


@pretrained.on_each_target
def test_writes_as_pytorch_does_before_and_after_a_reset(gpt2, bundle, target, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SOURCE)
    prompt = tokenizer("The old lighthouse keeper opened the door and").input_ids
    generated = gpt2.generate(torch.tensor([prompt]), max_new_tokens=NEW_TOKENS, do_sample=False)
    # One pass over the whole text, which needs no cache.
    their_logits = eager(gpt2, generated[:, :-1]).logits[:, -NEW_TOKENS:].unbind(1)

    with pretrained.load(bundle, target, tmp_path) as model:
        for _ in range(2):
            tokens, logits = write(model, prompt)
            assert tokens == generated[0, len(prompt) :].tolist()
            assert_matches(logits, their_logits)
            model.reset()


def test_heavy_operators_are_tuned(bundle):
    expected = {("linear", True): 6 * 4 + 1, ("cached_attention", True): 6}
    assert pretrained.heavy_calls(bundle) == expected


def test_stores_each_weight_once(gpt2, bundle):
    pretrained.assert_stores_each_weight_once(bundle, gpt2)
