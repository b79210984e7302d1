"""One look at a live canary."""

from datetime import datetime

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from analytics.canary import priors, queries
from analytics.canary.course import Course
from analytics.canary.evidence import evidence_at, interval_at, unassigned
from analytics.canary.executions import Executions
from analytics.canary.queries import Records
from analytics.store import Store
from skillstream.model.canary import Canary, Evidence, Irregular, Period, Unassigned
from skillstream.model.core import Key


def first_period(store: Store, key: Key, canary: Canary) -> Period:
    after = queries.first_commit(store, key, canary)
    return _period(queries.history(store, key, after), canary, after, canary.started, 0)


def next_period(records: Records, at: datetime, seen: int) -> Period | None:
    """A new one when a stage opens, or when the last had little history to go on."""
    canary, last = records.canary, records.periods[-1]
    same_stage = canary.settings.stage_at(at - canary.started) == last.stage
    if same_stage and seen < priors.renewal(last.prior):
        return None
    commits = (frame["last_seq"].to_numpy() for frame in (records.assigned, records.unassigned))
    after = max(int(seqs.max(initial=last.after)) for seqs in commits)
    return _period(records.history_upto(after), canary, after, at, seen)


def evidence(records: Records) -> Evidence:
    """With the end test, if the canary is closed and every assignment has settled."""
    frame = records.assigned
    rows, open_ = Executions.of(frame), (frame["result"] == "open").to_numpy()
    settled = _settled(records, open_)
    course = Course(
        rows,
        records.canary.settings,
        [period.prior for period in records.periods],
        frame["period"].to_numpy().astype(np.intp),
        frame["stage"].to_numpy().astype(np.intp),
        looks=1,
        assigned=np.zeros(len(frame), np.intp),
        known=open_.astype(np.intp),
        settled=(~settled).astype(np.intp),
    )
    return msgspec.structs.replace(
        evidence_at(course, 0, last=records.canary.closed is not None and bool(settled.all())),
        interval=interval_at(course, 0) if settled.any() else None,
        unassigned=_unassigned(records),
        irregular=_irregular(frame, rows),
    )


def _period(history: pl.DataFrame, canary: Canary, after: int, at: datetime, seen: int) -> Period:
    return Period(
        after=after,
        stage=canary.settings.stage_at(at - canary.started),
        prior=priors.prior_from(Executions.of(history), at.timestamp(), canary.settings, seen),
    )


def _settled(records: Records, open_: NDArray[np.bool]) -> NDArray[np.bool]:
    """The assignments that came before any whose result may still change.

    Successes are known sooner than time-outs, so reading all that is known would favour a canary
    that crashes. Where later verdicts overturn successes, only the time-out settles anything.
    """
    frame = records.assigned
    uptime = frame["uptime"].to_numpy().astype(float)
    settled: NDArray[np.bool] = uptime < uptime[open_].min(initial=np.inf)
    if frame["overturned"].sum():
        settled &= uptime + records.canary.settings.canary_timeout * 3600 <= records.uptime
    return settled


def _unassigned(records: Records) -> Unassigned:
    frame = records.unassigned
    if frame.is_empty():
        return Unassigned()
    risks = np.array([period.prior.risk for period in records.periods])
    return unassigned(Executions.of(frame), frame["period"].to_numpy(), risks)


def _irregular(frame: pl.DataFrame, rows: Executions) -> Irregular:
    missing = (frame["result"] == "timeout").to_numpy()
    baseline, canary = np.bincount(rows.arm[missing], rows.count[missing], 2)
    counted = (name for name in Irregular.__struct_fields__ if name in frame)
    return Irregular(
        timed_out=(int(baseline), int(canary)), **{name: int(frame[name].sum()) for name in counted}
    )
