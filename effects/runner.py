"""Doing the engine's jobs beside it. A partition's lease is also the lease on its jobs."""

import logging
import threading
from collections import Counter
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import msgspec

from effects.services import Group, Services, Task
from processors.messages import Answer, Envelope, pack
from processors.turn import OUTBOX
from skillstream import limits
from skillstream.errors import SkillstreamError, TooLarge, Unavailable
from skillstream.handlers import handlers_in
from skillstream.model.core import Job, Key
from streams.log import Driver

logger = logging.getLogger(__name__)

THREADS = {OUTBOX: 1, "quick": 2, "text": 1, "slow": 4, "experiments": 32}
_GROUPED = {OUTBOX: 1000, "quick": 32, "text": 8}
"""How many jobs a thread takes at once, so that their answers share a commit."""
_POLL_SECONDS = 0.2
_FIRST_RETRY, _LAST_RETRY = 5.0, 600.0
_SOON = timedelta(minutes=1)

Attempt = tuple[str, int]


class Runner:
    """Runs due jobs on threads, and answers each with a command."""

    def __init__(
        self, services: Services, driver: Driver, lanes: Collection[str] = THREADS
    ) -> None:
        self._services = services
        self._driver = driver
        self._pools = {lane: ThreadPoolExecutor(THREADS[lane], lane) for lane in lanes}
        self._busy: Counter[str] = Counter()
        self._taken: set[Attempt] = set()
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._last_reason: str | None = None

    def run(self) -> None:
        """Until `stop`."""
        while not self._stopping.is_set():
            self._driver.committed.wait(_POLL_SECONDS)
            self._driver.committed.clear()
            with self._changed:
                self._start_due(timedelta())

    def settle(self) -> None:
        """Return when nothing is left to do now. A first attempt that is due soon starts now."""
        while not self._stopping.is_set():
            self._driver.drain()
            with self._changed:
                self._start_due(_SOON)
                if not self._busy.total() and not self._taken:
                    return
                self._changed.wait(_POLL_SECONDS if self._busy.total() else 0.01)

    def stop(self) -> None:
        """Let running jobs finish. The rest stay recorded, for the next runner."""
        with self._changed:
            self._stopping.set()
        self._driver.committed.set()
        for pool in self._pools.values():
            pool.shutdown()

    def _start_due(self, early: timedelta) -> None:
        if self._stopping.is_set():
            return
        now = self._services.clock()
        jobs = self._driver.jobs()
        self._taken &= {(job.token, job.attempts) for _, job in jobs}
        due = [
            (key, job)
            for key, job in jobs
            if job.not_before <= (now if job.attempts else now + early)
            and (job.token, job.attempts) not in self._taken
        ]
        due.sort(key=lambda pair: pair[1].not_before)
        for lane, pool in self._pools.items():
            waiting = [pair for pair in due if pair[1].lane == lane]
            size = _GROUPED.get(lane, 1)
            for start in range(0, len(waiting), size)[: THREADS[lane] - self._busy[lane]]:
                group = waiting[start : start + size]
                self._taken.update((job.token, job.attempts) for _, job in group)
                self._busy[lane] += 1
                pool.submit(self._do, lane, group)

    def _do(self, lane: str, group: list[tuple[Key, Job]]) -> None:
        try:
            if lane == OUTBOX:
                self._send([msgspec.json.decode(job.work.body, type=Envelope) for _, job in group])
            self._send([self._attempt(task) for task in self._tasks(group)])
        except Exception:
            logger.exception("Could not answer %d jobs; they will be done again", len(group))
            self._stopping.wait(_FIRST_RETRY)
            with self._changed:
                self._taken -= {(job.token, job.attempts) for _, job in group}
        finally:
            with self._changed:
                self._busy[lane] -= 1
                self._changed.notify_all()
            self._driver.committed.set()

    def _send(self, envelopes: list[Envelope]) -> None:
        """An answer may have been paid for, so it is held through an outage."""
        while True:
            try:
                return self._driver.send(envelopes)
            except Unavailable as error:
                logger.warning("%s", error)
                if self._stopping.wait(1):
                    raise

    def _tasks(self, jobs: list[tuple[Key, Job]]) -> Iterator[Task]:
        """A job that has failed before shares nothing, so it cannot keep others failing."""
        together = Group(self._services, [(key, job) for key, job in jobs if not job.attempts])
        for key, job in jobs:
            group = Group(self._services, [(key, job)]) if job.attempts else together
            yield Task(self._services, key, job, group)

    def _attempt(self, task: Task) -> Envelope:
        key, job = task.key, task.job
        command, answer = None, Answer(job.id, job.token)
        try:
            if job.lane != OUTBOX:
                topic, _, name = job.work.type.partition(".")
                handler = handlers_in(f"effects.{topic}.handlers")[name]
                work = msgspec.json.decode(job.work.body, type=handler.message)
                result = handler.function(task, work)
                command = None if result is None else pack(result)
                if command is not None and len(command.body) > limits.COMMAND_BYTES:
                    raise TooLarge(
                        f"The answer to {job.work.type} is too large. Please report this bug."
                    )
        except Exception as error:
            command, answer = None, self._postponed(key, job, error)
        return Envelope(
            id=job.token, key=key, at=self._services.clock(), command=command, answers=answer
        )

    def _postponed(self, key: Key, job: Job, error: Exception) -> Answer:
        expected = isinstance(error, SkillstreamError)
        reason = str(error) if expected else f"{job.work.type} failed: {error!r}"
        if reason not in (job.waiting, self._last_reason):
            self._last_reason = reason
            logger.warning(
                "%s is waiting: %s", key.name or key.workspace, reason, exc_info=not expected
            )
        delay = min(_FIRST_RETRY * 2 ** min(job.attempts, 10), _LAST_RETRY)
        if isinstance(error, Unavailable) and error.retry_after is not None:
            delay = error.retry_after
        return Answer(job.id, job.token, reason, self._services.clock() + timedelta(seconds=delay))
