"""Deciding a canary from all its executions at once, as the pipeline would have look by look."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from analytics.canary import priors, thresholds
from analytics.canary.bets import GAIN, Floats, Integers
from analytics.canary.course import Course
from analytics.canary.evidence import evidence_at
from analytics.canary.executions import Executions, Labels
from processors.canary import rules
from skillstream.model.canary import CanarySettings, Evidence, Finding, Prior

LOOK_SECONDS = 300
_NEARLY_OVER_SECONDS = 3600
_FIRST_CHUNK, _CHUNK_CELLS = 8, 2**20


class Replayed(NamedTuple):
    """`times` are those of the course's looks, in epoch seconds; `look` is the one that decided."""

    finding: Finding
    evidence: Evidence
    course: Course
    times: Floats
    look: int


def replay(executions: Executions, start: float, settings: CanarySettings) -> Replayed:
    """`executions` are in order of time. Those before `start` are history."""
    first = int(np.searchsorted(executions.time, start))
    end = _end(executions.time[first:], start, settings)
    over = len(executions) > first and executions.time[-1] >= end - _NEARLY_OVER_SECONDS
    executions = executions[: np.searchsorted(executions.time, end)]
    course, times = _course(executions, first, start, end, settings)
    stages = _stage(times - start, settings)
    look = _first_verdict(course, stages)
    last = look is None or look == course.looks - 1
    look = course.looks - 1 if look is None else look
    evidence = evidence_at(course, look, bool(last and over))
    finding = rules.decide(evidence, settings, int(stages[look]))
    return Replayed(finding, evidence, course, times, look)


def _end(time: Floats, start: float, settings: CanarySettings) -> float:
    """At low traffic, the first look at which the canary has its executions."""
    planned, longest = (
        start + span.total_seconds() for span in (settings.length, settings.longest)
    )
    if settings.canary_executions == 0:
        return planned
    if len(time) < settings.canary_executions:
        return longest
    enough = time[settings.canary_executions - 1]
    if enough < planned:
        return planned
    return min(longest, float(start + ((enough - start) // LOOK_SECONDS + 1) * LOOK_SECONDS))


def _stage(age: Floats, settings: CanarySettings) -> Integers:
    stage = (age / settings.stage_length.total_seconds()).astype(np.intp)
    return np.minimum(stage, len(settings.canary_stages) - 1)


def _course(
    executions: Executions, first: int, start: float, end: float, settings: CanarySettings
) -> tuple[Course, Floats]:
    """Looks at which nothing is new are left out."""
    rows = _with_platforms_in_order(executions[first:])
    age = rows.time - start
    slot, stage = (age / LOOK_SECONDS).astype(np.intp), _stage(age, settings)
    if not len(rows):
        prior = priors.prior_from(executions, start, settings, 0)
        return Course(rows, settings, [prior], slot, slot, 1, slot, slot, slot), np.array([start])
    opens = np.flatnonzero(np.diff(slot, prepend=-1))
    look = np.repeat(np.arange(len(opens)), np.diff(opens, append=len(rows)))
    frozen: list[Prior] = []
    period, row = np.empty(len(rows), np.intp), 0
    while row < len(rows):
        now = rows.time[row] if row else start
        frozen.append(priors.prior_from(executions[: first + row], now, settings, row))
        period[row:] = len(frozen) - 1
        renewals = opens[opens >= priors.renewal(frozen[-1])]
        row = int(renewals.min(initial=stage.searchsorted(stage[row], "right")))
    course = Course(rows, settings, frozen, period, stage, len(opens), look, look, look)
    return course, np.minimum(start + (slot[opens] + 1.0) * LOOK_SECONDS, end)


def _with_platforms_in_order(rows: Executions) -> Executions:
    """As the pipeline has them: by first appearance in the canary, and at one instant by name."""
    codes, names = rows.platform
    since = np.full(len(names), np.inf)
    np.minimum.at(since, codes, rows.time)
    order = np.lexsort((np.array(names, object), since))
    used = [names[code] for code in order if since[code] < np.inf]
    return replace(rows, platform=Labels(order.argsort()[codes], used))


def _first_verdict(course: Course, stages: Integers) -> int | None:
    """Leaving out each agent is the dear part, so it is done only where the other rules are met."""
    allowed = np.array([rules.may_promote(course.settings, s) for s in range(stages[-1] + 1)])
    alarmed = rules.alarmed(course.outline)
    left = np.flatnonzero(alarmed | (rules.proven(course.outline, False) & allowed[stages]))
    if not len(left):
        return None
    few = _before_enough_agents(course)
    size, largest = _FIRST_CHUNK, max(_CHUNK_CELLS // len(course.executions.agent.names), 1)
    while len(left):
        if alarmed[left[0]]:
            return int(left[0])
        looks, left = left[:size], left[size:]
        scores = course.scores(looks, course.without_each_agent(GAIN, course.settled, looks))
        decided = alarmed[looks] | (looks < few) | rules.proven(scores, True)
        if decided.any():
            return int(looks[decided.argmax()])
        size = min(8 * size, largest)
    return None


def _before_enough_agents(course: Course) -> int:
    """The first look at which enough agents have taken part for any one to be left out."""
    codes, names = course.executions.agent
    joined = np.full(len(names) + thresholds.FEWEST_AGENTS, course.looks)
    np.minimum.at(joined, codes, course.settled)
    return int(np.sort(joined)[thresholds.FEWEST_AGENTS - 1])
