"""One experiment under a lease: change the parent's files, and score them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import msgspec

from analytics import merges
from effects.missions.meter import Failed, Meter
from effects.missions.proposers import Branch, Brief, Change, Proposer, with_point
from effects.missions.scoring import Scorer
from effects.missions.space import Space
from processors.missions.results import improves
from skillstream import limits
from skillstream.api.missions import CompleteNode
from skillstream.errors import Refused, Unavailable
from skillstream.model.missions import Node, Plan, dollars
from skillstream.model.missions_harness import PARAMETERS, Values, changed, difference
from skillstream.model.missions_results import Lease
from skillstream.skills import Bundle

MOST_SCORES = 3
"""A new best is scored again and, if that gives another figure, a third time."""


@dataclass
class Experiment:
    plan: Plan
    lease: Lease
    files: Callable[[str], Bundle]
    history: Callable[[], Sequence[Node]]
    proposer: Proposer
    scorer: Scorer
    root: Bundle
    outage: Unavailable | None = field(default=None, init=False)
    """Why it failed, if that was no fault of its own."""

    def run(self) -> CompleteNode:
        """Whatever happens, the result says what was spent."""
        lease = self.lease
        meter = Meter(lease.reserved_usd, self.plan.budget_minutes_per_experiment)
        result = CompleteNode(lease.mission, lease.node, agent=lease.agent)
        try:
            files = self._change(result, meter) if lease.parents else self.root
            result.metrics = self._score(files, meter)
            result.metric = result.metrics[self.plan.metric]
        except (Failed, Refused, Unavailable) as error:
            result.error = str(error)[: limits.NOTE_CHARACTERS]
            self.outage = error if isinstance(error, Unavailable) else None
        result.cost_usd = dollars(meter.spent_usd)
        return result

    def _change(self, result: CompleteNode, meter: Meter) -> Bundle:
        brief = self._brief()
        change = _merged(brief) or self.proposer.propose(brief, meter)
        result.summary = change.summary[: limits.NOTE_CHARACTERS]
        child = changed(brief.parent, change.files)
        changes = difference(brief.parent.files, child.files)
        if not changes:
            raise Failed("The proposer changed nothing")
        if locked := brief.harness.locked(changes):
            raise Failed(f"The proposer changed {locked}, which no experiment may change")
        result.files = changes
        result.config = _config(brief, child)
        return child

    def _brief(self) -> Brief:
        parent, *others = map(self.files, self.lease.parents)
        ancestors = map(self.files, self.lease.ancestors)
        branches = list(map(Branch, others, ancestors))
        harness = self.scorer.harness
        return Brief(self.plan, harness, self.lease, parent, self.root, branches, self.history)

    def _score(self, files: Bundle, meter: Meter) -> dict[str, float]:
        """A new best's first figure was picked for being high, so only the later ones count."""
        plan, name = self.plan, self.plan.metric
        first = self.scorer.score(files, meter)
        is_best = plan.value(first[name]) > plan.value(self.lease.best_metric)
        if not (is_best and improves(plan, first[name], self.lease.to_beat)):
            return first
        later = []
        for _ in range(MOST_SCORES - 1):
            meter.restart_clock()
            later.append(self.scorer.score(files, meter))
            if later[0][name] == first[name]:
                return first
        return later[-1] | {name: fmean(each[name] for each in later), "first_score": first[name]}


def _merged(brief: Brief) -> Change | None:
    """The parents' changes together, unless they conflict or add nothing. That costs nothing."""
    if not brief.branches:
        return None
    harness, parent = brief.harness, brief.parent
    apart = {PARAMETERS: None} if harness.parameters else {}
    merged = changed(parent, apart)
    for branch in brief.branches:
        base, theirs = changed(branch.ancestor, apart), changed(branch.files, apart)
        if base != theirs:
            both = merges.merge([base], merges.Side("best", merged), merges.Side("branch", theirs))
            if not isinstance(both, Bundle):
                return None
            merged = both
    changes = difference(changed(parent, apart).files, merged.files)
    if harness.parameters:
        space = Space(harness.parameters)
        start = space.point(harness.values(parent))
        pairs = ([space.point(harness.values(each)) for each in pair] for pair in brief.branches)
        point = space.merge(start, ((files, ancestor) for files, ancestor in pairs))
        changes |= with_point(brief, point) if point != start else {}
    return Change(changes, f"Merge {' and '.join(brief.lease.parents)}") if changes else None


def _config(brief: Brief, child: Bundle) -> Values:
    """The parameters that changed, if they are few enough to list."""
    if not brief.harness.parameters:
        return {}
    space = Space(brief.harness.parameters)
    moved = space.difference(*(space.point(brief.harness.values(f)) for f in (brief.parent, child)))
    return moved if len(msgspec.json.encode(moved)) <= limits.NODE_DETAIL_BYTES // 2 else {}
