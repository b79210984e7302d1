"""Bets on an execution's arm, given its outcome.

The coin alone decides the arm, so if the versions are alike no such bet can expect to gain,
whatever the fleet's success rate does. A bet's wealth is then an e-value at any time.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]

BASELINE, CANARY = 0, 1
SUCCESS, FAILURE, ERROR = 0, 1, 2

_LARGEST_LOG = 200.0
"""Capping wealth only lowers it, and keeps it finite."""


def shifted(risk: Floats, by: Floats | Integers) -> Floats:
    """The failure rate whose log odds are `by` higher."""
    return risk / (risk + (1 - risk) * np.exp(-by))


class Bets(NamedTuple):
    """Each size is a guess at how far the canary lowers the log odds of failure."""

    sizes: Floats
    weights: Floats

    def factors(self, share: Floats, risk: Floats) -> Floats:
        """What one execution multiplies wealth by, as [stratum, arm, outcome, bet].

        `risk` is each stratum's expected failure rate. Nothing is staked on an `ERROR`.
        """
        s, q = share[:, None], risk[:, None]
        guess = shifted(q, -self.sizes)
        mixed = s * guess + (1 - s) * q
        table = np.ones((len(share), 2, 3, len(self.sizes)))
        table[:, BASELINE, SUCCESS], table[:, BASELINE, FAILURE] = (1 - q) / (1 - mixed), q / mixed
        table[:, CANARY, SUCCESS] = (1 - guess) / (1 - mixed)
        table[:, CANARY, FAILURE] = guess / mixed
        return table

    def e_value(self, log_wealth: Floats) -> Floats:
        """The weighted sum over the last axis."""
        return np.exp(np.minimum(log_wealth, _LARGEST_LOG)) @ self.weights

    def on_counts(self, counts: Floats, share: Floats, risk: Floats) -> Callable[[float], float]:
        """The e-value of [stratum, arm, outcome] counts, against any difference in rates."""
        factors, judged = self.factors(share, risk), counts[:, :, :ERROR]
        edge = factors[:, CANARY] - factors[:, BASELINE]
        drift = (share * (1 - share))[:, None] * (edge[:, SUCCESS] - edge[:, FAILURE])
        wealth = np.einsum("sao,saob->b", judged, np.log(factors[:, :, :ERROR]))
        sizes = judged.sum((1, 2))
        return lambda at: float(self.e_value(wealth - sizes @ np.log1p(drift * at)))


class ShareBets(Bets):
    """Each size is a guess at what the canary's odds of being assigned have been multiplied by."""

    def factors(self, share: Floats, risk: Floats) -> Floats:
        total = 1 - share[:, None] + share[:, None] * self.sizes
        by_arm = np.stack([1 / total, self.sizes / total], axis=1)
        return np.repeat(by_arm[:, :, None], 3, axis=2)


GAIN = Bets(np.array([0.15, 0.3, 0.6, 1.2]), np.array([0.15, 0.35, 0.35, 0.15]))
HARM = Bets(np.array([-0.15, -0.3, -0.6, -1.2, -2.4]), np.array([0.1, 0.25, 0.3, 0.2, 0.15]))
SHORTFALL = ShareBets(np.array([0.98, 0.95, 0.9, 0.8, 0.5, 0.1]), np.full(6, 1 / 6))
SURPLUS = ShareBets(1 / SHORTFALL.sizes, SHORTFALL.weights)
