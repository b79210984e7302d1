"""The sentence model, as we run it."""

import os

import huggingface_hub
import numpy as np
import onnxruntime
import pytest

from effects.consensus.encoder import REPOSITORY, Encoder, EncoderSettings
from effects.consensus.reader import Reader
from processors.consensus.reading import UNREAD
from skillstream.errors import Unavailable

TEXTS = [
    *(f"{verb} step {number}" for verb in ("Add", "Remove", "Explain") for number in range(25)),
    "The lease duration is too short",
    "Entferne das Beispiel für Nomad",
    "Some context. " * 100,
    "Add step 1",
]


def test_a_reading_does_not_depend_on_the_texts_beside_it(reader):
    together = Reader(os.environ).read([(text, None) for text in TEXTS])
    assert together == [said for text in TEXTS for said in reader.read([(text, None)])]
    assert [said.reading == UNREAD for said in together[-4:]] == [False, True, True, False]


def test_a_scale_for_each_token_keeps_the_published_models_meaning():
    encoder = Encoder(EncoderSettings())
    file = huggingface_hub.try_to_load_from_cache(REPOSITORY, "onnx/model_quantized.onnx")
    published = onnxruntime.InferenceSession(file)
    for text in TEXTS[-7:-3]:
        ids = encoder.tokenize(text)[None]
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        theirs = published.run(None, inputs)[0]
        assert np.corrcoef(encoder.encode(ids).ravel(), theirs.ravel())[0, 1] > 0.97


@pytest.mark.parametrize("weights", [b"", b"not a model"])
def test_a_damaged_model_is_named_with_the_next_step(tmp_path, reader, weights):
    tokenizer = huggingface_hub.try_to_load_from_cache(REPOSITORY, "tokenizer.json")
    (tmp_path / "tokenizer.json").symlink_to(tokenizer)
    (tmp_path / "onnx").mkdir()
    (tmp_path / "onnx/model_quantized.onnx").write_bytes(weights)
    with pytest.raises(Unavailable, match=r"cannot be loaded.*Replace it"):
        Encoder(EncoderSettings(str(tmp_path)))
