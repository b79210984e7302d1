"""What passes between Faust and the worker."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import polars as pl

from streams.cluster.topics import Offsets

_RECORD_BYTES = 64
"""What a record costs beyond its value."""


class Span(NamedTuple):
    """Records with consecutive offsets, written at one time (epoch milliseconds)."""

    offset: int
    records: int
    time: int


@dataclass(frozen=True, slots=True)
class Chunk:
    """The committed records of one partition from offset `start` up to `end`. There may be none."""

    topic: str
    partition: int
    start: int
    end: int
    values: pl.Series
    """Binary. A tombstone's is empty."""
    spans: list[Span]

    @property
    def size(self) -> int:
        return int(self.values.estimated_size()) + _RECORD_BYTES * len(self.values)


class Fetch(NamedTuple):
    assigned: frozenset[tuple[str, int]]
    chunks: list[Chunk]
    waiting: int = 0
    """How many records the assigned partitions held beyond these, when last heard of."""


class Progress(NamedTuple):
    """The offsets to commit, and those to read from next."""

    commit: Offsets
    seek: Offsets


class Handler(Protocol):
    """Never called from two threads at once."""

    def appetite(self) -> tuple[float, int]:
        """How many seconds the next fetch may wait, and about how many bytes it may bring."""

    def step(self, fetch: Fetch) -> Progress:
        """Whatever this raises ends the consumer, with nothing more committed."""

    def release(self) -> None:
        """The partitions are being taken away. They are next read from their committed offsets."""
