"""The pretrained sentence model, which gives a vector for each token of a text."""

from pathlib import Path

import msgspec
import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from effects.consensus.quantizing import scaled_by_token
from processors.consensus.reading import EMBEDDING_SIZE, Floats
from skillstream.errors import Unavailable

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
_HUB_SECONDS = 10
_NEXT_STEP = (
    f"set SKILLSTREAM_EMBEDDING_MODEL to a folder with {_TOKENIZER} and {_WEIGHTS} of {REPOSITORY}"
)


class EncoderSettings(msgspec.Struct, frozen=True):
    embedding_model: str | None = None
    """A folder with a copy of the model. By default it comes from the Hugging Face hub."""


class Encoder:
    """Safe to share between threads."""

    def __init__(self, settings: EncoderSettings) -> None:
        tokenizer_file, weights_file = (_locate(name, settings) for name in (_TOKENIZER, _WEIGHTS))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            tokenizer = Tokenizer.from_file(str(tokenizer_file))
            tokenizer.padding = tokenizer.truncation = None
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                scaled_by_token(weights_file.read_bytes()), options
            )
            states = self.encode(self.tokenize("")[None])
        except Exception as error:  # These libraries have no base class for their errors.
            raise Unavailable(
                f"The embedding model in {tokenizer_file.parent} cannot be loaded "
                f"({type(error).__name__}). Replace it, or {_NEXT_STEP}."
            ) from error
        if states.shape[2:] != (EMBEDDING_SIZE,):
            raise Unavailable(f"{weights_file} is another model. Please {_NEXT_STEP}.")

    def tokenize(self, text: str) -> NDArray[np.int64]:
        """Token ids, between a start and an end marker."""
        return np.array(self._tokenizer.encode(text).ids, np.int64)

    def encode(self, ids: NDArray[np.int64]) -> Floats:
        """For texts of one length, at most 512 tokens: (text, token) to (text, token, feature)."""
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states: Floats = self._session.run(None, inputs)[0]
        return states


def _locate(name: str, settings: EncoderSettings) -> Path:
    if settings.embedding_model is None:
        return _download(name)
    path = Path(settings.embedding_model).expanduser() / name
    if not path.is_file():
        raise Unavailable(f"The embedding model's file {path} is missing. Please {_NEXT_STEP}.")
    return path


def _download(name: str) -> Path:
    """The hub is asked only for a file that is not in its cache."""
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(REPOSITORY, name)
    if isinstance(cached, str):
        return Path(cached)
    try:
        # A download retries for minutes and logs each try. This fails at once.
        url = huggingface_hub.hf_hub_url(REPOSITORY, name)
        huggingface_hub.get_hf_file_metadata(url, timeout=_HUB_SECONDS)
        return Path(huggingface_hub.hf_hub_download(REPOSITORY, name))
    except Exception as error:  # The hub's client lets its transport's errors through.
        raise Unavailable(
            f"The embedding model could not be downloaded from the Hugging Face hub "
            f"({type(error).__name__}). Check the network, or {_NEXT_STEP}."
        ) from error
