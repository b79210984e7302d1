"""One step of a worker: intake, forwarding, one commit, and only then Kafka's offsets."""

import logging
import math
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from analytics.retention import oldest_kept
from analytics.store import Store
from skillstream.errors import Unavailable
from streams.cluster import doors, outputs, wire
from streams.cluster.chunks import Chunk, Fetch, Progress
from streams.cluster.producer import Producer
from streams.cluster.topics import Offsets, Topics
from streams.engine.engine import Engine
from streams.engine.vitals import Vitals
from streams.intake.admit import Intake, by_partition
from streams.log import Batch, Log, Reply

logger = logging.getLogger(__name__)

STEP_BYTES = 48 * 1024**2
LINGER_SECONDS = 0.35
"""Reports gather for this long after the last lot, so that a trickle makes few inserts."""
_FLOOD_LINGER_SECONDS = 3
_RETRY_SECONDS = 1
_FLOOD_BYTES, _BACKLOG_BYTES = 24 * 1024**2, 5 * 1024**2


@dataclass
class Worker:
    """Reports for a partition that this worker holds go straight into its commit. The others are
    forwarded on the internal topic. Either way one that is read twice is dropped as a repeat."""

    store: Store
    log: Log
    topics: Topics
    producer: Producer
    clock: Callable[[], datetime]
    vitals: Vitals
    on_commit: Callable[[Mapping[str, Reply]], None]
    engine: Engine | None = None
    settled: bool = False
    """Whether the partitions of the last rebalance have been taken up."""
    flooded: bool = False
    """Whether many records were waiting in Kafka, and the worker has not caught up since."""
    _waiting_bytes: float = 0
    _gathered: list[Chunk] = field(default_factory=list)
    _done: Offsets = field(default_factory=dict)
    _last_taken: float = -math.inf

    def appetite(self) -> tuple[float, int]:
        room = STEP_BYTES - sum(chunk.size for chunk in self._gathered)
        return 0.02 if self._gathered else 0.25, room

    def release(self) -> None:
        self.engine, self.settled, self._gathered, self._done = None, False, [], {}

    def step(self, fetch: Fetch) -> Progress:
        self._gathered += [chunk for chunk in fetch.chunks if chunk.topic != self.topics.log]
        held = {partition for topic, partition in fetch.assigned if topic == self.topics.log}
        before = dict(self._done)
        self._gauge(fetch.waiting)
        try:
            if held and self.engine is None:
                return self._take(held)
            self._process([chunk for chunk in fetch.chunks if chunk.topic == self.topics.log], held)
        except Unavailable as error:
            if str(error) != self.vitals.trouble:
                logger.warning("%s", error)
            self.engine, self.settled, self.vitals.trouble = None, False, str(error)
            time.sleep(_RETRY_SECONDS)
            return Progress({}, {})
        self.settled, self.vitals.trouble = True, None
        self.flooded &= bool(self._gathered or fetch.waiting)
        # With nothing new, the same offsets again make up for a commit that Kafka did not take.
        idle = not fetch.chunks and not self._gathered
        return Progress(dict(self._done) if idle or self._done != before else {}, {})

    def _gauge(self, waiting: int) -> None:
        """Kafka says how many records wait. One may hold many reports, so go by their size."""
        if records := sum(len(chunk.values) for chunk in self._gathered):
            self._waiting_bytes = waiting * sum(chunk.size for chunk in self._gathered) / records
            self.flooded |= self._waiting_bytes > _FLOOD_BYTES

    def _take(self, held: Collection[int]) -> Progress:
        """Fence off the last holder, and read the log from where its last commit says."""
        engine = Engine(self.store, held, self.topics.partitions, self.vitals)
        log_id = self.topics.id(self.topics.log)
        for partition, position in engine.lease.positions.items():
            if position.log != log_id:
                position.log, position.offset = log_id, 0
            self._done[self.topics.log, partition] = position.offset
        self.engine, self.settled = engine, True
        return Progress({}, {(self.topics.log, p): self._done[self.topics.log, p] for p in held})

    def _process(self, logged: list[Chunk], held: Collection[int]) -> None:
        inputs = [wire.decode(value, chunk.partition) for chunk in logged for value in chunk.values]
        taken = self._gathered if self._is_due() else []
        batches = self._admit(taken)
        self.log.send([batch for batch in batches if batch.partition not in held])
        inputs += [batch for batch in batches if batch.partition in held]
        if self.engine and inputs:
            self._note_gaps(logged)
            self.on_commit(self.engine.process(inputs, {c.partition: c.end for c in logged}))
        if taken:
            self._gathered = []
        if self.engine:
            positions = self.engine.lease.positions
            outputs.publish_events(self.store, self.producer, self.topics.settings, positions)
        self._done |= {(chunk.topic, chunk.partition): chunk.end for chunk in (*logged, *taken)}

    def _is_due(self) -> bool:
        now, (_, room) = time.monotonic(), self.appetite()
        linger = _FLOOD_LINGER_SECONDS if self._waiting_bytes > _BACKLOG_BYTES else LINGER_SECONDS
        if not self._gathered or (now < self._last_taken + linger and room > 0):
            return False
        self._last_taken = now
        return True

    def _admit(self, chunks: list[Chunk]) -> list[Batch]:
        """Store the signals and the rejected, and split the rest by its partition."""
        if not chunks:
            return []
        records, now, oldest = [pl.DataFrame()], self.clock(), oldest_kept(self.store)
        for lot in doors.lots(chunks):
            source = doors.source_of(self.topics, lot[0].topic, oldest)
            checked = doors.check(lot, source, self.topics.settings.bound, now)
            _, rejected = Intake(self.store, self.log).set_aside(checked, source, now)
            outputs.publish_rejected(self.producer, self.topics.settings, rejected)
            records.append(checked.records)
        split = by_partition(pl.concat(records, how="diagonal"), self.topics.partitions)
        return [Batch(partition, rows) for partition, rows in split.items()]

    def _note_gaps(self, logged: list[Chunk]) -> None:
        for chunk in logged:
            if (expected := self._done[chunk.topic, chunk.partition]) != chunk.start:
                logger.error(
                    "Kafka no longer has offset %d of %s, partition %d; going on from %d. "
                    "See 'The internal topic lost records' in the operations manual.",
                    *(expected, chunk.topic, chunk.partition, chunk.start),
                )
