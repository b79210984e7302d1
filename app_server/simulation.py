"""The whole pipeline on a clock that moves only when told to, for the demo and for tests."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property
from random import Random
from typing import Unpack

from app_server.mount import InProcess
from app_server.pipeline import TICK, Pipeline
from skillstream import Client
from skillstream.arms import in_canary
from skillstream.client.execution import Execution
from skillstream.client.reports import Details
from skillstream.client.runtime import new_id
from skillstream.model.canary import Offer

START = datetime(2027, 1, 4, tzinfo=UTC)


class SimulatedClock:
    def __init__(self, start: datetime) -> None:
        self.now = start

    def __call__(self) -> datetime:
        return self.now


def id_in_arm(offer: Offer, canary: bool, prefix: str = "") -> str:
    """A canary's salt is new each time, so a seed draws the arm and an id is found to fit."""
    ids = (prefix + suffix for suffix in iter(new_id, None))
    return next(id_ for id_ in ids if in_canary(offer, id_) == canary)


class _SeededClient(Client):
    """Its executions fall into the same arms, and their ids sort alike, in every simulation."""

    @cached_property
    def _coin(self) -> Random:
        return Random(1)

    def execution(self, name: str, agent_id: str, **details: Unpack[Details]) -> Execution:
        choice = self.runtime.choice(name)
        prefix, draw, offer = self._coin.randbytes(4).hex(), self._coin.random(), choice.offer
        id_ = id_in_arm(offer, draw < offer.share, prefix) if offer else prefix + new_id()
        return self.runtime.start(choice, id_, agent_id, details)


class Simulation(Pipeline):
    """No job runs and no timer fires until `settle` or `advance`."""

    def __init__(self, environ: Mapping[str, str], start: datetime = START) -> None:
        self.clock = SimulatedClock(start)
        self._clients: list[Client] = []
        super().__init__(environ, self.clock)

    def client(self, workspace: str | None = None) -> Client:
        """The operator's client. It keeps this clock's time, and sends at each `settle`."""
        client = _SeededClient(
            workspace=workspace,
            environ=self.services.environ,
            transport=InProcess(self),
            clock=self.clock,
            background=False,
        )
        self._clients.append(client)
        return client

    def settle(self, period: timedelta = TICK) -> None:
        self._flush()
        super().settle(period)
        for client in self._clients:
            client.refresh()

    def advance(self, by: timedelta, step: timedelta | None = None) -> None:
        """Let time pass with the pipeline up, settling before it and after each step."""
        self._flush()
        self.runner.settle()
        end = self.clock.now + by
        while self.clock.now < end:
            passing = min(step or by, end - self.clock.now)
            self.clock.now += passing
            self.settle(passing)

    def close(self) -> None:
        for client in self._clients:
            client.close()
        super().close()

    def _flush(self) -> None:
        for client in self._clients:
            if client.has_runtime:
                client.flush()
