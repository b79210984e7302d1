"""From the records of a topic that others write to, to checked rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from operator import attrgetter

import msgspec
import numpy as np
import polars as pl

from skillstream.model.core import DEFAULT_WORKSPACE
from streams.cluster.chunks import Chunk
from streams.cluster.topics import Topics
from streams.intake import json_lines, times
from streams.intake.rows import Source, column, shown
from streams.intake.validate import Checked, validate

_LOT_BYTES = 16 * 1024**2
PLACE = pl.format("partition {}, offset {}, line {}", "_partition", "_offset", "_line")


def source_of(topics: Topics, topic: str, oldest: datetime | None) -> Source:
    workspace = topics.doors[topic]
    return Source(
        name=topic,
        identity=topics.id(topic)[:8],
        place=PLACE,
        workspace=workspace or DEFAULT_WORKSPACE,
        confined=workspace is not None,
        oldest=oldest,
    )


def lots(chunks: Sequence[Chunk]) -> Iterator[list[Chunk]]:
    """Chunks of one topic that are worth decoding together, and few enough to stay in the cache."""
    lot: list[Chunk] = []
    size = 0
    for chunk in sorted((chunk for chunk in chunks if chunk.spans), key=attrgetter("topic")):
        if lot and (chunk.topic != lot[0].topic or size >= _LOT_BYTES):
            yield lot
            lot = []
        size = chunk.size + (size if lot else 0)
        lot.append(chunk)
    if lot:
        yield lot


def check(chunks: Sequence[Chunk], source: Source, bound: Sequence[str], now: datetime) -> Checked:
    """The workspaces in `bound` take records from their own topics alone."""
    rows = json_lines.decode(_lines(chunks))
    if bound and not source.confined:
        given = column(rows, "workspace").str.strip_chars()
        named = pl.when(given != "").then(given).otherwise(pl.lit(source.workspace))
        trespass = named.is_in(bound)
        reason = pl.format("workspace: {} takes records from its own topic alone", shown(named))
        # Listed under the workspace that it names, it could be sent again from there.
        rows = rows.with_columns(
            _reason=pl.when(trespass).then(reason).otherwise(column(rows, "_reason")),
            workspace=pl.when(~trespass).then(given),
        )
    return validate(rows, source, now)


def _lines(chunks: Sequence[Chunk]) -> pl.DataFrame:
    """Each line of each record, with its place, and the record's time in case it gives none."""
    whole, records = pl.concat([chunk.values for chunk in chunks]), _places(chunks)
    with suppress(pl.exceptions.ComputeError):
        text = whole.cast(pl.String)
        if not text.str.contains("\n", literal=True).any():
            return records.with_columns(_raw=text, _line=pl.lit(1))
        if _are_json_lines(text):
            split = text.str.split("\n")
            numbers = pl.int_ranges(1, split.list.len() + 1)
            return records.with_columns(_raw=split, _line=numbers).explode("_raw", "_line")
    values = [_on_one_line(value) if value.find(b"\n", 0, -1) >= 0 else value for value in whole]
    counts = np.array([value.count(b"\n") + 1 for value in values])
    # The empty first line keeps Polars from taking a record for the head of a compressed file.
    lines = json_lines.split(b"\n".join([b"", *values, b""])).slice(1)
    owner = np.repeat(np.arange(len(values)), counts)
    line = np.arange(len(owner)) - (counts.cumsum() - counts)[owner] + 1
    return lines.hstack(records[owner]).with_columns(_line=pl.Series(line))


def _are_json_lines(records: pl.Series) -> bool:
    """Whether each newline ends a line. No single object has one between two braces."""
    several = records.str.contains("}\n{", literal=True)
    plain = several | ~records.str.contains("\n.")
    return plain.all() and not records.str.contains("\r", literal=True).any()


def _places(chunks: Sequence[Chunk]) -> pl.DataFrame:
    spans = np.array([(chunk.partition, *span) for chunk in chunks for span in chunk.spans])
    partition, offset, count, time = spans.T
    first = np.repeat(offset - (count.cumsum() - count), count)
    time = pl.Series(time).clip(0, 2**52).cast(times.TIME)
    plausible = time.set(~time.is_between(times.EARLIEST, times.LATEST), None)
    return pl.DataFrame(
        {
            "_partition": np.repeat(partition, count),
            "_offset": first + np.arange(len(first)),
            "_ts": plausible.gather(np.repeat(np.arange(len(count)), count)),
        }
    )


def _on_one_line(value: bytes) -> bytes:
    """A record may be one object that is set out over several lines."""
    try:
        return msgspec.json.format(value, indent=-1)
    except (ValueError, RecursionError):
        return value
