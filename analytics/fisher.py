"""Fisher's exact test. Importing `scipy.stats` for it would add a second to a command."""

from math import lgamma

import numpy as np
from numpy.typing import NDArray


def p_greater(hits: int, trials: int, other_hits: int, other_trials: int) -> float:
    """The one-sided p-value that the first group's share of hits is the higher."""
    all_hits = hits + other_hits
    observed = _log_choose(trials, hits) + _log_choose(other_trials, other_hits)
    observed -= _log_choose(trials + other_trials, all_hits)
    # Each more extreme table moves one hit to the first group.
    misses = trials + other_trials - all_hits
    steps = log_steps(all_hits, misses, trials, hits, min(trials, all_hits))
    return min(float(np.exp(np.cumsum(np.append(observed, steps))).sum()), 1.0)


def log_steps(won: int, lost: int, drawn: int, first: int, last: int) -> NDArray[np.float64]:
    """What each further success among `drawn`, from `first` to `last`, adds to its log chance."""
    k = np.arange(first, last, dtype=float)
    return np.asarray(np.log((won - k) * (drawn - k) / ((k + 1) * (k + (lost - drawn + 1)))))


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
