"""Faust on a batch path. This is the one file that touches the internals of Faust and aiokafka.

Faust costs 60 µs a message before an agent sees it, acknowledges what an agent failed on, and can
commit past a message in flight. So it keeps the group, the rebalancing and the fetch loop, while
each fetch goes whole to a handler, which says what to commit.
"""

import asyncio
import logging
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from operator import attrgetter
from typing import Any

import faust
import polars as pl
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.consumer.fetcher import FetchError
from aiokafka.errors import CorruptRecordException, KafkaError
from faust.transport.drivers import aiokafka as driver

from streams.cluster.chunks import Chunk, Fetch, Handler, Progress, Span
from streams.cluster.topics import Topics

logger = logging.getLogger(__name__)
_FAUSTS = logging.getLogger("faust.batched")
"""For what our subclasses inherit, so that it is quieted along with the rest of Faust."""

_PARTITION_FETCH_BYTES = 2 * 1024**2
_CHUNK_BYTES = 16 * 1024**2
_COMMIT_SECONDS = 5
_STOP_SECONDS = 10
_VALUE = attrgetter("value")


class Consuming:
    """Runs a Faust app on a thread of its own. `ended` gets any error that stops it."""

    def __init__(self, topics: Topics, handler: Handler, session_seconds: float) -> None:
        self.joined = threading.Event()
        self.ended: Future[None] = Future()
        self._closing: Future[None] = Future()
        running = self._run(topics, handler, session_seconds)
        self._thread = threading.Thread(target=asyncio.run, args=[running], daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Finish the step in hand, and leave the group."""
        self._closing.set_result(None)
        self._thread.join()

    async def _run(self, topics: Topics, handler: Handler, session_seconds: float) -> None:
        app = _App(topics, handler, session_seconds, self.joined)
        starting = asyncio.ensure_future(app.start())
        try:
            waits = {starting, app.failed, asyncio.wrap_future(self._closing)}
            while not self._closing.done():
                done, waits = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
                for finished in done:
                    finished.result()
            self.ended.set_result(None)
        except Exception as error:
            kafka = isinstance(error, KafkaError)
            self.ended.set_exception(topics.settings.unavailable(error) if kafka else error)
        finally:
            await app.turn.acquire()
            await asyncio.wait([asyncio.ensure_future(app.stop())], timeout=_STOP_SECONDS)


class _App(faust.App):
    logger = _FAUSTS

    def __init__(
        self, topics: Topics, handler: Handler, session_seconds: float, joined: threading.Event
    ) -> None:
        super().__init__(
            topics.group,
            broker_session_timeout=session_seconds,
            stream_recovery_delay=0,
            topic_disable_leader=True,
            web_enabled=False,
        )
        self.boot_strategy.enable_kafka_producer = False
        self.kafka, self.handler, self.joined = topics, handler, joined
        self.turn = asyncio.Lock()
        self.failed: asyncio.Future[None] = asyncio.Future()
        self._subscription = self.topic(topics.log, *topics.doors)
        self.topics.add(self._subscription)

    async def on_first_start(self) -> None:
        """There are no tables, so Faust needs no folder."""

    async def crash(self, reason: BaseException) -> None:
        if not self.failed.done():
            self.failed.set_exception(reason)

    def on_rebalance_end(self) -> None:
        super().on_rebalance_end()
        self.joined.set()

    async def _on_partitions_revoked(self, revoked: set[faust.types.TP]) -> None:
        self.joined.clear()
        if not self.should_stop:
            async with self.turn:
                self.handler.release()
        await super()._on_partitions_revoked(revoked)

    def _new_transport(self) -> driver.Transport:
        return _Transport(self.conf.broker_consumer, self)


class _Thread(driver.AIOKafkaConsumerThread):
    app: _App
    logger = _FAUSTS

    def _create_worker_consumer(self, transport: driver.Transport) -> AIOKafkaConsumer:
        session = int(self.app.conf.broker_session_timeout * 1000)
        return AIOKafkaConsumer(
            **self.app.kafka.settings.connection(),
            group_id=self.app.kafka.group,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            max_partition_fetch_bytes=_PARTITION_FETCH_BYTES,
            # A broker has one fetch at a time, so this is how long quiet partitions can hold it.
            fetch_max_wait_ms=50,
            session_timeout_ms=session,
            heartbeat_interval_ms=min(session // 4, 1000),
            rebalance_timeout_ms=3 * session,
            metadata_max_age_ms=30_000,
        )


class _Consumer(driver.Consumer):
    app: _App
    logger = _FAUSTS

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def perform_seek(self) -> None:
        """aiokafka starts at the committed offsets by itself, and the handler may know better."""

    def verify_event_path(self, now: float, tp: faust.types.TP) -> None:
        """No message reaches a stream, which Faust would take for a hang."""

    async def _getmany(self, active_partitions: object, timeout: float) -> dict[Any, Any]:
        client, handler = self._thread._ensure_consumer(), self.app.handler
        try:
            assignment, fetch = await self._thread.call_thread(_fetch, client, *handler.appetite())
            async with self.app.turn:
                if assignment is not None and assignment is _assignment(client):
                    progress = await asyncio.to_thread(handler.step, fetch)
                    if progress.commit or progress.seek:
                        await self._thread.call_thread(_advance, client, assignment, progress)
        except Exception as error:
            await self.app.crash(error)
            await self.wait_until_stopped()
        return {}


class _Transport(driver.Transport):
    Consumer = _Consumer


def _assignment(client: AIOKafkaConsumer) -> Any:
    """None during a rebalance, and another object after it."""
    state = client._subscription
    return None if state.reassignment_in_progress else state.subscription.assignment


async def _fetch(client: AIOKafkaConsumer, seconds: float, room: int) -> tuple[Any, Fetch]:
    """Like `getmany`, without its Python object for each record."""
    fetcher, chunks = client._fetcher, []
    client._coordinator.check_errors()
    with client._subscription.fetch_context():
        if not fetcher._records or room <= 0 or _assignment(client) is None:
            with suppress(TimeoutError):
                await asyncio.wait_for(fetcher._create_fetch_waiter(), seconds)
        if (assignment := _assignment(client)) is None:
            return None, Fetch(frozenset(), [])
        while fetcher._records and room > 0:
            place, result = fetcher._records.popitem(last=False)
            fetcher._notify(fetcher._wait_consume_future)
            if isinstance(result, FetchError):
                result.check_raise()
            if result.check_assignment(place):
                chunks.append(_unpack(place, result._partition_records))
                assignment.state_value(place).consumed_to(chunks[-1].end)
                room -= chunks[-1].size
    states = map(assignment.state_value, assignment.tps)
    waiting = sum(s.lso - s.position for s in states if s.lso is not None and s.has_valid_position)
    return assignment, Fetch(frozenset(assignment.tps), chunks, waiting)


def _unpack(place: TopicPartition, fetched: Any) -> Chunk:
    start = end = fetched.next_fetch_offset
    values, spans, size = [pl.Series(dtype=pl.Binary)], [], 0.0
    for batch, committed in _batches(fetched):
        records = list(batch) if committed else []
        if records and records[0].offset < end:
            records = [record for record in records if record.offset >= end]
        if records:
            first, last = records[0], records[-1]
            if last.offset - first.offset == len(records) - 1:
                spans.append(Span(first.offset, len(records), last.timestamp))
            else:
                spans += [Span(record.offset, 1, last.timestamp) for record in records]
            values.append(pl.Series(list(map(_VALUE, records)), dtype=pl.Binary))
            size += values[-1].estimated_size()
        end = batch.next_offset
        if size > _CHUNK_BYTES:
            break
    return Chunk(place.topic, place.partition, start, end, pl.concat(values).fill_null(b""), spans)


def _batches(fetched: Any) -> Iterator[tuple[Any, bool]]:
    """Each batch, and whether it holds records: not markers, and not of an aborted transaction."""
    while fetched._records.has_next():
        batch = fetched._records.next_batch()
        if not batch.validate_crc():
            raise CorruptRecordException(f"Invalid CRC in {fetched._tp}")
        if not batch.is_transactional:
            yield batch, not batch.is_control_batch
            continue
        fetched._consume_aborted_up_to(batch.base_offset)
        if batch.is_control_batch and fetched._contains_abort_marker(batch):
            fetched._aborted_producers.discard(batch.producer_id)
        yield batch, not (batch.is_control_batch or batch.producer_id in fetched._aborted_producers)


async def _advance(client: AIOKafkaConsumer, assignment: Any, progress: Progress) -> None:
    if not assignment.active:
        return
    for place, offset in progress.seek.items():
        client.seek(TopicPartition(*place), offset)
    if offsets := {TopicPartition(*place): offset for place, offset in progress.commit.items()}:
        try:
            await asyncio.wait_for(client.commit(offsets), _COMMIT_SECONDS)
        except (KafkaError, TimeoutError) as error:
            logger.info("Offsets were not committed (%r); at worst they are read again", error)
