"""The one way to ClickHouse, whether it is a server or chDB in this process."""

import base64
import queue
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, cast

import clickhouse_connect
import msgspec
import polars as pl
from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import DatabaseError, OperationalError
from clickhouse_connect.driver.httpclient import HttpClient

from skillstream.errors import Refused, Unavailable

EMBEDDED_DATABASE = "skillstream"

SESSION: dict[str, int | str] = {
    # An insert is on disk when it returns, and one that repeats an earlier block still counts.
    "async_insert": 0,
    "deduplicate_insert": "disable",
    # A filter on the commit chain has the same text and another meaning after every commit.
    "use_query_condition_cache": 0,
    "max_query_size": 256 * 1024**2,
}
_LARGE_RESULT: dict[str, int | str] = {
    "output_format_arrow_low_cardinality_as_dictionary": 1,
    "output_format_arrow_compression_method": "none",
    # Each block of a result has a fixed cost, and a selective read would make many small ones.
    "preferred_block_size_bytes": 32 * 1024**2,
    "max_threads": 1,
}
_PASSING = frozenset(
    {"MEMORY_LIMIT_EXCEEDED", "NOT_ENOUGH_SPACE", "TOO_MANY_PARTS", "TOO_MANY_SIMULTANEOUS_QUERIES"}
)


def embedded_path(folder: Path) -> str:
    """What chDB is given to open a folder."""
    if "?" in str(folder):
        raise Refused(f"chDB cannot open {folder}, for the '?' in it. Change SKILLSTREAM_HOME.")
    config = Path(__file__).with_name("embedded.xml")
    return f"file:{folder.resolve()}?config-file={config}&users_config={config}"


def http_client(dsn: str) -> Client:
    client = clickhouse_connect.get_client(
        dsn=dsn, settings=SESSION, autogenerate_session_id=False, dedicated_pool=True
    )
    # After a TLS error, urllib3 would send an insert again that may have been stored.
    cast(HttpClient, client).http_retries = 0
    return client


class Store:
    """Safe to share between threads. Raises `Unavailable` when trying again later may work.

    Values reach SQL only as parameters: `{name:Type}` in the text and `name=` in the call.
    """

    def __init__(self, connect: Callable[[], Client], place: str) -> None:
        self._connect = connect
        self._place = place
        self._idle: queue.LifoQueue[Client] = queue.LifoQueue()

    @classmethod
    def embedded(cls, folder: Path) -> Self:
        """Open chDB. Only one process may have a folder open, and a process only one folder."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)

        def connect() -> Client:
            client = clickhouse_connect.get_client(
                interface="chdb", path=embedded_path(folder), settings=SESSION
            )
            client.command(f"CREATE DATABASE IF NOT EXISTS {EMBEDDED_DATABASE}")
            client.database = EMBEDDED_DATABASE
            return client

        return cls(connect, str(folder))

    @classmethod
    def remote(cls, dsn: str) -> Self:
        """Connect over ClickHouse's HTTP interface. Options, such as TLS, go in the DSN's query."""
        return cls(lambda: http_client(dsn), dsn.rpartition("@")[2].partition("?")[0])

    def frame(self, sql: str, /, **parameters: Any) -> pl.DataFrame:
        with self.client() as client:
            return pl.read_ipc_stream(client.raw_query(sql, parameters, fmt="ArrowStream"))

    def large_frame(self, sql: str, /, **parameters: Any) -> pl.DataFrame:
        """In one chunk, and with `LowCardinality` columns as categoricals, at half the cost."""
        import pyarrow as pa

        with self.client() as client:
            stream = client.raw_query(sql, parameters, _LARGE_RESULT, fmt="ArrowStream")
        # Polars' own reader refuses a dictionary that grows from block to block.
        return pl.DataFrame(pa.ipc.open_stream(stream).read_all()).rechunk()

    def rows(self, sql: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
        return self.frame(sql, **parameters).rows()

    def execute(self, sql: str, /, **parameters: Any) -> None:
        with self.client() as client:
            client.command(sql, parameters)

    def insert(self, table: str, rows: pl.DataFrame) -> None:
        """Columns that are left out, and nulls, take the table's defaults."""
        if rows.is_empty():
            return
        with self.client() as client:
            # Given bytes, the client would send them again if the answer were lost.
            client.raw_insert(table, rows.columns, _as_arrow(rows), fmt="ArrowStream")

    def close(self) -> None:
        """Close the idle connections. A later query opens a new one."""
        with suppress(queue.Empty):
            while True:
                self._idle.get_nowait().close()

    @contextmanager
    def client(self) -> Iterator[Client]:
        """A connection for this thread alone, since one cannot run two queries at once."""
        try:
            client = self._borrow()
            try:
                yield client
            finally:
                self._idle.put(client)
        except DatabaseError as error:
            if isinstance(error, OperationalError):
                self.close()
            if isinstance(error, OperationalError) or error.name in _PASSING:
                raise self._unavailable(error) from error
            raise

    def _borrow(self) -> Client:
        try:
            return self._idle.get_nowait()
        except queue.Empty:
            try:
                return self._connect()
            except DatabaseError as error:
                raise self._unavailable(error) from error

    def _unavailable(self, error: DatabaseError) -> Unavailable:
        return Unavailable(
            f"ClickHouse at {self._place} is not available ({error.name or 'no answer'}). "
            "Check that it is running, and check SKILLSTREAM_CLICKHOUSE."
        )


class _Pieces(list[bytes]):
    """A file that keeps each write apart. One large buffer would be faulted in for every insert."""

    closed = False
    write = list.append


def _as_arrow(rows: pl.DataFrame) -> Generator[bytes, None, None]:
    """ClickHouse reads a column twice as fast when it is told that there is no null in it."""
    import pyarrow as pa

    table = rows.to_arrow(compat_level=pl.CompatLevel.oldest())
    schema = pa.schema(field.with_nullable(rows[field.name].has_nulls()) for field in table.schema)
    pieces = _Pieces()
    with pa.ipc.new_stream(pieces, schema) as writer:
        writer.write_table(pa.table(table.columns, schema))
    return (bytes(piece) for piece in pieces)


def many(values: Sequence[object], element: str = "String") -> str:
    """A subquery for `IN`, for lists too long to be a parameter. Base64 keeps the values inert."""
    encoded = base64.b64encode(msgspec.json.encode(values)).decode()
    return f"(SELECT arrayJoin(JSONExtract(base64Decode('{encoded}'), 'Array({element})')))"
