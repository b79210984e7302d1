"""The local judge: how likely it is that two suggestions ask for the same change.

It sees a panel, which is one wording with its nearest neighbours, against the background of all
that the skill's agents say. What every suggestion for a skill shares is no sign of agreement.
"""

import math
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import NamedTuple, Self

import numpy as np

from processors.consensus import pairs, words
from processors.consensus.orders import implied_action, orders_in
from processors.consensus.reading import (
    SCALE,
    SPANS,
    UNREAD,
    Array,
    Direction,
    Floats,
    Readings,
    Said,
    cosines,
    products,
    unpack,
)

_CENTRED = ("gist", "subject", "words")
_PLAIN = ("gist", "subject", "stance", "leaning")
_DECLARED = {"add": Direction.MORE, "remove": Direction.LESS}
_DECLARED_ODDS = 8
_CLOSEST = 8

with resources.files(__package__).joinpath("judge.npz").open("rb") as _file:
    _WEIGHTS: Mapping[str, Array] = dict(np.load(_file))
_RARITIES = words.Rarities(_WEIGHTS["stems"], _WEIGHTS["rarities"])


class Background(NamedTuple):
    """The number of a skill's wordings, and what is taken from each one's vectors as common."""

    size: int
    common: Floats

    @classmethod
    def of(cls, size: int, total: Readings) -> Self:
        """The mean of a few wordings says little, so less of it is taken away."""
        return cls(size, total.astype(np.float32) * np.float32(0.8 / (size + 10)))


def agreement(panel: Sequence[Said], background: Background) -> Floats:
    """A probability for each pair. Equal texts agree, unless one adds and the other removes."""
    if len(panel) == 1:
        return np.ones((1, 1), np.float32)
    paired = ~np.eye(len(panel), dtype=bool)
    odds = pairs.odds(_WEIGHTS, features(panel, background, _RARITIES), paired)
    likely: Floats = (1 + np.tanh(odds / 2)) / 2
    for row, said in enumerate(panel):
        if said.reading == UNREAD:
            likely[row] = likely[:, row] = 0
        elif forbidden := orders_in(said.text).do_not:
            against = [bool(forbidden & orders_in(other.text).do) for other in panel]
            likely[row, against] = likely[against, row] = 0
    digests = np.array([said.digest for said in panel])
    likely[digests[:, None] == digests] = 1
    if any(said.action for said in panel):
        adds, removes = (np.array([said.action == name for said in panel]) for name in _DECLARED)
        likely[_either_way(adds, removes)] = 0
    return likely


def features(panel: Sequence[Said], background: Background, rarities: words.Rarities) -> Floats:
    """(wording, wording, feature), the same for a pair in either order."""
    readings = unpack(b"".join(said.reading for said in panel))
    plain = readings["vectors"].astype(np.float32)
    centred = plain - background.common
    gist, subject, sketch = cosines(np.array([products(centred[:, SPANS[n]]) for n in _CENTRED]))
    direction = _directions(panel, readings)
    opposed = _either_way(direction[:, Direction.MORE], direction[:, Direction.LESS])
    swapping = direction[:, Direction.SWAP]
    length = np.log1p(readings["tokens"], dtype=np.float32)

    near = np.maximum(gist + subject, 0) / 2
    np.fill_diagonal(near, 0)
    ranked = np.sort(near)
    crowding, best = ranked[:, -_CLOSEST:].sum(1) / _CLOSEST, ranked[:, -1]
    allied = near * (1 - opposed)
    np.fill_diagonal(allied, best)
    columns = [
        gist,
        subject,
        sketch,
        *(products(plain[:, SPANS[name]]) / SCALE**2 for name in _PLAIN),
        opposed,
        np.log(1.02 - opposed),
        products(direction),
        swapping[:, None] * swapping,
        np.maximum(swapping[:, None], swapping),
        length[:, None] + length,
        crowding[:, None] + crowding,
        best[:, None] + best,
        cosines(products(allied)),
        np.full_like(gist, math.log(background.size + 1)),
        *words.compared([said.text for said in panel], rarities),
    ]
    return np.array(columns, np.float32).transpose(1, 2, 0)


def _directions(panel: Sequence[Said], readings: Readings) -> Floats:
    """A stated action outweighs a doubtful reading, but "add a ban on X" still wants less."""
    shares: Floats = readings["direction"] + np.float32(0.1)
    for row, said in enumerate(panel):
        if (action := said.action or implied_action(said.text)) in _DECLARED:
            shares[row, _DECLARED[action]] *= _DECLARED_ODDS
    shares /= shares.sum(1, keepdims=True)
    return shares


def _either_way(first: Readings, second: Readings) -> Readings:
    one_way = first[:, None] * second
    either: Readings = one_way + one_way.T
    return either
