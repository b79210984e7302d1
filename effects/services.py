"""What effects and API routes may use."""

import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import msgspec

from analytics.store import Store
from processors.messages import PIPELINE, Command, Envelope, Work, pack, type_name
from skillstream import limits
from skillstream.clock import Clock
from skillstream.errors import TooLarge, error_for
from skillstream.handlers import result_type
from skillstream.model.core import Job, Key
from streams.log import Log

R = TypeVar("R")
T = TypeVar("T")
W = TypeVar("W", bound=Work)


@dataclass(frozen=True)
class Services:
    """One per process. A topic reads its settings with `settings.load(Group, environ)`."""

    store: Store
    log: Log
    clock: Clock
    environ: Mapping[str, str]
    _shared: dict[Callable[["Services"], Any], Any] = field(default_factory=dict)
    _building: dict[Callable[["Services"], Any], threading.Lock] = field(default_factory=dict)

    def shared(self, build: Callable[["Services"], T]) -> T:
        """The one result of `build(self)`, such as a loaded model. A failure is not remembered."""
        with self._building.setdefault(build, threading.Lock()):
            if build not in self._shared:
                self._shared[build] = build(self)
        return cast("T", self._shared[build])

    def ask(
        self, key: Key, command: Command[R], actor: str = PIPELINE, id_: str | None = None
    ) -> R:
        """Wait for a command's commit. Returns its reply, or raises its refusal."""
        message = pack(command)
        if len(message.body) > limits.COMMAND_BYTES:
            raise TooLarge(
                f"This command has over {limits.COMMAND_BYTES:,} bytes. Send less at once."
            )
        id_ = id_ or secrets.token_hex(12)
        (reply,) = self.log.ask(
            [Envelope(id=id_, key=key, at=self.clock(), command=message, actor=actor)]
        )
        if reply.status != 200:
            raise error_for(reply.status, msgspec.json.decode(reply.body, type=str))
        return cast("R", msgspec.json.decode(reply.body, type=result_type(type(command))))


@dataclass(frozen=True)
class Group:
    """Jobs that one thread took together. Planning a query costs more than most do to run."""

    services: Services
    jobs: Sequence[tuple[Key, Job]]
    _shared: dict[Callable[["Group"], Any], Any] = field(default_factory=dict)

    def shared(self, fetch: Callable[["Group"], T]) -> T:
        """The one result of `fetch(self)`, which is made after all the jobs were requested."""
        if fetch not in self._shared:
            self._shared[fetch] = fetch(self)
        return cast("T", self._shared[fetch])

    def asking_for(self, kind: type[W]) -> Iterator[tuple[Key, W]]:
        for key, job in self.jobs:
            if job.work.type == type_name(kind):
                yield key, msgspec.json.decode(job.work.body, type=kind)


@dataclass(frozen=True)
class Task:
    """What a handler of work is given besides the work.

    It returns a command for `key`, or None. If it raises, it is run again later, and the job's
    `waiting` says why; raise `Unavailable` to choose the words or the delay.
    """

    services: Services
    key: Key
    job: Job
    group: Group
