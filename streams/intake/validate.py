"""From rows of text to typed records and rejections. Every door and format comes through here."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple, get_args

import polars as pl

from skillstream import limits
from skillstream.records import Action, Outcome, Result
from streams.intake import rules, times
from streams.intake.identity import identified
from streams.intake.rejections import rejections
from streams.intake.rows import AMOUNTS, STORED, Source, column, shown, trimmed
from streams.intake.rules import Rule

_CHOICES = {
    "type": ("report", "assignment", "signal"),
    "result": get_args(Result),
    "improvement_action": get_args(Action),
    "outcome": get_args(Outcome),
}
_LONG = ("task", "improvement", "error", "note")
_NAMES = tuple(name for name in STORED if name not in (*_CHOICES, *AMOUNTS, *_LONG, "ts"))


class Checked(NamedTuple):
    """`records` fits the table `record_rows`, and `rejected` the table of that name.

    `signals` have a typed `ts`, an `id` and a `workspace`; their own fields are still in `extra`.
    """

    records: pl.DataFrame
    signals: pl.DataFrame
    rejected: pl.DataFrame


def validate(rows: pl.DataFrame, source: Source, now: datetime) -> Checked:
    rows = _tidy(rows)
    rows = rows.with_columns(
        *(
            pl.col(name).cast(pl.Float64, strict=False).alias(f"_{name}")
            for name in AMOUNTS
            if name in rows
        ),
        _parsed=times.parse(rows["ts"]) if "ts" in rows else pl.lit(None, times.TIME),
    )
    good, bad = rules.apply(rows, _rules(rows, source))
    received = pl.lit(now, times.TIME)
    good = identified(good, source).with_columns(
        *(pl.col(f"_{name}").alias(name) for name in AMOUNTS if name in good),
        column(good, "type").fill_null("report"),
        column(good, "workspace").fill_null(source.workspace),
        ts=pl.coalesce("_parsed", *(["_ts"] if "_ts" in good else []), received),
        received=received,
    )
    if source.fleet is not None and "agent_id" in good:
        prefix = f"{source.fleet}/"
        good = good.with_columns(agent_id=prefix + pl.col("agent_id").str.strip_prefix(prefix))
    signal = good["type"] == "signal"
    records = good.filter(~signal) if signal.any() else good
    records = records.select(name for name in (*STORED, "extra", "received") if name in records)
    if "result" in records and (records["result"] == "failure").any():
        records = records.with_columns(pl.col("result").replace("failure", "fail"))
    return Checked(records, good.filter(signal), rejections(bad, source, now))


def _tidy(rows: pl.DataFrame) -> pl.DataFrame:
    """The case of a choice means nothing."""
    rows = rows if "_trimmed" in rows else trimmed(rows)
    return rows.with_columns(
        pl.col(name).str.to_lowercase().str.replace_all("[ -]", "_")
        for name, choices in _CHOICES.items()
        if name in rows and not rows[name].is_in(choices).all()
    )


def _rules(rows: pl.DataFrame, source: Source) -> Iterator[Rule]:
    kind = column(rows, "type").fill_null("report")
    yield from rules.one_of(rows, "type", _CHOICES["type"])
    yield from rules.required(rows, ("skill_name", "skill_version", "agent_id"), kind != "signal")
    yield from rules.required(rows, ("result",), kind == "report")
    if "type" in rows:
        yield from rules.required(rows, ("id", "canary"), kind == "assignment")
    for name in ("result", "improvement_action", "outcome"):
        yield from rules.one_of(rows, name, _CHOICES[name])
    yield from rules.short(rows, _NAMES)
    if "ts" in rows and rows["_parsed"].null_count() > rows["ts"].null_count():
        yield from _time_rules()
    for name in AMOUNTS:
        if name in rows:
            number = pl.col(f"_{name}")
            yield Rule(
                pl.col(name).is_not_null() & ~(number.is_finite() & (number >= 0)).fill_null(False),
                pl.format(f"{name}: {{}} is not a number of 0 or more", shown(pl.col(name))),
            )
    if "improvement" in rows:
        size, limit = pl.col("improvement").str.len_chars(), limits.SUGGESTION_CHARACTERS
        yield Rule(
            size > limit,
            pl.format(f"improvement: {{}} characters is over the limit of {limit}", size),
        )
    if source.oldest is not None:
        time = pl.coalesce("_parsed", *(["_ts"] if "_ts" in rows else []))
        kept = f"reports are kept from {source.oldest:%Y-%m-%d %H:%M} UTC"
        reason = pl.lit(f"ts: past retention; {kept}, and an older one might count twice")
        yield Rule((kind != "signal") & (time < source.oldest), reason)
    if source.confined:
        yield from rules.equals(rows, "workspace", source.workspace, "the sender's workspace")
    if source.agent is not None:
        yield from rules.equals(rows, "agent_id", source.agent, "the token's agent")


def _time_rules() -> Iterator[Rule]:
    unread, value = pl.col("ts").is_not_null() & pl.col("_parsed").is_null(), shown(pl.col("ts"))
    yield Rule(
        unread & pl.col("ts").str.contains(times.NUMERIC_DATE),
        pl.format("ts: {} may be day first or month first; use ISO 8601, or --date-order", value),
    )
    years = f"{times.EARLIEST.year} to {times.LATEST.year - 1}"
    advice = "use ISO 8601, or epoch seconds or milliseconds"
    yield Rule(unread, pl.format(f"ts: {{}} is not a time from {years}; {advice}", value))
