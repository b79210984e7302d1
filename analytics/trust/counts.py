"""Counting the signals that stand: those that are no repeat, and that no other has replaced."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from analytics.store import Store, many
from analytics.trust.marks import HITS, MARKS, OUTCOMES

# Sorting each persona's signals costs half as much as one hash table of every slot. An entry is
# a slot above a rank. Reports of two skills may share an id, so inferred entries never replace.
_STANDING = """
    WITH arrayReverseSort(groupArray(bitShiftLeft(toUInt128(slot), 64) + rank)) AS entries,
        arrayMap(entry -> toUInt64(bitShiftRight(entry, 64)), entries) AS slots,
        arrayMap(entry -> toUInt64(entry), entries) AS ranks,
        arrayMap((own, before) -> own != before, slots, arrayShiftRight(slots, 1)) AS leads,
        arrayFill((_, lead) -> lead, ranks, leads) AS leaders,
        arrayMap((lead, leader) -> lead OR bitShiftRight(leader, 56) = 0, leads, leaders) AS stands
    SELECT persona, arrayFilter((_, keep) -> keep, ranks, stands) AS standing,
        arrayFilter((_, keep) -> keep, slots, stands) AS standing_slots
"""
_NUMBERS = {mark: number for number, mark in enumerate(MARKS)}


@dataclass(frozen=True)
class Scope:
    """Which signals to count. An outcome is also in the project of the report that it judges."""

    workspace: str
    persona: str | None = None
    project: str | None = None
    confirmed: bool = False
    since: datetime | None = None
    before: datetime | None = None
    among: tuple[str, ...] = ()
    """If there are any, only these personas."""
    unheard: tuple[str, ...] = ()
    """Judges whose signals are left out."""

    def rows(self) -> str:
        tests = {
            "workspace = {workspace:String}": True,
            "persona = {persona:String}": self.persona is not None,
            "origin != 'report'": self.confirmed,
            "ts >= {since:DateTime64(3, 'UTC')}": self.since,
            "ts < {before:DateTime64(3, 'UTC')}": self.before,
            f"persona IN {many(self.among)}": self.among,
            f"judge NOT IN {many(self.unheard)}": self.unheard,
        }
        rows = "FROM signals WHERE " + " AND ".join(test for test, used in tests.items() if used)
        if self.project is None:
            return rows
        return f"{rows} AND slot IN (SELECT slot {rows} AND project = {{project:String}})"

    @property
    def parameters(self) -> dict[str, object]:
        names = ("workspace", "persona", "project", "since", "before")
        return {name: getattr(self, name) for name in names}

    def standing(self) -> str:
        return f"({_STANDING} {self.rows()} GROUP BY persona)"


def by_persona(store: Store, scope: Scope) -> pl.DataFrame:
    """`persona`, how many of its outcomes are `inferred`, and a column of counts per mark."""
    counts = ", ".join(f"toInt64(countEqual(marks, {_NUMBERS[m]})) AS `{m}`" for m in MARKS)
    return store.frame(
        "WITH arrayMap(rank -> toUInt8(rank), standing) AS marks SELECT persona,"
        " toInt64(arrayCount(rank -> bitShiftRight(rank, 56) = 0, standing)) AS inferred,"
        f" {counts} FROM {scope.standing()}",
        **scope.parameters,
    )


def by_day(store: Store, scope: Scope) -> pl.DataFrame:
    """`persona`, `day` in UTC, and a column of counts per mark."""
    counts = ", ".join(f"toInt64(countIf(toUInt8(rank) = {_NUMBERS[m]})) AS `{m}`" for m in MARKS)
    return store.frame(
        "SELECT persona, toDate32(toDate(0) + toInt32(intDiv("
        f" bitShiftRight(bitShiftLeft(rank, 8), 16), 86400000))) AS day, {counts}"
        f" FROM {scope.standing()} ARRAY JOIN standing AS rank"
        " GROUP BY persona, day ORDER BY persona, day",
        **scope.parameters,
    )


def by_task(store: Store, scope: Scope, least: int) -> pl.DataFrame:
    """`task`, `persona`, `outcomes` and `hits`, where a persona has at least so many outcomes."""
    hits = tuple(_NUMBERS[mark] for mark in HITS)
    return store.frame(
        "SELECT task, persona, toInt64(count()) AS outcomes,"
        f" toInt64(countIf(toUInt8(rank) IN {hits})) AS hits"
        f" FROM (SELECT persona, rank, slot FROM {scope.standing()}"
        "   ARRAY JOIN standing AS rank, standing_slots AS slot"
        f"  WHERE toUInt8(rank) < {len(OUTCOMES)}) AS judged"
        " JOIN (SELECT slot, argMax(task, rank) AS task FROM"
        f"  (SELECT * {scope.rows()} AND task != '') GROUP BY slot) AS tasks USING slot"
        " GROUP BY task, persona HAVING outcomes >= {least:UInt32} ORDER BY task, persona",
        **scope.parameters,
        least=least,
    )
