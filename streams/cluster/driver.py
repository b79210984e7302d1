"""The driver of a worker: a gateway to the log, and Faust feeding the engine from it."""

import threading
from collections.abc import Callable, Collection, Mapping
from datetime import datetime, timedelta
from typing import Annotated

import msgspec

from analytics.store import Store
from skillstream.errors import Unavailable
from skillstream.kafka import KafkaSettings
from skillstream.model.core import Job, Key
from streams.cluster.faust_app import Consuming
from streams.cluster.gateway import Gateway
from streams.cluster.worker import Worker
from streams.log import Reply, Tick

_FIRST_PAUSE, _LAST_PAUSE = 0.02, 0.5
_GIVE_WAY = timedelta(minutes=1)
_READING = ("quick", "text")


class WorkerSettings(KafkaSettings, frozen=True, kw_only=True):
    kafka_session_seconds: Annotated[float, msgspec.Meta(ge=1, le=300)] = 10


class ClusterDriver(Gateway):
    """Holds the partitions that Kafka's group gives it. Waiting ends once `stopping` is set."""

    def __init__(
        self,
        store: Store,
        settings: WorkerSettings,
        partitions: int,
        clock: Callable[[], datetime],
        stopping: threading.Event,
    ) -> None:
        super().__init__(store, settings, partitions)
        self._stopping = stopping
        try:
            topics = self.topics
        except BaseException:
            super().close()
            raise
        self._worker = Worker(
            store, self, topics, self._producer, clock, self.vitals, self._announce
        )
        self._consuming = Consuming(topics, self._worker, settings.kafka_session_seconds)
        self.ended = self._consuming.ended

    def jobs(self) -> list[tuple[Key, Job]]:
        """In a flood, jobs that read records give way for a minute: more are about to come."""
        engine = self._worker.engine
        jobs = engine.jobs() if engine else []
        if not self._worker.flooded:
            return jobs
        overdue = self._worker.clock() - _GIVE_WAY
        return [
            (key, job) for key, job in jobs if job.lane not in _READING or job.not_before < overdue
        ]

    def tick(self, at: datetime, period: timedelta) -> None:
        """The tick follows all that was produced before it, so no timer outruns a backlog."""
        self._catch_up(self.topics.doors)
        self.send([Tick(partition, at, period) for partition in self._held()])

    def drain(self) -> None:
        self._catch_up(self.topics.doors)
        self._catch_up([self.topics.log])

    def check(self) -> None:
        if not self._consuming.joined.is_set() or self.ended.done():
            raise Unavailable("This worker is not in the consumer group yet. Wait for it to join.")
        if trouble := self.vitals.trouble:
            raise Unavailable(trouble)
        super().check()

    def close(self) -> None:
        self._consuming.close()
        super().close()

    def _held(self) -> Collection[int]:
        engine = self._worker.engine
        return engine.lease.epochs if engine else ()

    def _announce(self, replies: Mapping[str, Reply]) -> None:
        self._replies.deliver(replies)
        self.committed.set()

    def _catch_up(self, topics: Collection[str]) -> None:
        """Return once the group has committed what these topics hold now."""
        ends, pause = self.topics.ends(topics), _FIRST_PAUSE
        while not self._worker.settled or any(self.topics.unread(ends).values()):
            if self.ended.done():
                self.ended.result()
            if self._stopping.wait(pause):
                raise Unavailable("This worker is stopping. Try another.")
            pause = min(1.2 * pause, _LAST_PAUSE)
