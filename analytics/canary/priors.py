"""What is expected of the next executions, from the ones before.

A prior sizes the bets. It is frozen before the executions that it applies to, so a wrong one
costs speed and never validity.
"""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from analytics.canary.bets import FAILURE, SUCCESS, Floats, Integers
from analytics.canary.executions import Executions, Labels
from skillstream.model.canary import HISTORY, CanarySettings, Prior

RUNGS = np.arange(-3, 4)
"""How far a task's log odds of failure may be put from the skill's."""

_RECENT_SECONDS = 24 * 3600
_ENOUGH = 500
_FIRST_RENEWAL = 20
_NAMED, _NAMED_BYTES = 500, 50_000
_WORTHWHILE = 0.03
"""The least share of the outcomes' variance that tasks or platforms must explain."""


def prior_from(history: Executions, now: float, settings: CanarySettings, seen: int) -> Prior:
    """`history` is in order of time. The canary has `seen` executions so far."""
    if len(history) > HISTORY:
        history = history[-HISTORY:]
    day = int(np.count_nonzero(history.time >= now - _RECENT_SECONDS))
    recent = slice(-max(day, _ENOUGH), None)
    successes, failures, errors = np.bincount(history.outcome[recent], minlength=3).tolist()
    prior = Prior(
        basis=len(history),
        seen=seen,
        risk=(failures + 1) / (successes + failures + 2),
        error_risk=(errors + 1) / (successes + failures + errors + 2),
        duration_ms=_median(history.duration_ms[recent]) if settings.max_duration_ratio else None,
        cost_usd=_median(history.cost_usd[recent]) if settings.max_cost_ratio else None,
    )
    return _sharpened(prior, history)


def renewal(prior: Prior) -> float:
    """The canary's executions at which a prior that had little to go on should be replaced."""
    if prior.basis >= _ENOUGH:
        return np.inf
    return prior.seen + max(_FIRST_RENEWAL, 2 * prior.basis, prior.seen)


def rungs(priors: Sequence[Prior], period: Integers, executions: Executions) -> Integers:
    """Each row's place in `RUNGS`, by the prior of its `period`."""
    places = np.full(len(executions), -RUNGS[0])
    for by, (codes, names) in _facets(executions).items():
        if any(prior.by == by for prior in priors):
            offsets = np.zeros((len(priors), len(names)), np.int8)
            for row, prior in zip(offsets, priors, strict=True):
                if prior.by == by:
                    row[:] = [prior.offsets.get(name, 0) for name in names]
            places += offsets.take(period * len(names) + codes)
    return places


def _facets(executions: Executions) -> dict[Literal["task", "platform"], Labels]:
    return {"task": executions.task, "platform": executions.platform}


def _median(values: Floats) -> float | None:
    given = values[~np.isnan(values)]
    return float(np.median(given)) if len(given) else None


def _sharpened(prior: Prior, history: Executions) -> Prior:
    """Tell tasks apart, or else platforms, if they differ by more than chance."""
    most = _WORTHWHILE
    for by, labels in _facets(history).items():
        explained, offsets = _offsets(labels, history.outcome)
        if explained > most and offsets:
            most, prior = explained, msgspec.structs.replace(prior, by=by, offsets=offsets)
    return prior


def _offsets(labels: Labels, outcome: Integers) -> tuple[float, dict[str, int]]:
    """Each name's rung, after shrinking its rate as a beta-binomial fitted by moments would."""
    if len(labels.names) < 2:
        return 0, {}
    counts = np.bincount(labels.codes * 3 + outcome, minlength=3 * len(labels.names))
    judged = counts[SUCCESS::3] + counts[FAILURE::3]
    (known,) = judged.nonzero()
    n, failed = judged[known], counts[FAILURE::3][known]
    total, failures = int(n.sum()), int(failed.sum())
    if not 0 < failures < total or not 1 < len(n) <= total / 2:
        return 0, {}
    mean = failures / total
    spread = ((failed - n * mean) ** 2 / n).sum() / (mean * (1 - mean)) - (len(n) - 1)
    if spread < 3 * np.sqrt(2 * len(n)):
        return 0, {}
    correlation = min(spread / (total - (n**2).sum() / total - (len(n) - 1)), 0.95)
    weight = 1 / correlation - 1
    shrunk = (failed + weight * mean) / (n + weight)
    odds_ratio = shrunk / (1 - shrunk) * ((1 - mean) / mean)
    steps = np.log(odds_ratio).round().clip(RUNGS[0], RUNGS[-1]).astype(int)
    commonest = np.argsort(-n, kind="stable")[:_NAMED]
    apart = commonest[steps[commonest] != 0]
    names = [labels.names[code] for code in known[apart].tolist()]
    sizes = np.cumsum([len(msgspec.json.encode(name)) for name in names])
    kept = names[: np.searchsorted(sizes, _NAMED_BYTES)]
    return spread / total, dict(zip(kept, steps[apart].tolist(), strict=False))
