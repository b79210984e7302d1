from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random

import pytest

from effects.missions import proposers
from processors.messages import Envelope, Timer, pack
from processors.missions.commands import Complete, Open, Take
from processors.missions.dag import Dag
from processors.state import State
from processors.turn import Turn
from skillstream.errors import Refused
from skillstream.model.core import Key
from skillstream.model.missions import Plan


class Lab:
    """One mission on bare turns, with its timers and its stored documents."""

    def __init__(self, name="test-aaaaaa", **plan):
        self.key = Key.mission("default", name)
        self.now = datetime(2027, 1, 4, tzinfo=UTC)
        self.state, self.stored, self.events, self._ids = State(), {}, [], count()
        self.root = self.tell(Open(plan=Plan(**{"title": "Test", "baseline": 0.5} | plan))).root

    @property
    def dag(self):
        return Dag.of(self.state, self.key.name)

    @property
    def ledger(self):
        return self.dag.ledger

    @property
    def mission(self):
        return self.dag.mission

    def tell(self, command):
        return self._run(pack(command))

    def claim(self, *nodes, agent="a", **more):
        return self.tell(Take(agent=agent, nodes=nodes, **more))

    def complete(self, node, metric, **more):
        return self.tell(Complete(node=node, metric=metric, **more))

    def add(self, metric, *parents, **more):
        return self.complete(self.claim(*parents).node, metric, **more)

    def wait(self, **time):
        self.now += timedelta(**time)
        for timer in sorted(self.state.all(Timer).values(), key=lambda timer: timer.at):
            if timer.at <= self.now and self.state.get(Timer, timer.id) == timer:
                self.state.delete(Timer, timer.id)
                self._run(timer.command)

    def restart(self):
        self.state = State(item for item in self.stored.items() if item[1])

    def _run(self, message):
        envelope = Envelope(id=str(next(self._ids)), key=self.key, at=self.now, command=message)
        turn = Turn(self.state, envelope, self.now)
        try:
            reply = turn.run(message)
        except Refused:
            assert not self.state.changed
            raise
        self.stored |= self.state.take_changes()
        self.events += turn.events
        return reply


@pytest.fixture(scope="session")
def lab():
    return Lab


@pytest.fixture(autouse=True)
def seeded_search(monkeypatch):
    """A step is seeded by its node's id, of which only the number is the same in every run."""
    monkeypatch.setattr(proposers, "Random", lambda node: Random(node.rpartition("-")[2]))


@pytest.fixture
def folder(tmp_path):
    """Makes a mission's folder from texts by name."""

    def make(**files):
        path = tmp_path / "mission"
        path.mkdir()
        for name, text in files.items():
            (path / ".".join(name.rsplit("_", 1))).write_text(text)
        return path

    return make
