"""Fisher's exact test. Importing `scipy.stats` for it would add a second to a command."""

from math import lgamma

import numpy as np


def p_greater(hits: int, trials: int, other_hits: int, other_trials: int) -> float:
    """The one-sided p-value that the first group's share of hits is the higher."""
    all_hits = hits + other_hits
    observed = _log_choose(trials, hits) + _log_choose(other_trials, other_hits)
    observed -= _log_choose(trials + other_trials, all_hits)
    # Each more extreme table moves one hit to the first group.
    k = np.arange(hits, min(trials, all_hits), dtype=float)
    ratios = (trials - k) * (all_hits - k) / ((k + 1) * (other_trials - all_hits + k + 1))
    return min(float(np.exp(np.cumsum(np.append(observed, np.log(ratios)))).sum()), 1.0)


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
