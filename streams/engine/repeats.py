"""Dropping records that have been counted before."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analytics.store import Store, many
from streams.engine.lease import BEGINNING, PARTITION_BITS

REMEMBERED = 1_000_000
"""A retry is recognised by its id alone for at least this many of a worker's records."""

_IDENTITY = ["workspace", "skill_name", "type", "id"]
_RECENT = (
    f"SELECT {', '.join(_IDENTITY)}, ts FROM records"
    f" WHERE epoch % {1 << PARTITION_BITS} IN {{partitions:Array(UInt16)}}"
    " ORDER BY seq DESC LIMIT {size:UInt32}"
)

Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class _Run:
    """Records that arrived together, as 128-bit hashes sorted by their first half."""

    first: Hashes
    second: Hashes
    newest: datetime

    def holds(self, other: "_Run") -> NDArray[np.bool_]:
        at = np.searchsorted(self.first, other.first).clip(max=len(self.first) - 1)
        found: NDArray[np.bool_] = self.first[at] == other.first
        alike = np.flatnonzero(found)
        for i in alike[self.second[at[alike]] != other.second[alike]]:
            found[i] = other.second[i] in self.second[self.first == other.first[i]]
        return found

    def __add__(self, other: "_Run") -> "_Run":
        first = np.concatenate([self.first, other.first])
        order = np.argsort(first, kind="stable")
        second = np.concatenate([self.second, other.second])
        return _Run(first[order], second[order], max(self.newest, other.newest))

    def __len__(self) -> int:
        return len(self.first)


def _hashes(rows: pl.DataFrame, seed: int) -> Hashes:
    """Polars' hashes change between its versions, so they never leave this process.

    Column by column takes a third of the time of `hash_rows`, which first copies each row.
    """
    each = (rows[name].hash(number).to_numpy() for number, name in enumerate(_IDENTITY, seed))
    return reduce(np.bitwise_xor, each)


def _order(first: Hashes, second: Hashes) -> NDArray[np.intp]:
    """Like `lexsort`, which is several times slower and so gets only the ties."""
    order = np.argsort(first)
    same = np.flatnonzero(np.diff(first[order]) == 0)
    places = np.union1d(same, same + 1)
    tied = order[places]
    order[places] = tied[np.lexsort((tied, second[tied], first[tied]))]
    return order


class Repeats:
    """Recent ids are in memory. The store is asked only about times that memory has let go of.

    Records are remembered as they pass, so this must be thrown away if their commit fails.
    One that is made for `only` some ids starts sooner, and knows of no others.
    """

    def __init__(
        self,
        store: Store,
        partitions: Collection[int],
        newest: datetime,
        size: int = REMEMBERED,
        only: Sequence[str] | None = None,
    ) -> None:
        self._store = store
        self._size = size
        self._runs: list[_Run] = []
        self._forgotten: datetime | None = None
        if newest > BEGINNING:
            sql = _RECENT if only is None else f"SELECT * FROM ({_RECENT}) WHERE id IN {many(only)}"
            recent = store.frame(sql, partitions=list(partitions), size=size)
            self._forgotten = None if only is None and len(recent) < size else newest
            self._unremembered(recent)

    def drop(self, rows: pl.DataFrame, exhaustive: bool) -> pl.DataFrame:
        """The rows that are new, in their order. Of two alike, the first is kept."""
        forgotten = self._forgotten
        rows = self._unremembered(rows)
        if forgotten is None:
            return rows
        undated = (pl.col("ts") == pl.col("received")) & exhaustive
        old = ~undated & (pl.col("ts") <= forgotten)
        doubtful = rows.select("id", "ts", undated=undated, old=old)
        within = " AND ts BETWEEN {start:DateTime64(3, 'UTC')} AND {end:DateTime64(3, 'UTC')}"
        for asked, where in ((doubtful.filter("old"), within), (doubtful.filter("undated"), "")):
            if len(asked):
                stored = self._store.frame(
                    f"SELECT {', '.join(_IDENTITY)} FROM records"
                    f" WHERE id IN {many(asked['id'].to_list())}{where}",
                    start=asked["ts"].min(),
                    end=asked["ts"].max(),
                )
                rows = rows.join(stored, on=_IDENTITY, how="anti", maintain_order="left")
        return rows

    def _unremembered(self, rows: pl.DataFrame) -> pl.DataFrame:
        if rows.is_empty():
            return rows
        first, second = _hashes(rows, 0), _hashes(rows, len(_IDENTITY))
        order = _order(first, second)
        arrived = _Run(first[order], second[order], rows.select(pl.max("ts")).item())
        new = np.ones(len(arrived), dtype=bool)
        new[1:] = (np.diff(arrived.first) != 0) | (np.diff(arrived.second) != 0)
        for run in self._runs:
            new &= ~run.holds(arrived)
        if new.any():
            self._remember(_Run(arrived.first[new], arrived.second[new], arrived.newest))
        keep = np.empty_like(new)
        keep[order] = new
        return rows if new.all() else rows.filter(keep)

    def _remember(self, run: _Run) -> None:
        """Merge runs of like size, so that few need searching, up to a quarter of the memory."""
        while self._runs and len(self._runs[-1]) < min(2 * len(run), self._size // 4):
            run = self._runs.pop() + run
        self._runs.append(run)
        while sum(map(len, self._runs[1:])) >= self._size:
            self._forgotten = max(self._forgotten or BEGINNING, self._runs.pop(0).newest)
