"""What every decoder produces: one row of text per record, not yet checked.

A frame has a String column for each known field that any of its records gives, and:

- `extra`: the unknown fields, as a JSON object;
- `_raw`: the record as JSON text, if the decoder has that at no cost;
- `_reason`: why the record cannot be counted, if that is already known;
- `_id`, `_origin`: for a record that has been rejected before, what it is listed as;
- `_trimmed`: present if the rows have been through `trimmed`, or had no need to;
- `_ts`: the time to use when the record gives none, if its door has one;
- any other column that starts with `_`, for `Source.place` to use.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

import polars as pl

from skillstream.records import Assignment, Report, Signal

STORED = tuple(dict.fromkeys(("type", *Report.__struct_fields__, *Assignment.__struct_fields__)))
SIGNAL_ONLY = tuple(name for name in Signal.__struct_fields__ if name not in STORED)
AMOUNTS = ("duration_ms", "cost_usd")
NUMERIC = ("ts", *AMOUNTS)
SHOWN_CHARACTERS = 60
_SPELLINGS = {name.replace("_", ""): name for name in STORED + SIGNAL_ONLY}


@dataclass(frozen=True, kw_only=True)
class Source:
    """Where some records came from, and what their door allows them to say."""

    name: str
    """Shown before each record's place: a file's name, or a topic's."""
    workspace: str
    """For records that name none."""
    place: pl.Expr = field(default_factory=lambda: pl.format("line {}", "_line"))
    identity: str | None = None
    """With its place and content, this gives an id to a record that has none. Default: `name`."""
    folder: str = ""
    """Added to that for a record with no time either, which has less to tell it from another."""
    confined: bool = True
    """Whether a record that names another workspace is rejected."""
    agent: str | None = None
    """The only agent that the records may speak for."""
    fleet: str | None = None
    """The fleet to which their agents belong."""
    judge: str | None = None
    """Who a signal is `by`, unless it is `trusted` and names someone."""
    trusted: bool = False
    """Whether a maintainer sent them."""
    rereadable: bool = False
    """Whether the same records may come again much later, as a file's do."""
    oldest: datetime | None = None
    """Earlier reports are past retention, and are rejected."""


def field_name(key: str) -> str:
    """`Skill Name`, `skill-name` and `skillName` all mean `skill_name`. Other keys are kept."""
    return _SPELLINGS.get(spelling(key), key)


@lru_cache(maxsize=4096)
def spelling(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()


def column(rows: pl.DataFrame, name: str) -> pl.Expr:
    """The column, or nulls if no record has it."""
    return pl.col(name) if name in rows.columns else pl.lit(None, pl.String).alias(name)


def trimmed(rows: pl.DataFrame) -> pl.DataFrame:
    """Spaces around a value mean nothing, and empty means absent."""
    names = [name for name in STORED if name in rows]
    rows = rows.with_columns(pl.col(name).str.strip_chars() for name in names)
    return rows.with_columns(
        pl.when(pl.col(name) != "").then(name) for name in names if (rows[name] == "").any()
    )


def shown(value: pl.Expr) -> pl.Expr:
    """A value as a message quotes it: short, and on one line."""
    return pl.format("'{}'", value.str.slice(0, SHOWN_CHARACTERS).str.replace_all(r"\p{C}", " "))
