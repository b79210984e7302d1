"""The bounds on what agents can do to one another's scores."""

import polars as pl

from analytics import documents
from analytics.store import Store
from analytics.trust import counts, scoring
from analytics.trust.counts import Scope
from analytics.trust.marks import MARKS
from analytics.trust.scoring import LEVEL_WIDTH
from skillstream.model.access import Token
from skillstream.model.core import Role
from skillstream.model.trust import Weights


def scored(store: Store, scope: Scope, totals: pl.DataFrame, weights: Weights) -> pl.DataFrame:
    """`scoring.scored`, but no level rests on one agent, and agents do not decide who is at risk.

    `totals` has a row for each persona or, in order, for each of its `day`s.
    """
    found = scoring.scored(totals, weights)
    tokens = documents.across(store, Token, scope.workspace)
    peers = sorted({token.caller.name for _, token in tokens if token.caller.role is Role.AGENT})
    if not peers:
        return found
    changes = counts.unheard(store, scope, peers, daily="day" in totals)
    if changes.is_empty():
        return found
    of_all, score = pl.col("without") == "", pl.col("score")
    others = (
        _changed(totals, changes)
        .select("row", "without", score=scoring.score(weights))
        .group_by("row")
        .agg(weakest=pl.when(~of_all).then(score).min(), no_peer=pl.when(of_all).then(score).min())
        .collect(engine="streaming")
    )
    beside = found.select(row=pl.row_index()).join(others, "row", "left", maintain_order="left")
    top_of_level = pl.lit(beside["weakest"] // LEVEL_WIDTH + 1) * LEVEL_WIDTH - 1
    held = pl.min_horizontal(score, pl.when(top_of_level < 99).then(top_of_level))
    at_risk = pl.lit(beside["no_peer"]).fill_null(score) < LEVEL_WIDTH
    return found.with_columns(
        score=pl.when(at_risk).then(held.clip(0, LEVEL_WIDTH - 1)).otherwise(held.clip(LEVEL_WIDTH))
    ).with_columns(level=scoring.LEVEL)


def _changed(totals: pl.DataFrame, changes: pl.DataFrame) -> pl.LazyFrame:
    """The counts of each `row` of the totals, `without` each judge who had spoken by then."""
    rows = totals.lazy().with_row_index("row")
    if "day" in totals:
        pairs = _each_day(rows, changes.lazy()).join(rows, "row")
    else:
        pairs = changes.lazy().join(rows, "persona")
    return pairs.select("row", "without", *(pl.col(m) + pl.col(f"{m}_right") for m in MARKS))


def _each_day(rows: pl.LazyFrame, changes: pl.LazyFrame) -> pl.LazyFrame:
    """A judge's changes so far, for each `row` of the persona from that judge's first day on."""
    pair = ("persona", "without")
    places = rows.select("persona", "day", "row", end=pl.max("row").over("persona") + 1)
    until = pl.col("row").shift(-1).over(pair).fill_null(pl.col("end"))
    return (
        changes.join(places, ("persona", "day"))
        .sort("row")
        .select(
            "without",
            pl.col(MARKS).cum_sum().over(pair),
            row=pl.int_ranges("row", until, dtype=pl.UInt32),
        )
        .explode("row")
    )
