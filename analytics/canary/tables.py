"""Tests and estimates on counts by [stratum, arm, outcome]."""

import math
import sys

import numpy as np

from analytics.canary.bets import BASELINE, CANARY, ERROR, GAIN, HARM, SUCCESS, Bets, Floats
from analytics.fisher import log_steps

EXCLUDED_AT = 20.0
"""The interval leaves out a difference once the e-value against it is this large."""
_TAIL = 12
"""Standard deviations beyond which a stratum's probabilities are below rounding error."""


def fisher(counts: Floats) -> float:
    """The exact one-sided p-value for more successes in the canary, given the strata's margins."""
    chances, beyond = np.ones(1), 0
    for (b_won, b_lost), (c_won, c_lost) in counts[:, :, :ERROR].astype(int).tolist():
        first, stratum = _hypergeometric(b_won + c_won, b_lost + c_lost, c_won + c_lost)
        chances, beyond = np.convolve(chances, stratum), beyond + c_won - first
    return min(float(chances[max(beyond, 0) :].sum()), 1.0)


def z_score(counts: Floats) -> Floats:
    """The Mantel-Haenszel approximation to `fisher`, over any leading axes."""
    judged = counts[..., :ERROR]
    arms, outcomes = judged.sum(-1), judged.sum(-2)
    total = np.maximum(arms.sum(-1), 1)
    excess = judged[..., CANARY, SUCCESS] - arms[..., CANARY] * outcomes[..., SUCCESS] / total
    variance = arms.prod(-1) * outcomes.prod(-1) / (total**2 * np.maximum(total - 1, 1))
    return np.asarray(excess.sum(-1) / np.sqrt(np.maximum(variance.sum(-1), 1e-12)))


def difference(counts: Floats) -> float | None:
    """The Mantel-Haenszel difference in success rates. None until a stratum has both arms."""
    arms = counts[:, :, :ERROR].sum(-1)
    both = arms.all(-1)
    if not both.any():
        return None
    rates = counts[both, :, SUCCESS] / arms[both]
    weights = arms[both].prod(-1) / arms[both].sum(-1)
    return float(np.average(rates[:, CANARY] - rates[:, BASELINE], weights=weights))


def interval(counts: Floats, share: Floats, risk: Floats) -> tuple[float, float]:
    """The differences in success rate that neither the bets on gain nor those on harm exclude."""
    from scipy.optimize import brentq

    def edge(bets: Bets, far: float) -> float:
        against = bets.on_counts(counts, share, risk)

        def excess(at: float) -> float:
            """In logs, which are nearly straight, so that the root takes few steps."""
            return math.log(against(at) / EXCLUDED_AT + sys.float_info.min)

        if excess(far) < 0:
            return far
        return -far if excess(-far) > 0 else float(brentq(excess, -1, 1, maxiter=500))

    return edge(GAIN, -1.0), edge(HARM, 1.0)


def _hypergeometric(won: int, lost: int, drawn: int) -> tuple[int, Floats]:
    """The chances of each likely number of successes among `drawn`, and the first such number."""
    total = won + lost
    if min(won, lost, drawn, total - drawn) == 0:
        return (0 if won == 0 else drawn - min(lost, drawn)), np.ones(1)
    mean = drawn * won / total
    reach = _TAIL * (1 + math.sqrt(mean * lost * (total - drawn)) / total)
    first = max(0, drawn - lost, int(mean - reach))
    steps = log_steps(won, lost, drawn, first, min(won, drawn, int(mean + reach)))
    logs = np.zeros(len(steps) + 1)
    logs[1:] = steps.cumsum()
    chances = np.exp(logs - logs.max())
    return first, chances / chances.sum()
