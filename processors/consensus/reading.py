"""What the local model makes of one suggestion, small enough to store and send."""

import hashlib
from collections.abc import Mapping
from enum import IntEnum
from itertools import accumulate
from typing import Any, Self, TypeAlias, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from skillstream import limits
from skillstream.records import Action

Array: TypeAlias = Any
"""Of NumPy or of JAX."""
Floats = NDArray[np.float32]
Readings = NDArray[Any]
"""An array of `READING`."""

EMBEDDING_SIZE = 384
SKETCH_SIZE = 128
SCALE = 320
"""A component of a vector of length 1 is stored as a whole number of these parts."""


class Direction(IntEnum):
    """What a suggestion wants done about its subject."""

    MORE = 0
    LESS = 1
    SWAP = 2
    FIX = 3
    FOREIGN = 4
    """It is not in English, so the model cannot tell."""


_SIZES = {
    "gist": EMBEDDING_SIZE,  # The whole sentence.
    "subject": EMBEDDING_SIZE,  # What it is about, whatever it wants done.
    "words": SKETCH_SIZE,  # The words that name the subject.
    "stance": SKETCH_SIZE,  # The words that it is for, less those it is against.
    "leaning": SKETCH_SIZE,  # Likewise, by their meaning.
}
SPANS = {
    name: slice(end - size, end)
    for (name, size), end in zip(_SIZES.items(), accumulate(_SIZES.values()), strict=True)
}
"""Where each lies in a reading's `vectors`."""

READING = np.dtype(
    [
        ("vectors", np.int8, sum(_SIZES.values())),
        ("direction", np.uint8, len(Direction)),  # Percentages.
        ("tokens", np.uint8),  # 0 for a text that could not be read.
    ]
)
UNREAD = bytes(READING.itemsize)


class Said(msgspec.Struct, frozen=True, array_like=True):
    """A suggestion as it was read. `digest` is the same for texts that differ only in form."""

    digest: str
    text: str
    action: Action | None
    reading: bytes

    @classmethod
    def of(cls, text: str, action: Action | None, reading: bytes = UNREAD) -> Self:
        """Case, spacing and a closing full stop mean nothing."""
        plain = " ".join(text.casefold().split()).rstrip(".!。 ")
        digest = hashlib.blake2b(plain.encode(), digest_size=8).hexdigest()
        return cls(digest, text[: limits.WORDING_CHARACTERS], action, reading)

    @property
    def id(self) -> str:
        return f"{self.digest}-{self.action}" if self.action else self.digest

    @property
    def twins(self) -> list[str]:
        """The ids of this text with each action, or none."""
        return [self.digest, *(f"{self.digest}-{action}" for action in get_args(Action))]


def pack(vectors: Mapping[str, Floats], direction: Floats, tokens: int) -> list[bytes]:
    """A reading for each row. `vectors` are named as in `SPANS`, and none is longer than 1."""
    readings = np.zeros(len(direction), READING)
    joined = np.concatenate([vectors[name] for name in SPANS], axis=1)
    readings["vectors"] = np.rint(joined * SCALE).clip(-127, 127)
    readings["direction"], readings["tokens"] = np.rint(direction * 100), min(tokens, 255)
    return [reading.tobytes() for reading in readings]


def unpack(reading: bytes) -> Readings:
    return np.frombuffer(reading, READING)


def products(vectors: Floats) -> Floats:
    return vectors @ vectors.T


def cosines(inner: Floats) -> Floats:
    """From `products`, over any leading axes."""
    lengths = np.sqrt(inner.diagonal(0, -2, -1)) + np.float32(1e-6)
    return inner / (lengths[..., None] * lengths[..., None, :])
