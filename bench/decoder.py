"""A language model as one step of decoding: a token and its position in, the next logits out.

Since the caller gives the position, a step can be repeated, and so timed at one length.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

USED_LENGTH = 64
"""How many tokens the cache holds before the step that is timed."""

Attend = Callable[[int, torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]
"""Takes a layer's index and the new query, key and value, each [1, heads, 1, size]. Stores the key
and the value, and gives the attention over the cache as [1, 1, heads, size]."""


def step_inputs(token: int, position: int) -> dict[str, torch.Tensor]:
    return {"token": torch.tensor([[token]]), "position": torch.tensor([position])}


@dataclass(frozen=True)
class Decoder:
    source: str
    capacity: int

    def network(self) -> Any:
        import transformers

        loader = transformers.AutoModelForCausalLM
        return loader.from_pretrained(self.source, dtype=torch.float32).eval()

    def text(self, length: int) -> list[int]:
        """The first tokens of a chapter of Python's reference, which comes with Python."""
        import importlib

        import transformers

        chapter = importlib.import_module("pydoc_data.topics").topics["execmodel"]
        words = [word for word in chapter.split() if word.strip("*=-")]
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.source)
        return list(tokenizer(" ".join(words), truncation=True, max_length=length).input_ids)


def _cache_sizes(config: Any) -> tuple[int, int]:
    """The number of heads, and the size of one."""
    heads = config.num_attention_heads
    return getattr(config, "num_key_value_heads", heads), config.hidden_size // heads


class StaticCacheStep(torch.nn.Module):
    """Wick's form: transformers' own static cache, as the model's state."""

    def __init__(self, network: Any, capacity: int) -> None:
        import transformers

        super().__init__()
        self.network = network
        self.cache: Any = transformers.StaticCache(config=network.config, max_cache_len=capacity)
        heads, size = _cache_sizes(network.config)
        self.cache.early_initialization(1, heads, size, torch.float32, torch.device("cpu"))
        for index, layer in enumerate(self.cache.layers):
            for name in ("keys", "values", "cumulative_length"):
                self.register_buffer(f"{name}_{index}", getattr(layer, name))

    def forward(self, token: torch.Tensor, position: torch.Tensor) -> dict[str, torch.Tensor]:
        for layer in self.cache.layers:
            layer.cumulative_length.copy_(position[0])
        return {"logits": self.network(token, cache=self.cache).logits[:, -1]}


class PeerStep(torch.nn.Module):
    """The base of the peers' forms, each of which keeps the cache in the way that suits it."""

    def __init__(self, decoder: Decoder) -> None:
        import transformers

        super().__init__()
        self.network = decoder.network()
        self.capacity = decoder.capacity
        self.heads, self.head_size = _cache_sizes(self.network.config)
        self.layers: int = self.network.config.num_hidden_layers
        _use_linear_layers(self.network)
        transformers.AttentionInterface.register("peer", _attention)
        self.network.set_attn_implementation("peer")

    def empty_cache(self) -> list[torch.Tensor]:
        """Keys and then values, for each layer in turn."""
        shape = (1, self.heads, self.capacity, self.head_size)
        return [torch.zeros(shape) for _ in range(2 * self.layers)]

    def logits(self, token: torch.Tensor, position: torch.Tensor, attend: Attend) -> Any:
        result = self.network(token, position_ids=position[None], use_cache=False, attend=attend)
        return result.logits[:, -1]

    def masked_attention(
        self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, position: torch.Tensor
    ) -> torch.Tensor:
        mask = torch.where(torch.arange(self.capacity, dtype=position.dtype) <= position, 0.0, -1e9)
        return torch.nn.functional.scaled_dot_product_attention(
            query, keys, values, mask.view(1, 1, 1, -1), enable_gqa=query.shape[1] != self.heads
        ).transpose(1, 2)


def _attention(layer: Any, *tensors: torch.Tensor, attend: Attend, **_: object) -> Any:
    return attend(layer.layer_idx, *tensors[:3]), None


def _use_linear_layers(network: torch.nn.Module) -> None:
    """GPT-2 has a transposed linear layer of its own, which some converters would not speed up."""
    for name, layer in list(network.named_modules()):
        if type(layer).__name__ == "Conv1D":
            weight = layer.get_parameter("weight")
            linear = torch.nn.Linear(weight.shape[0], weight.shape[1], device="meta")
            linear.weight = torch.nn.Parameter(weight.detach().T.contiguous())
            linear.bias = layer.get_parameter("bias")
            network.set_submodule(name, linear)
