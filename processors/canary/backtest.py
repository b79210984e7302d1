"""Replaying tables of executions, for `canary backtest` and for notebooks."""

from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np
import polars as pl

from analytics.canary.evidence import evidence_at, interval_at
from analytics.canary.executions import Executions
from processors.canary.replay import Replayed, replay
from skillstream.model.canary import Backtest, CanarySettings, Verdict

_DEFAULTS = CanarySettings()


def backtest(
    rows: pl.DataFrame, start: datetime | None = None, settings: CanarySettings = _DEFAULTS
) -> list[Backtest]:
    """The verdict on each `run` of executions, in order of appearance.

    `rows` have `ts`, `agent_id`, `arm` and `result`, and perhaps `run`, `platform`, `task`,
    `duration_ms` and `cost_usd`. A run starts at `start`, or else at its first row.
    """
    verdicts = []
    for name, run in _runs(rows):
        finding, evidence, _, times, look = _replayed(run, start, settings)
        verdicts.append(
            Backtest(
                run=name,
                verdict=Verdict.INCONCLUSIVE
                if finding.verdict is Verdict.HOLD
                else finding.verdict,
                executions=evidence.arms.executions,
                canary_executions=evidence.arms.canary.executions,
                at=datetime.fromtimestamp(times[look], UTC),
                reason=finding.reason,
                needed=finding.needed,
                difference=evidence.difference,
            )
        )
    return verdicts


def looks(
    rows: pl.DataFrame,
    start: datetime | None = None,
    settings: CanarySettings = _DEFAULTS,
    count: int = 50,
) -> pl.DataFrame:
    """One run's evidence at evenly spaced looks, also past its verdict. `rows`: see `backtest`."""
    run = Executions.of(rows.sort("ts", maintain_order=True))
    _, _, course, times, _ = _replayed(run, start, settings)
    points = []
    for look in np.unique(np.linspace(0, course.looks - 1, count).astype(int)).tolist():
        evidence = evidence_at(course, look, last=False)
        low, high = interval_at(course, look)
        points.append(
            {
                "at": datetime.fromtimestamp(times[look], UTC),
                "executions": evidence.arms.executions,
                "canary_executions": evidence.arms.canary.executions,
                "gain": evidence.scores.gain,
                "harm": evidence.scores.harm,
                "difference": evidence.difference,
                "low": low,
                "high": high,
            }
        )
    return pl.DataFrame(points, schema_overrides={"difference": pl.Float64})


def _runs(rows: pl.DataFrame) -> Iterator[tuple[str | None, Executions]]:
    """The columns are converted once, which costs far less than once for each run."""
    executions = Executions.of(rows)
    places = rows.select("ts", run=rows.get_column("run", default=None)).with_row_index()
    runs = places.group_by("run", maintain_order=True).agg(
        pl.col("index").sort_by("ts", maintain_order=True)
    )
    for name, indexes in zip(runs["run"], runs["index"], strict=True):
        yield None if name is None else str(name), executions.alone(indexes.to_numpy())


def _replayed(run: Executions, start: datetime | None, settings: CanarySettings) -> Replayed:
    return replay(run, start.timestamp() if start else run.time[0], settings)
