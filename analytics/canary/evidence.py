"""What one look at a canary shows."""

import msgspec
import numpy as np

from analytics.canary import tables
from analytics.canary.bets import CANARY, ERROR, FAILURE, GAIN, HARM, Floats, Integers
from analytics.canary.course import PLATFORMS, Course
from analytics.canary.executions import Executions
from skillstream.model.canary import (
    Arm,
    Arms,
    EndTest,
    Evidence,
    PlatformFigures,
    Scores,
    Unassigned,
)

_NO_LEAD = 0.1
"""Above this p there is no lead whose causes are worth probing."""
_TESTED_EXACTLY = 4
"""The agents whose absence weakens the end test most, by its normal approximation."""


def evidence_at(course: Course, look: int, last: bool) -> Evidence:
    """With the end test, if this is the `last` look."""
    rows, at = course.executions, np.array([look])
    known, settled = rows.count * (course.known <= look), rows.count * (course.settled <= look)
    assigned = int(rows.count[course.assigned <= look].sum())
    gain = course.without_each_agent(GAIN, course.settled, at)
    harm = course.without_each_agent(HARM, course.known, at)
    scores = msgspec.structs.astuple(course.scores(at, gain))
    stages = _counts(rows, known, course.stage, len(course.settings.canary_stages))
    strata = _counts(rows, settled, course.stratum, len(course.share))
    return Evidence(
        arms=_arms(stages.sum(0)),
        stages=tuple(map(_arms, stages)),
        platforms=_platforms(course, known, look),
        assigned=assigned,
        open=assigned - int(known.sum()),
        agents=int(np.count_nonzero(np.bincount(rows.agent.codes, settled))),
        scores=Scores(*(float(values[0]) for values in scores)),
        gain_agent=_weakest(rows, gain),
        harm_agent=_weakest(rows, harm),
        harm_without_agent=float(harm.min()),
        difference=tables.difference(strata),
        end=_end_test(course, settled, strata) if last else None,
        sharpened_by=course.priors[int(course.period[course.assigned <= look].max(initial=0))].by,
    )


def interval_at(course: Course, look: int) -> tuple[float, float]:
    rows = course.executions
    strata = _counts(rows, rows.count * (course.settled <= look), course.stratum, len(course.share))
    used = strata.any((1, 2))
    return tables.interval(strata[used], course.share[used], course.risk[used])


def unassigned(reports: Executions, period: Integers, risks: Floats) -> Unassigned:
    """No coin put these reports in their arms, so each platform's own share stands in for it."""
    platforms = PLATFORMS + 1
    stratum = period * platforms + np.minimum(reports.platform.codes, PLATFORMS)
    counts = _counts(reports, reports.count, stratum, len(risks) * platforms)
    judged = counts[:, :, :ERROR].sum(2)
    share = judged[:, CANARY] / np.maximum(judged.sum(1), 1)
    risk = np.repeat(risks, platforms)
    return Unassigned(
        arms=_arms(counts.sum(0)),
        gain=GAIN.on_counts(counts, share, risk)(0),
        harm=HARM.on_counts(counts, share, risk)(0),
    )


def _counts(rows: Executions, weight: Floats, group: Integers, groups: int) -> Floats:
    """As [group, arm, outcome]."""
    flat = np.bincount((group * 2 + rows.arm) * 3 + rows.outcome, weight, groups * 6)
    return flat.reshape(groups, 2, 3).astype(float)


def _arms(counts: Floats) -> Arms:
    return Arms(*(Arm(*arm) for arm in counts.astype(int).tolist()))


def _weakest(rows: Executions, without_each_agent: Floats) -> str | None:
    """The agent without which the least evidence is left."""
    return rows.agent.names[int(without_each_agent.argmin())] if rows.agent.names else None


def _platforms(course: Course, known: Floats, look: int) -> tuple[PlatformFigures, ...]:
    harm = HARM.e_value(course.harm_by_platform[look])
    codes, names = course.platform
    counts = _counts(course.executions, known, codes, len(harm))
    return tuple(
        PlatformFigures(names[index], _arms(counts[index]), float(harm[index]))
        for index in np.flatnonzero(counts.sum((1, 2))).tolist()
    )


def _end_test(course: Course, settled: Floats, strata: Floats) -> EndTest:
    rows, used = course.executions, strata.any((1, 2))
    p = p_with_errors = tables.fisher(strata[used])
    if p > _NO_LEAD:
        return EndTest(p=p)
    strata, share, names = strata[used], course.share[used], rows.agent.names
    group = rows.agent.codes * len(strata) + np.maximum(used.cumsum() - 1, 0)[course.stratum]
    by_agent = _counts(rows, settled, group, len(names) * len(strata))
    without = strata - by_agent.reshape(len(names), *strata.shape)
    likeliest = np.argsort(tables.z_score(without))[:_TESTED_EXACTLY]
    p_without_agent, agent = max((tables.fisher(without[a]), names[a]) for a in likeliest)
    errors = strata[:, :, ERROR]
    if errors[:, CANARY].sum() > errors.sum(1) @ share:
        strata[:, :, FAILURE] += errors
        p_with_errors = tables.fisher(strata)
    return EndTest(p=p, p_without_agent=p_without_agent, agent=agent, p_with_errors=p_with_errors)
