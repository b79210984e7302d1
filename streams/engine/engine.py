"""From inputs to one commit."""

import secrets
import time
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import TypeVar

import msgspec
import polars as pl

from analytics import documents
from analytics.store import Store
from processors.messages import Envelope, Timer
from skillstream.model.core import Document, Job, Key, Message
from skillstream.model.intake import Receipt
from streams.engine.arrivals import Arrivals
from streams.engine.commit import Commit, stored_replies
from streams.engine.decider import decide, reply_of
from streams.engine.lease import Lease
from streams.engine.repeats import Repeats
from streams.engine.states import States
from streams.engine.vitals import Vitals
from streams.log import Batch, Input, Reply, Tick, partition_of

D = TypeVar("D", bound=Document)

# Readers count the untallied reports themselves, so these bound the cost of a query.
TALLY_AT_ONCE, TALLY_SOONEST = 1_000_000, 200_000
TALLY_AT_TICK = 20_000
TALLY_AFTER = timedelta(minutes=10)
FEW_RECORDS = 100
_TICK_SLACK_SECONDS = 15


class Engine:
    """The single writer of some partitions. Making one fences off their last writer.

    Only one thread may call `process`. After it raises, the engine holds what the store may not:
    make a new one and give it the same inputs.
    """

    def __init__(
        self, store: Store, held: Collection[int], partitions: int, vitals: Vitals | None = None
    ) -> None:
        self._vitals = vitals or Vitals()
        self._store = store
        self._partitions = partitions
        self.lease = Lease(store, held)
        self._states = States(store)
        self._arrivals = Arrivals()
        self._repeats: Repeats | None = None
        self._has_counted = False
        self._timers = {
            (key, timer.id): timer
            for key, timer in documents.across(store, Timer, None)
            if self._partition(key) in held
        }
        self._jobs = {
            (key, job.id): job
            for key, job in documents.across(store, Job, None)
            if self._partition(key) in held
        }

    def jobs(self) -> list[tuple[Key, Job]]:
        """The committed, unanswered jobs. Any thread may ask."""
        return [(key, job) for (key, _), job in self._jobs.copy().items()]

    def process(
        self, inputs: Sequence[Input], offsets: Mapping[int, int] | None = None
    ) -> dict[str, Reply]:
        """Commit the inputs, and the offsets that follow them, all or none. Returns the replies."""
        started, commit = time.monotonic(), Commit(self.lease)
        batches = [item for item in inputs if isinstance(item, Batch)]
        replies = self._count(batches, commit)
        envelopes = [item for item in inputs if isinstance(item, Envelope)]
        replies |= stored_replies(self._store, [item.id for item in envelopes if not item.answers])
        self._states.load({envelope.key for envelope in envelopes})
        for item in inputs:
            if isinstance(item, Tick):
                self._tick(item, commit)
            elif isinstance(item, Envelope) and item.answers:
                # Its job's token makes it count once. It has the id of the command it delivered.
                self._decide(item, commit)
            elif isinstance(item, Envelope) and item.id not in replies:
                replies[item.id] = self._decide(item, commit)
                commit.reply(self._partition(item.key), item.id, replies[item.id])
        self._wake(commit)
        for partition, offset in (offsets or {}).items():
            self.lease.positions[partition].offset = offset
        ticked = any(isinstance(item, Tick) for item in inputs)
        commit.tally = self._should_tally(ticked, len(commit.records))
        self._write(commit)
        seconds, offered = time.monotonic() - started, sum(len(batch.rows) for batch in batches)
        self._vitals.note_commit(seconds, offered, len(commit.records), commit.events)
        return replies

    def _repeats_for(self, rows: pl.DataFrame) -> Repeats:
        """A command that runs with no server has one small batch, so it need not load every id."""
        positions = self.lease.positions
        newest = max(position.newest for position in positions.values())
        first, self._has_counted = not self._has_counted, True
        if first and len(rows) <= FEW_RECORDS:
            return Repeats(self._store, positions, newest, only=rows["id"].to_list())
        self._repeats = self._repeats or Repeats(self._store, positions, newest)
        return self._repeats

    def _count(self, batches: list[Batch], commit: Commit) -> dict[str, Reply]:
        if not batches:
            return {}
        rows = pl.concat([batch.rows for batch in batches], how="diagonal")
        source = pl.Series(range(len(batches)), dtype=pl.UInt32).repeat_by(
            pl.Series([len(batch.rows) for batch in batches])
        )
        rows = rows.with_columns(batch=source.explode())
        new = self._repeats_for(rows).drop(rows, any(batch.exhaustive for batch in batches))
        partitions = [batch.partition for batch in batches]
        stamps = pl.DataFrame(
            [(p, self.lease.epochs[p], self.lease.positions[p].uptime) for p in partitions],
            {"partition": pl.UInt16, "epoch": pl.UInt64, "uptime": pl.UInt32},
            orient="row",
        )
        commit.records = new.drop("batch").hstack(stamps[new["batch"]])
        accepted = dict(new["batch"].value_counts().rows())
        replies: dict[str, Reply] = {}
        for index, batch in enumerate(batches):
            if batch.id is not None:
                count = accepted.get(index, 0)
                receipt = reply_of(Receipt(accepted=count, duplicates=len(batch.rows) - count))
                commit.reply(batch.partition, batch.id, replies.setdefault(batch.id, receipt))
        return replies

    def _tick(self, tick: Tick, commit: Commit) -> None:
        position = self.lease.positions[tick.partition]
        if tick.at > position.ticked:
            passed = int(tick.at.timestamp()) - int(position.ticked.timestamp())
            position.uptime += min(passed, int(tick.period.total_seconds()) + _TICK_SLACK_SECONDS)
            position.ticked = tick.at
        position.clock = max(position.clock, tick.at)
        due = [
            (key, timer)
            for (key, _), timer in self._timers.items()
            if timer.at <= tick.at and self._partition(key) == tick.partition
        ]
        self._states.load({key for key, _ in due})
        for key, timer in sorted(due, key=lambda pair: (pair[1].at, pair[1].id)):
            if self._states[key].get(Timer, timer.id) == timer:
                self._states[key].delete(Timer, timer.id)
                self._tell(key, timer.command, commit)

    def _wake(self, commit: Commit) -> None:
        if commit.records.is_empty():
            return
        for partition, received in (
            commit.records.group_by("partition").agg(pl.max("received")).rows()
        ):
            position = self.lease.positions[partition]
            position.clock = max(position.clock, received)
        now = max(position.clock for position in self.lease.positions.values())
        woken = self._arrivals.wakes(commit.records, now)
        self._states.load({key for key, _ in woken})
        for key, command in woken:
            self._tell(key, Message(command), commit)

    def _tell(self, key: Key, command: Message, commit: Commit) -> None:
        now = self.lease.positions[self._partition(key)].clock
        self._decide(Envelope(id=secrets.token_hex(8), key=key, at=now, command=command), commit)

    def _decide(self, envelope: Envelope, commit: Commit) -> Reply:
        partition = self._partition(envelope.key)
        reply, events = decide(self._states, envelope, self.lease.positions[partition])
        for event in events:
            commit.event(partition, event)
        return reply

    def _should_tally(self, ticked: bool, arriving: int) -> bool:
        """A tally holds up its commit, so where commits are small, tallies are too."""
        enough = min(max(5 * arriving, TALLY_SOONEST), TALLY_AT_ONCE)
        positions = self.lease.positions.values()
        untallied = sum(position.untallied for position in positions)
        since = timedelta(microseconds=self.lease.seq - min(p.tallied for p in positions))
        return untallied >= enough or (
            ticked and (untallied >= TALLY_AT_TICK or since >= TALLY_AFTER)
        )

    def _write(self, commit: Commit) -> None:
        changes = list(self._states.take_changes())
        for key, address, slot, body in changes:
            commit.document(self._partition(key), key, address, slot, body)
        commit.write(self._store)
        for key, (collection, id_), _, body in changes:
            if collection == Job.__name__:
                _index(self._jobs, (key, id_), body, Job)
            elif collection == Timer.__name__:
                _index(self._timers, (key, id_), body, Timer)

    def _partition(self, key: Key) -> int:
        return partition_of(key, self._partitions)


def _index(index: dict[tuple[Key, str], D], at: tuple[Key, str], body: str, kind: type[D]) -> None:
    if body:
        index[at] = msgspec.json.decode(body, type=kind)
    else:
        index.pop(at, None)
