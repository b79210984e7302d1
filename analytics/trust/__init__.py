"""Trust, derived on read from the stored signals. Pass `Weights.of(environ)` to match the CLI."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import TypeVar

import msgspec
import polars as pl

from analytics import documents
from analytics.store import Store
from analytics.trust import counts, scoring
from analytics.trust.counts import Scope
from analytics.trust.marks import HITS, MARKS, OUTCOMES
from skillstream.model.access import Token
from skillstream.model.core import Role
from skillstream.model.patches import Patch
from skillstream.model.trust import (
    READY_LESSONS,
    READY_OUTCOMES,
    Readiness,
    Score,
    TrustLevel,
    Weights,
)

__all__ = [
    "Scope",
    "at_risk",
    "forecast",
    "history",
    "levels",
    "parts",
    "patches",
    "readiness",
    "scores",
    "typed",
]

S = TypeVar("S", bound=msgspec.Struct)

RISK_WINDOW = timedelta(days=90)
_CLOCK_SKEW = timedelta(days=1)
_DEFAULTS = Weights()


def scores(store: Store, scope: Scope, weights: Weights = _DEFAULTS) -> pl.DataFrame:
    """The fields of `Score`, highest first. A named persona with no signal has 50."""
    found = counts.by_persona(store, scope)
    if found.is_empty() and scope.persona is not None:
        found = found.clear(1).fill_null(0).with_columns(persona=pl.lit(scope.persona))
    found = scoring.scored(found, weights)
    if unswayed := _without_peers(store, scope, found):
        other = scoring.scored(counts.by_persona(store, unswayed), weights)
        beside = found.select("persona").join(other, "persona", "left", maintain_order="left")
        found = scoring.spared(found, beside["score"])
    return found.sort("score", "evidence_count", "persona", descending=(True, True, False))


def _without_peers(store: Store, scope: Scope, found: pl.DataFrame) -> Scope | None:
    """Where to get a second opinion on those at risk: a peer's word alone brands nobody."""
    low = tuple(found.filter(scoring.IS_AT_RISK)["persona"].unique())
    tokens = documents.across(store, Token, scope.workspace) if low else []
    peers = {token.caller.name for _, token in tokens if token.caller.role is Role.AGENT}
    return replace(scope, among=low, unheard=tuple(peers)) if peers else None


def levels(scores: pl.DataFrame) -> pl.DataFrame:
    """How many `personas` each level has, and how many of them have `insufficient` evidence."""
    every = pl.DataFrame({"level": list(TrustLevel)[::-1]}, {"level": scoring.LEVELS})
    found = scores.group_by("level").agg(
        personas=pl.len(), insufficient=pl.col("sufficient_evidence").not_().sum()
    )
    return every.join(found, on="level", how="left", maintain_order="left").fill_null(0)


def parts(store: Store, scope: Scope, weights: Weights = _DEFAULTS) -> pl.DataFrame:
    """`persona` and the fields of `Part`."""
    return scoring.parts(counts.by_persona(store, scope), weights)


def history(store: Store, scope: Scope, weights: Weights = _DEFAULTS) -> pl.DataFrame:
    """Each persona's score at the end of each `day` with a signal, by the signals standing now."""

    def daily(scope: Scope) -> pl.DataFrame:
        so_far = counts.by_day(store, scope).with_columns(pl.col(MARKS).cum_sum().over("persona"))
        return scoring.scored(so_far, weights)

    found = daily(scope)
    if unswayed := _without_peers(store, scope, found):
        days = found.select("persona", "day")
        beside = days.join_asof(daily(unswayed), on="day", by="persona", check_sortedness=False)
        return scoring.spared(found, beside["score"])
    return found


def forecast(
    store: Store, scope: Scope, at: datetime, weights: Weights = _DEFAULTS
) -> pl.DataFrame:
    """The scores as they were `at` a time, beside the `later_outcomes` and `later_hits`."""
    later = counts.by_persona(store, replace(scope, since=at)).select(
        "persona", later_outcomes=pl.sum_horizontal(OUTCOMES), later_hits=pl.sum_horizontal(HITS)
    )
    then = scores(store, replace(scope, before=at), weights)
    return then.join(later, on="persona", how="left", maintain_order="left").fill_null(0)


def at_risk(store: Store, workspace: str, now: datetime, weights: Weights = _DEFAULTS) -> set[str]:
    """Those whose recent confirmed signals put them at the lowest level."""
    recent = Scope(workspace, confirmed=True, since=now - RISK_WINDOW, before=now + _CLOCK_SKEW)
    found = scores(store, recent, weights)
    return set(found.filter(level=TrustLevel.AT_RISK.value)["persona"])


def patches(store: Store, workspace: str) -> list[Patch]:
    """The patches that have been proposed or applied."""
    return [patch for _, patch in documents.across(store, Patch, workspace)]


def readiness(store: Store, scope: Scope, weights: Weights = _DEFAULTS) -> Readiness:
    found = scores(store, scope, weights)
    lessons, outcomes = found.select("lessons", "outcomes").sum().row(0)
    return Readiness(
        ready=lessons >= READY_LESSONS or outcomes >= READY_OUTCOMES,
        lessons=lessons,
        outcomes=outcomes,
        progress=f"{lessons}/{READY_LESSONS} lessons, {outcomes}/{READY_OUTCOMES} outcomes",
        scores=typed(found, Score),
    )


def typed(frame: pl.DataFrame, kind: type[S]) -> list[S]:
    """The rows of one of these frames, as the API gives them."""
    decode = msgspec.json.Decoder(kind).decode_lines
    return decode(frame.write_ndjson())
