import os
from datetime import timedelta
from itertools import count

import msgspec
import pytest

from app_server.simulation import START
from effects.consensus.reader import Reader
from processors.consensus.commands import Heard, Mention
from processors.consensus.decisions import Listening
from processors.messages import Envelope, pack
from processors.state import State
from processors.turn import Turn
from skillstream.model.core import Key
from skillstream.model.themes import Cursor, Theme


@pytest.fixture(scope="session")
def reader():
    return Reader(os.environ)


class Desk:
    """One skill's decisions on a bare state, with the real model."""

    def __init__(self, reader):
        self.reader = reader
        self.state = State()
        self.now = START
        self.events = []
        self._stored = {}
        self._numbers = count(1)

    def run(self, command):
        key = Key.skill("default", "skill")
        envelope = Envelope(id=str(next(self._numbers)), key=key, at=self.now, command=None)
        turn = Turn(self.state, envelope, self.now)
        turn.run(pack(command))
        self.events += turn.events

    def say(self, *suggestions, **fields):
        """Each is a text from a new agent, or (agent, text) or (agent, text, action)."""
        said, mentions = [], []
        for one in suggestions:
            number = next(self._numbers)
            agent, text, action, *_ = (
                (f"a{number}", one, None) if isinstance(one, str) else (*one, None)
            )
            mentions.append(Mention(len(said), agent, f"r{number}"))
            said += self.reader.read([(text, action)])
        after = (self.state.get(Listening, "listening") or Listening()).cursor
        through = Cursor(next(self._numbers))
        self.run(
            Heard(after=after, through=through, more=False, said=said, mentions=mentions, **fields)
        )

    def wait(self, days):
        self.now += timedelta(days=days)

    def restart(self):
        self._stored |= dict(self.state.take_changes())
        self.state = State(
            (address, body) for address, body in sorted(self._stored.items()) if body
        )

    @property
    def themes(self):
        return sorted(self.state.all(Theme).values(), key=lambda theme: -len(theme.voices))

    @property
    def fired(self):
        return [event.evidence for event in self.events if event.kind == "theme.fired"]

    def snapshot(self):
        return sorted(msgspec.json.encode(theme) for theme in self.themes)


@pytest.fixture(scope="session")
def new_desk(reader):
    return lambda: Desk(reader)


@pytest.fixture
def desk(new_desk):
    return new_desk()
