"""Matching a canary's reports to its assignments, and counting the executions that are alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

import polars as pl

from skillstream.model.canary import Canary, Period

_DELAY = pl.col("received") - pl.col("ts")
_PROMPT, _SLOW = timedelta(seconds=30), timedelta(seconds=60)
_IRREGULAR = ("late", "off_coin", "mismatched", "held_back", "overturned")


class Matched(NamedTuple):
    """Each row stands for `count` executions, from `ts` on and up to the commit `last_seq`."""

    assigned: pl.DataFrame
    """`arm` is the coin's. `result` may also be `timeout` or `open`."""
    unassigned: pl.DataFrame
    """Reports with no assignment or one that defies the coin. `arm` is the version's."""


@dataclass(frozen=True)
class Matcher:
    canary: Canary
    periods: Sequence[Period]
    uptime: int

    def match(self, records: pl.DataFrame) -> Matched:
        assigns = records["assigns"].cast(pl.Boolean)
        assignments, reports = self._assignments(records.filter(assigns)), records.filter(~assigns)
        defiant = assignments.filter("off_coin")["link"].to_list()
        loose = reports.filter(reports["link"].is_in(["", *defiant]))
        return Matched(self._assigned(assignments, reports), self._unassigned(loose))

    def _assignments(self, rows: pl.DataFrame) -> pl.DataFrame:
        """One names the stage whose share its client used, which may be behind the clock's."""
        canary, shares = self.canary, self.canary.settings.canary_stages
        age = (pl.col("received") - canary.started).dt.total_milliseconds()
        length = max(canary.settings.stage_length // timedelta(milliseconds=1), 1)
        reached = (age // length).clip(0, len(shares) - 1)
        labels = {canary.label(stage): stage for stage in range(len(shares))}
        named = pl.col("canary").replace_strict(labels, default=None, return_dtype=pl.Int64)
        stage = pl.when(pl.col("canary") == canary.id).then(reached).otherwise(named)
        coin = pl.col("draw") < pl.lit(pl.Series(shares) * 2**32).gather(pl.col("stage"))
        due = pl.when(coin).then(pl.lit(canary.version)).otherwise(pl.lit(canary.baseline))
        return (
            rows.with_columns(stage=stage)
            .filter(pl.col("stage") <= reached, self._in_time, pl.col("link").is_first_distinct())
            .with_columns(coin=coin, off_coin=pl.col("skill_version") != due)
        )

    def _assigned(self, assignments: pl.DataFrame, reports: pl.DataFrame) -> pl.DataFrame:
        """Of several reports, a failure outranks a success, and a success an error."""
        priors = (period.prior for period in self.periods)
        tasks = [task for prior in priors if prior.by == "task" for task in prior.offsets]
        expired = pl.col("uptime") + self._timeout <= self.uptime
        late = pl.col("own") & ~pl.col("timely")
        ranked = {"fail": "failed", "success": "succeeded", "error": "timely"}
        result = pl.coalesce(
            *(pl.when(flag).then(pl.lit(name)) for name, flag in ranked.items()),
            pl.when(late | expired).then(pl.lit("timeout")).otherwise(pl.lit("open")),
        )
        platform = pl.when(pl.col("platform") != "").then("platform").otherwise("reported_platform")
        executions = self._outcomes(assignments, reports).with_columns(
            late=late,
            overturned=pl.col("failed") & pl.col("succeeded"),
            arm=_arm(pl.col("coin")),
            task=pl.when(pl.col("task").is_in(tasks)).then("task").otherwise(pl.lit("")),
            platform=platform.fill_null(""),
            result=result,
        )
        alike = ("uptime", "stage", "agent_id", "task", "duration_ms", "cost_usd")
        return self._counted(executions, alike, _IRREGULAR)

    def _outcomes(self, assignments: pl.DataFrame, reports: pl.DataFrame) -> pl.DataFrame:
        """A report counts only from the assignment's agent, on its version, within the time-out."""

        def reported(name: str) -> pl.Expr:
            return pl.col(f"{name}_right")

        settings = self.canary.settings
        own = (reported("agent_id") == pl.col("agent_id")) & (
            reported("skill_version") == pl.col("skill_version")
        )
        waited = reported("uptime").cast(pl.Int64) - pl.col("uptime")
        timely, result = pl.col("timely"), reported("result")
        prompt = (reported("received") - reported("ts")).abs() < _PROMPT
        flags = {
            "failed": timely & result.is_in(["fail", "partial"]),
            "succeeded": timely & (result == "success"),
            "held_back": own & (reported("seq") <= pl.col("seq")) & prompt & (_SLOW < _DELAY),
        }
        guarded = {"duration_ms": settings.max_duration_ratio, "cost_usd": settings.max_cost_ratio}
        values = {
            name: pl.when(timely & (ratio is not None)).then(reported(name))
            for name, ratio in guarded.items()
        }
        values["reported_platform"] = pl.when(own).then(reported("platform"))
        summed = (
            assignments.join(reports, on="link")
            .with_columns(own=own, timely=own & (waited.abs() < self._timeout))
            .select("link", "own", "timely", mismatched=~pl.col("own"), **flags, **values)
            .group_by("link")
            .agg(pl.any("own", "timely", *flags), pl.sum("mismatched"), pl.max(*values))
        )
        return (
            assignments.drop(guarded)
            .join(summed, on="link", how="left")
            .with_columns(pl.col("own", "timely", *flags).fill_null(False))
        )

    def _unassigned(self, reports: pl.DataFrame) -> pl.DataFrame:
        version, canary = pl.col("skill_version"), self.canary
        reports = reports.filter(version.is_in([canary.version, canary.baseline]), self._in_time)
        return self._counted(reports.with_columns(arm=_arm(version == canary.version)))

    def _counted(
        self, executions: pl.DataFrame, alike: Sequence[str] = (), summed: Sequence[str] = ()
    ) -> pl.DataFrame:
        afters = pl.Series([period.after for period in self.periods], dtype=pl.UInt64)
        period = afters.search_sorted(executions["seq"], "left").cast(pl.Int64) - 1
        keys = ["platform", "period", "arm", "result", *alike]
        return (
            executions.with_columns(period=period)
            .group_by(keys)
            .agg(
                *map(pl.sum, summed), ts=pl.min("received"), last_seq=pl.max("seq"), count=pl.len()
            )
            .cast({pl.Categorical: pl.String})
            .sort("ts", *keys)
        )

    @property
    def _in_time(self) -> pl.Expr:
        closed = self.canary.closed or self.canary.ended
        return pl.lit(True) if closed is None else pl.col("received") <= closed

    @property
    def _timeout(self) -> float:
        return self.canary.settings.canary_timeout * 3600


def _arm(on_trial: pl.Expr) -> pl.Expr:
    return pl.when(on_trial).then(pl.lit("canary")).otherwise(pl.lit("baseline"))
