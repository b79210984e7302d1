"""Everything that one commit writes, and the order in which it is written."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
import polars as pl

from analytics.store import Store, many
from processors.state import Address
from skillstream.model.core import Event, Key
from streams.engine.lease import PARTITION_BITS, Lease
from streams.log import Reply

_KEY: dict[str, Any] = {"workspace": pl.String, "scope": pl.String, "name": pl.String}
_DOCUMENT = {**_KEY, "collection": pl.String, "id": pl.String, "slot": pl.UInt8, "body": pl.String}
_EVENT = {**_KEY, "id": pl.String, "at": pl.Datetime("ms", "UTC")} | dict.fromkeys(
    ["kind", "actor", "summary", "evidence"], pl.String
)
_FEW_VALUES = (
    *("type", "workspace", "skill_name", "skill_version", "agent_id", "result"),
    *("platform", "llm", "project", "canary"),
)
_REPLIES = Key("", "", "")


@dataclass
class Commit:
    """Rows are given with their partition, which decides the epoch that they carry."""

    lease: Lease
    records: pl.DataFrame = field(default_factory=pl.DataFrame)
    tally: bool = False
    _documents: list[tuple[object, ...]] = field(default_factory=list)
    _events: list[tuple[object, ...]] = field(default_factory=list)

    @property
    def events(self) -> int:
        return len(self._events)

    def document(self, partition: int, key: Key, address: Address, slot: int, body: str) -> None:
        row = (*msgspec.structs.astuple(key), *address, slot, body)
        self._documents.append((*row, self.lease.epochs[partition]))

    def reply(self, partition: int, id_: str, reply: Reply) -> None:
        self.document(partition, _REPLIES, ("Reply", id_), 0, msgspec.json.encode(reply).decode())

    def event(self, partition: int, event: Event) -> None:
        evidence = msgspec.json.encode(event.evidence).decode()
        row = (event.id, event.at, event.kind, event.actor, event.summary, evidence)
        self._events.append(
            (*msgspec.structs.astuple(event.key), *row, self.lease.epochs[partition])
        )

    def write(self, store: Store) -> None:
        """Nothing here counts until the last line, so a crash before it leaves no trace."""
        committed, seq = self.lease.seq, self.lease.begin()
        stamp = pl.lit(seq, pl.UInt64).alias("seq")
        if self.tally:
            self._tally(store, committed, seq)
        if len(self.records):
            store.insert(
                "record_rows", _compact(self.records.drop("partition").with_columns(stamp))
            )
            for partition, count, newest in (
                self.records.group_by("partition").agg(pl.len(), pl.max("ts")).rows()
            ):
                position = self.lease.positions[partition]
                position.untallied += count
                position.newest = max(position.newest, newest)
        if self._documents:
            documents = pl.DataFrame(
                self._documents, _DOCUMENT | {"epoch": pl.UInt64}, orient="row"
            )
            store.insert("document_rows", documents.with_columns(stamp))
        if self._events:
            events = pl.DataFrame(self._events, _EVENT | {"epoch": pl.UInt64}, orient="row")
            store.insert("event_rows", events.with_row_index("n").with_columns(stamp))
            for epoch in events["epoch"].unique():
                self.lease.positions[epoch % (1 << PARTITION_BITS)].decided = seq
        self.lease.commit()

    def _tally(self, store: Store, committed: int, seq: int) -> None:
        epochs = self.lease.epochs
        if any(position.untallied for position in self.lease.positions.values()):
            partition, held = f"epoch % {1 << PARTITION_BITS}", "{partitions:Array(UInt16)}"
            store.execute(
                "INSERT INTO tally_rows SELECT * EXCEPT epoch,"
                f" transform({partition}, {held}, {{epochs:Array(UInt64)}}, toUInt64(0)),"
                f" {{seq:UInt64}} FROM untallied WHERE {partition} IN {held}",
                partitions=list(epochs),
                epochs=list(epochs.values()),
                seq=seq,
            )
        for position in self.lease.positions.values():
            position.tallied, position.untallied = committed, 0


def _compact(records: pl.DataFrame) -> pl.DataFrame:
    """As dictionaries, these halve the insert, and ClickHouse keeps them so anyway."""
    records = records.with_columns(
        pl.col(column.name).fill_null("")
        for column in records.select(pl.col(pl.String))
        if column.has_nulls()
    )
    return records.with_columns(
        pl.col(name).cast(pl.Categorical(pl.Categories.random()))
        for name in _FEW_VALUES
        if name in records.columns
    ).rechunk()


def stored_replies(store: Store, ids: list[str]) -> dict[str, Reply]:
    """The committed replies to those of these inputs that have one."""
    replies = "collection = 'Reply' AND workspace = '' AND scope = '' AND name = ''"
    replies += f" AND id IN {many(ids)}"
    # Mostly there is none, which the table says in a quarter of the time that the view takes.
    if not ids or not store.rows(f"SELECT 1 FROM document_rows WHERE {replies} LIMIT 1"):
        return {}
    rows = store.rows(f"SELECT id, body FROM documents WHERE {replies}")
    return {id_: msgspec.json.decode(body, type=Reply) for id_, body in rows}
