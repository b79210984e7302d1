"""What processors are told, and what they ask others to do."""

from datetime import datetime
from typing import Any, ClassVar, Generic, Literal, TypeVar

import msgspec

from skillstream.model.core import Document, Key, Message

R = TypeVar("R")

Lane = Literal["outbox", "quick", "text", "slow", "experiments"]
PIPELINE = "skillstream"
"""The actor of a decision that no person or agent asked for."""


class Command(msgspec.Struct, Generic[R]):
    """An input to one key, whose reply is an `R`.

    One declared in `processors.x` is decided by a function in `processors.x.decisions`.
    """


class Work(msgspec.Struct):
    """Something slow, paid or impure. Each lane has threads of its own.

    One declared in `processors.x` is done by a function in `effects.x.handlers`, perhaps more
    than once. The command that the function returns is applied once.
    """

    lane: ClassVar[Lane] = "quick"


class Timer(Document, kw_only=True):
    """A command that its key receives at the first tick at or after `at`."""

    at: datetime
    command: Message


class Answer(msgspec.Struct, frozen=True):
    """Says that a job is done or, with `waiting`, why it must be tried again and when."""

    job: str
    token: str
    waiting: str | None = None
    until: datetime | None = None


class Envelope(msgspec.Struct, frozen=True, kw_only=True):
    """A command on its way to a key. One with the id of an earlier one is not applied again."""

    id: str
    key: Key
    at: datetime
    command: Message | None
    actor: str = PIPELINE
    answers: Answer | None = None


def type_name(kind: type) -> str:
    topic = kind.__module__.split(".")[1]
    return f"{topic}.{kind.__name__}"


def pack(value: Command[Any] | Work) -> Message:
    return Message(type_name(type(value)), msgspec.Raw(msgspec.json.encode(value)))
