"""What the words of two suggestions have in common, and what only one of them has.

"Add Zoom" and "Add Teams" have nearly the same embedding. They share only their frame, and each has
a rare word that the other lacks.
"""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from processors.consensus.reading import Floats, cosines, products

Hashes = NDArray[np.int64]

_WORD = re.compile(r"\w+(?:[.+#]\w+|[+#]+)*")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|s|e)$")
_NAME = re.compile(r".+[A-Z]|(?=.*\d).*\D")
_RARE = 0.7
_ORDERED = 24
"""The order of at most this many shared words is compared."""


class Rarities(NamedTuple):
    """From 0 for a stem that every skill uses to 1 for any that is not listed. Sorted by stem."""

    stems: Hashes
    values: Floats

    def of(self, stems: Hashes) -> Floats:
        at = np.searchsorted(self.stems, stems).clip(max=len(self.stems) - 1)
        return np.where(self.stems[at] == stems, self.values[at], np.float32(1))


class Terms(NamedTuple):
    stems: Hashes
    named: NDArray[np.bool]
    """Whether a word is spelt like a name: a capital inside the sentence, or a digit."""
    neighbours: Hashes


@lru_cache(4096)
def terms(text: str) -> Terms:
    found = _WORD.findall(text)
    stems = [zlib.crc32(_ENDING.sub("", word.casefold()).encode()) for word in found]
    named = [
        bool(_NAME.match(word)) or (place > 0 and word != "I" and word[0].isupper())
        for place, word in enumerate(found)
    ]
    padded = np.array([0, *stems, 0])
    return Terms(padded[1:-1], np.array(named, bool), padded[:-1] * 65_537 + padded[1:])


def compared(texts: Sequence[str], rarities: Rarities) -> list[Floats]:
    """Features, each a symmetric (text, text) matrix."""
    each = [terms(text) for text in texts]
    stems, columns, places = _table([one.stems for one in each])
    has, rarity = np.sign(places), rarities.of(stems)
    weight, users, named = rarity**2, has.sum(0), np.zeros_like(rarity)
    named[columns[np.concatenate([one.named for one in each])]] = 1

    def shared(weights: Floats) -> Floats:
        both: Floats = (has * weights) @ has.T
        return both

    def own(weights: Floats) -> Floats:
        return (has @ weights)[:, None] - shared(weights)

    def heaviest(weights: Floats, others: Floats) -> Floats:
        return np.asarray(((has * weights)[:, None] * others).max(2, initial=0))

    one_sided = (
        np.log1p(own(weight).clip(0)),
        heaviest(weight, 1 - has),
        heaviest(weight * (users - 1).clip(max=3) / 3, 1 - has),
        own(named).clip(max=2),
    )
    neighbours = np.sign(_table([one.neighbours for one in each])[2])
    return [
        *cosines(np.array([shared(by**2) for by in (weight, np.ones_like(rarity), 1 - rarity)])),
        cosines(products(neighbours)),
        heaviest(weight, has),
        shared(named).clip(max=2),
        np.log1p(shared(weight / np.sqrt(users))),
        _reversals(places[:, (rarity > _RARE) & (users > 1)][:, :_ORDERED]),
        *(bound(side, side.T) for side in one_sided for bound in (np.minimum, np.maximum)),
    ]


def _table(rows: Sequence[Hashes]) -> tuple[Hashes, NDArray[np.intp], Floats]:
    """The distinct values, each value's column, and where each row has it: from 1, or else 0."""
    values, columns = np.unique(np.concatenate(rows), return_inverse=True)
    places = np.zeros((len(rows), len(values)), np.float32)
    owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    places[owners, columns] = np.arange(1, len(columns) + 1)
    return values, columns, places


def _reversals(places: Floats) -> Floats:
    """How many pairs of words two texts have in opposite orders, as "A, not B" and "B, not A"."""
    first, second = places[:, :, None], places[:, None]
    orders = (np.sign(first - second) * np.sign(first * second)).reshape(len(places), -1)
    return ((products(np.abs(orders)) - products(orders)) / 4).clip(max=2)
