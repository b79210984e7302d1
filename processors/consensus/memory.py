"""The wordings that a skill remembers, and the search for those nearest to a new one."""

from collections import defaultdict

import numpy as np

from processors.consensus.judge import Background
from processors.consensus.reading import (
    EMBEDDING_SIZE,
    READING,
    SPANS,
    UNREAD,
    Floats,
    Readings,
    Said,
    unpack,
)
from processors.state import State
from skillstream.model.core import Document
from skillstream.model.themes import Voice


class Wording(Document, kw_only=True):
    """One distinct suggestion. `voices` has no more agents than it takes to fire."""

    said: Said
    theme: str
    voices: list[Voice] = []
    mentions: int = 0
    number: int
    """Its place among the skill's suggestions when it was first heard."""
    founder: bool = False
    """Whether it was in its theme when that became firm."""
    confirmed_by: str | None = None
    """The Claude model that found it to belong in its theme."""
    unlike: list[str] = []
    """The wordings that Claude has found to ask for something else."""


class Memory:
    """For `State.derived`. Wordings are added, moved and removed only through it."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._held: list[Wording] = []
        self._places: dict[str, int] = {}
        self._themes: defaultdict[str, dict[str, Wording]] = defaultdict(dict)
        self._subjects = np.zeros((0, EMBEDDING_SIZE), np.int8)
        self._total = np.zeros(READING["vectors"].shape, np.int32)
        for wording in sorted(state.all(Wording).values(), key=lambda one: one.number):
            self._index(wording)

    def __len__(self) -> int:
        return len(self._held)

    @property
    def background(self) -> Background:
        return Background.of(len(self), self._total)

    def of_theme(self, theme: str) -> list[Wording]:
        """Founders first, and then from the oldest."""
        members = self._themes.get(theme, {}).values()
        return sorted(members, key=lambda one: (not one.founder, one.number))

    def panel(self, wording: Wording, size: int) -> list[Wording]:
        """The wording, then those nearest to it in subject, and any with the same text."""
        nearest = []
        if wording.said.reading != UNREAD:
            subject = (_vectors(wording) - self.background.common)[SPANS["subject"]]
            nearness = self._subjects[: len(self)].astype(np.float32) @ subject
            nearest = [self._held[place] for place in _highest(nearness, size)]
        twins = (self._state.get(Wording, id_) for id_ in wording.said.twins)
        found = {one.id: one for one in (wording, *filter(None, twins), *nearest)}
        return list(found.values())[:size]

    def add(self, wording: Wording) -> None:
        self._index(wording)
        self._state.put(wording)

    def move(self, wording: Wording, theme: str) -> None:
        self._unlist(wording)
        wording.theme = theme
        self._themes[theme][wording.id] = wording
        self._state.put(wording)

    def remove(self, wording: Wording) -> None:
        place, last = self._places.pop(wording.id), self._held.pop()
        if last is not wording:
            self._held[place], self._places[last.id] = last, place
            self._subjects[place] = self._subjects[len(self)]
        self._total -= _vectors(wording)
        self._unlist(wording)
        self._state.delete(Wording, wording.id)

    def _index(self, wording: Wording) -> None:
        place, vectors = len(self), _vectors(wording)
        if place == len(self._subjects):
            self._subjects = np.pad(self._subjects, ((0, 64), (0, 0)))
        self._subjects[place] = vectors[SPANS["subject"]]
        self._total += vectors
        self._held.append(wording)
        self._places[wording.id] = place
        self._themes[wording.theme][wording.id] = wording

    def _unlist(self, wording: Wording) -> None:
        del self._themes[wording.theme][wording.id]
        if not self._themes[wording.theme]:
            del self._themes[wording.theme]


def _vectors(wording: Wording) -> Readings:
    vectors: Readings = unpack(wording.said.reading)["vectors"][0]
    return vectors


def _highest(values: Floats, count: int) -> list[int]:
    """Their places, from the highest down."""
    places = values.argpartition(-min(count, len(values)))[-count:]
    return list(places[np.argsort(-values[places])].tolist())
