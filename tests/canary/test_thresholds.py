from datetime import UTC, datetime

import msgspec
import pytest

from analytics.canary import thresholds
from analytics.canary.status import status
from processors.canary.rules import decide
from skillstream.model.canary import Arm, Arms, Canary, CanarySettings, Evidence, Scores, Verdict

START = datetime(2027, 1, 4, tzinfo=UTC)
NOTHING = Scores(*[0.0] * len(Scores.__struct_fields__))


def verdict(**scores):
    scores = msgspec.structs.replace(
        NOTHING, gain_without_agent=1e6, gain_with_errors=1e6, **scores
    )
    return decide(Evidence(scores=scores, agents=5), CanarySettings(), 0).verdict


@pytest.mark.parametrize(("proof", "alarm", "harm"), [(100, 20, 23), (400, 40, 47)])
def test_status_names_the_thresholds_at_which_the_rules_decide(monkeypatch, proof, alarm, harm):
    monkeypatch.setattr(thresholds, "PROOF", proof)
    monkeypatch.setattr(thresholds, "ALARM", alarm)
    names = dict.fromkeys(("id", "version", "baseline", "salt", "start_event"), "x")
    evidence = Evidence(arms=Arms(Arm(1)))
    canary = Canary(settings=CanarySettings(), started=START, evidence=evidence, **names)
    said = " ".join(status(canary, START).summary)
    assert f"promotes at {proof}." in said
    assert f"rolls back at about {harm}." in said
    assert (verdict(gain=proof - 1), verdict(gain=proof)) == (Verdict.RUNNING, Verdict.PROMOTE)
    assert (verdict(harm=harm - 1), verdict(harm=harm + 1)) == (Verdict.RUNNING, Verdict.ROLLBACK)
