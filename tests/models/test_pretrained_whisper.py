"""Whisper transcribes speech from its samples: the STFT and the mel filter are in the model.

speech.wav is synthetic: eSpeak NG 1.51 read WORDS (`espeak-ng -v en-us -s 150`), and the result
was resampled to 16 kHz.
"""

import wave
from pathlib import Path

import pytest
import torch
import transformers
from torch.export import Dim

from tests.harness import assert_matches, eager
from tests.models import pretrained

pytestmark = pytest.mark.full

SOURCE = "openai/whisper-tiny"
WORDS = "Hello world, this is a test."
TASK = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]


class Encoder(torch.nn.Module):
    """Takes up to 30 seconds of samples. transformers' own front end goes through NumPy."""

    def __init__(self, whisper, extractor):
        super().__init__()
        self.encoder = whisper.get_encoder()
        self.samples, self.hop = extractor.n_samples, extractor.hop_length
        self.register_buffer("window", torch.hann_window(extractor.n_fft))
        self.register_buffer("filters", torch.from_numpy(extractor.mel_filters).float())

    def forward(self, audio):
        audio = torch.nn.functional.pad(audio, (0, self.samples - audio.shape[1]))
        spectrum = torch.stft(
            audio, len(self.window), self.hop, window=self.window, return_complex=True
        )
        mel = (self.filters.T @ spectrum[..., :-1].abs() ** 2).clamp(min=1e-10).log10()
        features = (mel.maximum(mel.max() - 8) + 4) / 4
        return features, self.encoder(features).last_hidden_state


class Decoder(torch.nn.Module):
    def __init__(self, whisper):
        super().__init__()
        self.decoder, self.head = whisper.get_decoder(), whisper.get_output_embeddings()

    def forward(self, tokens, encoded):
        result = self.decoder(tokens, encoder_hidden_states=encoded, use_cache=False)
        return self.head(result.last_hidden_state[:, -1])


@pytest.fixture(scope="module")
def whisper():
    return transformers.AutoModelForSpeechSeq2Seq.from_pretrained(SOURCE).eval()


@pytest.fixture(scope="module")
def processor():
    return transformers.AutoProcessor.from_pretrained(SOURCE)


@pytest.fixture(scope="module")
def audio():
    with wave.open(str(Path(__file__).with_name("speech.wav"))) as clip:
        frames = bytearray(clip.readframes(clip.getnframes()))
    return torch.frombuffer(frames, dtype=torch.int16)[None] / 32768


@pytest.fixture(scope="module")
def bundle(made_once, whisper, processor):
    def export():
        encoder, config = Encoder(whisper, processor.feature_extractor), whisper.config
        samples = {1: Dim("samples", min=2, max=encoder.samples - 2)}
        length = {1: Dim("tokens", min=1, max=config.max_target_positions - 1)}
        tokens = torch.ones(1, 5, dtype=torch.int64)
        encoded = torch.ones(1, config.max_source_positions, config.d_model)
        return {
            "encoder": torch.export.export(encoder, (torch.ones(1, 99),), dynamic_shapes=[samples]),
            "decoder": torch.export.export(
                Decoder(whisper), (tokens, encoded), dynamic_shapes=[length, None]
            ),
        }

    return pretrained.bundle_of(made_once, "whisper", export)


def transcribe(decoder, encoded, tokenizer):
    prompt, end = tokenizer.convert_tokens_to_ids(TASK), tokenizer.eos_token_id
    return pretrained.greedy(lambda tokens: decoder(tokens, encoded), prompt, 16, end)


@pytest.fixture(scope="module")
def expected(whisper, processor, audio):
    """From transformers' own front end, so it checks `Encoder` too."""
    features = processor(audio[0].numpy(), sampling_rate=16000, return_tensors="pt").input_features
    encoded = eager(whisper.get_encoder(), features).last_hidden_state
    return features, encoded, *transcribe(Decoder(whisper), encoded, processor.tokenizer)


@pretrained.on_each_target
def test_transcribes_as_pytorch_does(processor, audio, expected, bundle, target, tmp_path):
    with pretrained.load(bundle, target, tmp_path) as model:
        features, encoded = model.entry("encoder")(audio)
        tokens, logits = transcribe(model.entry("decoder"), encoded, processor.tokenizer)
    their_features, their_encoded, their_tokens, their_logits = expected
    assert tokens == their_tokens
    assert processor.tokenizer.decode(tokens, skip_special_tokens=True).strip() == WORDS
    assert_matches((features, encoded, logits), (their_features, their_encoded, their_logits))


def test_heavy_operators_are_tuned(bundle):
    calls = pretrained.heavy_calls(bundle)
    assert all(tuned for _, tuned in calls), calls
    assert calls["convolution", True] == 2
    assert calls["attention", True] == 12


def test_stores_each_weight_once(whisper, bundle):
    pretrained.assert_stores_each_weight_once(bundle, whisper)
