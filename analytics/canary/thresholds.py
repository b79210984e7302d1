"""The figures in a canary's rules. docs/canary-method.md states the rules in full."""

from skillstream.model.canary import Guard

ALARM = 20
"""A weighted sum of e-values is an e-value, so all the guards in it share one 5%."""
WEIGHTS: dict[Guard, float] = {
    "failures": 0.86,
    "platform": 0.08,
    "errors": 0.04,
    "duration": 0.01,
    "cost": 0.01,
}
SAMPLE_RATIO = 100
UNASSIGNED = 100
SINGLE_SOURCE = 3
PROOF, PROOF_WITHOUT = 100, 50
END_P, END_P_WITHOUT = 0.04, 0.08
CLEARED, EARLY_DOUBT, END_DOUBT = 0.2, 2, 5
FEWEST_AGENTS = 3


def limit(guard: Guard) -> float:
    """The evidence at which a guard rolls a canary back by itself."""
    if guard in WEIGHTS:
        return ALARM / WEIGHTS[guard]
    return SAMPLE_RATIO if guard == "sample_ratio" else UNASSIGNED
