"""A canary's e-values at each of a series of looks. The pipeline's series has one look."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from analytics.canary import priors
from analytics.canary.bets import (
    CANARY,
    ERROR,
    FAILURE,
    GAIN,
    HARM,
    SHORTFALL,
    SUCCESS,
    SURPLUS,
    Bets,
    Floats,
    Integers,
    shifted,
)
from analytics.canary.executions import Executions, Labels
from skillstream.model.canary import CanarySettings, Prior, Scores

PLATFORMS = 32
"""Platforms beyond this many, in order of appearance, are guarded as one."""
LARGE_PLATFORM = 0.05


@dataclass(frozen=True)
class Course:
    """The arrays have a value for each row of `executions`. A look of `looks` or more is never."""

    executions: Executions
    settings: CanarySettings
    priors: Sequence[Prior]
    period: Integers
    """Which prior applies."""
    stage: Integers
    looks: int
    assigned: Integers
    """The first look that sees the assignment."""
    known: Integers
    """The first look that sees its outcome."""
    settled: Integers
    """The first look that sees the outcomes of all earlier assignments too."""

    @cached_property
    def outline(self) -> Scores[Floats]:
        """The scores at every look, with no agent left out."""
        rows, settings = self.executions, self.settings
        gain = self._total(GAIN, self.risk, self.cell, self.settled)
        appeared = _running(rows.count, self.assigned, self.looks, self.platform) > 0
        by_platform = HARM.e_value(self.harm_by_platform) * appeared
        sizes = _running(rows.count, self.known, self.looks, self.platform)
        large = sizes >= LARGE_PLATFORM * np.maximum(sizes.sum(1, keepdims=True), 1)
        # Weights that sum to under 1 however many platforms are still to appear.
        order = np.arange(1, by_platform.shape[1] + 1)
        return Scores(
            gain=gain,
            gain_without_agent=gain,
            gain_with_errors=self._gain_with_errors(gain),
            harm=HARM.e_value(self.harm_by_platform.sum(1)),
            platforms=by_platform @ (3 / ((order + 2) * (order + 3))),
            worst_platform=by_platform.max(1),
            worst_large_platform=(by_platform * large).max(1),
            errors=self._errors(),
            duration=self._excess("duration_ms", settings.max_duration_ratio),
            cost=self._excess("cost_usd", settings.max_cost_ratio),
            shortfall=self._total(SHORTFALL, self.risk, self.cell, self.assigned),
            surplus=self._total(SURPLUS, self.risk, self.cell, self.assigned),
        )

    def scores(self, looks: Integers, without_each_agent: Floats) -> Scores[Floats]:
        """The scores at these looks, given the gain there `without_each_agent`."""
        chosen = Scores(*(values[looks] for values in msgspec.structs.astuple(self.outline)))
        return msgspec.structs.replace(chosen, gain_without_agent=without_each_agent.min(1))

    def without_each_agent(self, bets: Bets, when: Integers, looks: Integers) -> Floats:
        """E-values as [look, agent], each with that agent's executions left out. `looks` rise."""
        slot = np.searchsorted(looks, np.arange(self.looks + 1))[when]
        steps, rows = self._steps(bets, self.risk), self.executions
        wealth = _wealth(steps, self.cell, rows.count, slot, len(looks), rows.agent)
        return bets.e_value(wealth.sum(1, keepdims=True) - wealth)

    @cached_property
    def stratum(self) -> Integers:
        """Executions of one stratum have the same `share` and `risk`."""
        rung = priors.rungs(self.priors, self.period, self.executions)
        stages = len(self.settings.canary_stages)
        return (self.period * stages + self.stage) * len(priors.RUNGS) + rung

    @cached_property
    def share(self) -> Floats:
        return np.tile(np.repeat(self.settings.canary_stages, len(priors.RUNGS)), len(self.priors))

    @cached_property
    def risk(self) -> Floats:
        stages = len(self.settings.canary_stages)
        risks = np.repeat([prior.risk for prior in self.priors], stages)
        return shifted(risks[:, None], priors.RUNGS).ravel()

    @cached_property
    def cell(self) -> Integers:
        """Each row's place in a flat [stratum, arm, outcome]."""
        return self._first_cell + self.executions.outcome

    @cached_property
    def platform(self) -> Labels:
        codes, names = self.executions.platform
        if len(names) <= PLATFORMS:
            return self.executions.platform
        return Labels(np.minimum(codes, PLATFORMS), [*names[:PLATFORMS], "all others"])

    @cached_property
    def harm_by_platform(self) -> Floats:
        """Log wealth as [look, platform, bet]."""
        return self._harm(self.risk, self.cell, self.platform)

    @cached_property
    def _first_cell(self) -> Integers:
        return (self.stratum * 2 + self.executions.arm) * 3

    @cached_property
    def _late(self) -> Integers:
        """The rows whose outcome is not known at the look that sees their assignment."""
        return np.flatnonzero(self.assigned != self.known)

    @cached_property
    def _error_risk(self) -> Floats:
        return np.repeat([p.error_risk for p in self.priors], len(self.share) // len(self.priors))

    def _errors(self) -> Floats:
        cell = self._first_cell + (self.executions.outcome == ERROR)
        return HARM.e_value(self._harm(self._error_risk, cell)[:, 0])

    def _gain_with_errors(self, gain: Floats) -> Floats:
        """With errors as failures, wherever the canary has more than its share of them."""
        rows = self.executions
        errors = np.flatnonzero(rows.outcome == ERROR)
        if not len(errors) or gain.max() <= 1:
            return gain
        beyond = (rows.arm[errors] - self.share[self.stratum[errors]]) * rows.count[errors]
        excess = _running(beyond, self.settled[errors], self.looks)[:, 0] > 0
        cell = self._first_cell + np.minimum(rows.outcome, FAILURE)
        risk = 1 - (1 - self.risk) * (1 - self._error_risk)
        return np.where(excess, self._total(GAIN, risk, cell, self.settled), gain)

    def _excess(self, measure: str, ratio: float | None) -> Floats:
        """Bets that the canary is above the prior's median, times `ratio`, over its share."""
        if ratio is None:
            return np.zeros(self.looks)
        medians = np.array([getattr(prior, measure) for prior in self.priors], dtype=float)
        limit = medians[self.period] * np.array([1, ratio])[self.executions.arm]
        margin = getattr(self.executions, measure) - limit
        cell = self._first_cell + np.where(np.isnan(margin), ERROR, margin > 0)
        return HARM.e_value(self._harm(np.full(len(self.share), 0.5), cell)[:, 0])

    def _total(self, bets: Bets, risk: Floats, cell: Integers, when: Integers) -> Floats:
        wealth = _wealth(self._steps(bets, risk), cell, self.executions.count, when, self.looks)
        return bets.e_value(wealth[:, 0])

    def _harm(self, risk: Floats, cell: Integers, groups: Labels | None = None) -> Floats:
        """Log wealth on the outcomes that are known, which need not have settled.

        A slower canary has more than its share of open assignments, and their absence alone
        would look like harm. Until they are known, that excess counts as successes.
        """
        steps, rows, late = self._steps(HARM, risk), self.executions, self._late
        wealth = _wealth(steps, cell, rows.count, self.known, self.looks, groups)
        if not len(late):
            return wealth
        stratum, groups = self.stratum[late], groups and groups.take(late)
        excess = (
            rows.count[late] * (rows.arm[late] - self.share[stratum]) / (1 - self.share[stratum])
        )
        success = (stratum * 2 + CANARY) * 3 + SUCCESS
        since, until = (
            _wealth(steps, success, excess, when[late], self.looks, groups)
            for when in (self.assigned, self.known)
        )
        return wealth + np.minimum(since - until, 0)

    def _steps(self, bets: Bets, risk: Floats) -> Floats:
        """What one execution adds to log wealth, as [cell, bet]."""
        return np.log(bets.factors(self.share, risk)).reshape(-1, len(bets.sizes))


def _wealth(
    steps: Floats,
    cell: Integers,
    count: Floats,
    when: Integers,
    looks: int,
    groups: Labels | None = None,
) -> Floats:
    """The sum of the rows' `steps` so far, as [look, group, bet]."""
    slot, width = _slots(when, groups)
    slots = (looks + 1) * width
    if slots * len(steps) > len(cell):
        sums = np.array([np.bincount(slot, step.take(cell) * count, slots) for step in steps.T]).T
    else:  # Many rows are alike, so it pays to count them first.
        counts = np.bincount(slot * len(steps) + cell, count, slots * len(steps))
        sums = counts.reshape(slots, -1) @ steps
    return sums.reshape(looks + 1, width, -1)[:looks].cumsum(0, dtype=float)


def _running(amount: Floats, when: Integers, looks: int, groups: Labels | None = None) -> Floats:
    """The sum of `amount` so far, as [look, group]."""
    slot, width = _slots(when, groups)
    sums = np.bincount(slot, amount, (looks + 1) * width)
    return sums.reshape(-1, width)[:looks].cumsum(0, dtype=float)


def _slots(when: Integers, groups: Labels | None) -> tuple[Integers, int]:
    """Each row's place in a flat [look, group], and the number of groups."""
    if groups is None or len(groups.names) <= 1:
        return when, 1
    return when * len(groups.names) + groups.codes, len(groups.names)
