"""From a suggestion's text to what the judge compares."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from effects.consensus.encoder import Encoder, EncoderSettings
from effects.consensus.network import forward
from effects.services import Services
from processors.consensus import reading
from processors.consensus.reading import Array, Direction, Said
from processors.consensus.rehearsal import groups
from skillstream import settings
from skillstream.errors import Unavailable
from skillstream.records import Action

Saying = tuple[str, Action | None]
"""A text, and the action that its agent declared."""

WEIGHTS = Path(__file__).with_name("reader.npz")
_REMEMBERED = 4096
_MOST_TOKENS = 256
_BATCH_TOKENS = 256
"""Fewer leave the model waiting for its weights. More no longer fit the processor's cache."""
_UNKNOWN_TOKEN = 100
_TRY_AGAIN = timedelta(seconds=30)

_shared_encoder = cache(Encoder)


class Reader:
    """Safe to share between threads. The same text always gets the same reading.

    A text that the model cannot take in whole, or that is not in English, is left unread. It then
    agrees only with the same text, since the part that was not understood could reverse it.
    """

    def __init__(self, environ: Mapping[str, str]) -> None:
        """Raises `Unavailable` if the model cannot be had."""
        self._encoder = _shared_encoder(settings.load(EncoderSettings, environ))
        with np.load(WEIGHTS) as stored:
            self._weights = dict(stored)
        self._remembered: dict[str, bytes] = {}
        # On products this small, further BLAS threads only spin.
        threadpool_limits(1, "blas")

    def read(self, suggestions: Sequence[Saying]) -> list[Said]:
        """Several at once cost half as much each as one alone."""
        found = {text: self._remembered.get(text, b"") for text, _ in suggestions}
        for text, fresh in self._readings([text for text in found if not found[text]]):
            if len(self._remembered) >= _REMEMBERED:
                self._remembered.clear()
            found[text] = self._remembered[text] = fresh
        return [Said.of(text, action, found[text]) for text, action in suggestions]

    def _readings(self, texts: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Only texts of one length share a batch, since padding would change their rounding."""
        by_length = defaultdict(list)
        for text in texts:
            ids = self._encoder.tokenize(text)
            if len(ids) > _MOST_TOKENS or np.count_nonzero(ids == _UNKNOWN_TOKEN) > len(ids) / 10:
                yield text, reading.UNREAD
            else:
                by_length[len(ids)].append((text, ids))
        for length, alike in by_length.items():
            size = max(_BATCH_TOKENS // length, 1)
            for start in range(0, len(alike), size):
                batch, rows = zip(*alike[start : start + size], strict=True)
                ids = np.array(rows)
                readings = interpret(self._weights, ids, self._encoder.encode(ids))
                yield from zip(batch, readings, strict=True)


def interpret(weights: Mapping[str, Array], ids: Array, states: Array) -> list[bytes]:
    """The readings of texts of one length."""
    outputs = forward(weights, ids, states, np.ones(ids.shape, np.float32))
    direction = np.exp(outputs.direction)
    softened = np.sqrt(direction)  # Whole percentages could not tell sure from very sure.
    softened /= softened.sum(1, keepdims=True)
    readings = reading.pack(outputs._asdict(), softened, ids.shape[1])
    foreign = direction[:, Direction.FOREIGN] > 0.5
    return [
        reading.UNREAD if unread else one for one, unread in zip(readings, foreign, strict=True)
    ]


class SharedReader:
    """For `Services.shared`. A failure is remembered briefly, so that skills do not each wait."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._loading = threading.Lock()
        self._reader: Reader | None = None
        self._failure: tuple[datetime, str] | None = None

    def get(self) -> Reader:
        clock = self._services.clock
        with self._loading:
            if self._failure and clock() < self._failure[0]:
                raise Unavailable(self._failure[1])
            try:
                self._reader = self._reader or Reader(self._services.environ)
            except Unavailable as error:
                self._failure = clock() + _TRY_AGAIN, str(error)
                raise
            return self._reader


def group_texts(services: Services, texts: Sequence[str]) -> list[list[int]]:
    """The indexes of texts that say the same thing, the largest group first.

    Raises `Unavailable` if the model cannot be had.
    """
    reader = services.shared(SharedReader).get()
    return groups(reader.read([(text, None) for text in texts]))
