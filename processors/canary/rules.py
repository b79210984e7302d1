"""The rules that turn evidence into a verdict. docs/canary-method.md states them in full.

`alarmed` and `proven` take the scores of one look, or arrays of the scores of many.
"""

from typing import Any

from analytics.canary import thresholds
from processors.canary import reasons
from skillstream.model.canary import (
    CanarySettings,
    EndTest,
    Evidence,
    Finding,
    Guard,
    Scores,
    Verdict,
)


def decide(evidence: Evidence, settings: CanarySettings, stage: int) -> Finding:
    """The first rule that matches wins. Evidence with an end test always gets a verdict."""
    if alarmed(evidence.scores):
        return _rollback(evidence, _loudest(evidence.scores), settings)
    if evidence.unassigned.harm >= thresholds.UNASSIGNED:
        return _rollback(evidence, "unassigned", settings)
    if may_promote(settings, stage):
        if proven(evidence.scores, evidence.agents >= thresholds.FEWEST_AGENTS):
            return _win(evidence, reasons.proven(evidence))
        if not evidence.assigned and evidence.unassigned.gain >= thresholds.PROOF:
            return Finding(verdict=Verdict.HOLD, reason=reasons.unassigned_win(evidence))
    if evidence.end is not None:
        return _at_the_end(evidence, evidence.end, settings)
    return _waiting(evidence, settings, stage)


def alarmed(scores: Scores[Any]) -> Any:
    return (sum(alarms(scores).values()) >= thresholds.ALARM) | (
        scores.shortfall >= thresholds.SAMPLE_RATIO
    )


def proven(scores: Scores[Any], guard_agents: bool) -> Any:
    """Before the end, a guard need not sound to stop a promotion: it must have been cleared."""
    met = (scores.gain >= thresholds.PROOF) & (scores.gain_with_errors >= thresholds.PROOF_WITHOUT)
    if guard_agents:
        met &= scores.gain_without_agent >= thresholds.PROOF_WITHOUT
    for doubt in _doubts(scores).values():
        met &= doubt < thresholds.EARLY_DOUBT
    for score in _to_clear(scores).values():
        met &= score <= thresholds.CLEARED
    return met


def may_promote(settings: CanarySettings, stage: int) -> bool:
    return settings.early_promotion or stage == len(settings.canary_stages) - 1


def guarded(scores: Scores[Any]) -> dict[Guard, Any]:
    """The evidence of each guard that has a share in the alarm."""
    return {
        "failures": scores.harm,
        "platform": scores.platforms,
        "errors": scores.errors,
        "duration": scores.duration,
        "cost": scores.cost,
    }


def alarms(scores: Scores[Any]) -> dict[Guard, Any]:
    return {guard: thresholds.WEIGHTS[guard] * score for guard, score in guarded(scores).items()}


def _doubts(scores: Scores[Any]) -> dict[Guard, Any]:
    return {
        "platform": scores.worst_platform,
        "errors": scores.errors,
        "duration": scores.duration,
        "cost": scores.cost,
        "sample_ratio": scores.shortfall,
    }


def _to_clear(scores: Scores[Any]) -> dict[Guard, Any]:
    return {
        "platform": scores.worst_large_platform,
        "duration": scores.duration,
        "cost": scores.cost,
    }


def _loudest(scores: Scores[float]) -> Guard:
    weighted = alarms(scores)
    return (
        max(weighted, key=weighted.__getitem__)
        if sum(weighted.values()) >= thresholds.ALARM
        else "sample_ratio"
    )


def _rollback(evidence: Evidence, guard: Guard, settings: CanarySettings) -> Finding:
    reason, source = reasons.against(guard, evidence, settings), None
    if guard == "failures" and evidence.harm_without_agent < thresholds.SINGLE_SOURCE:
        source = evidence.harm_agent
        reason += f" Single source: the evidence does not stand without {source}."
    return Finding(verdict=Verdict.ROLLBACK, reason=reason, guard=guard, single_source=source)


def _win(evidence: Evidence, reason: str) -> Finding:
    if evidence.agents < thresholds.FEWEST_AGENTS:
        return Finding(verdict=Verdict.HOLD, reason=f"{reason} {reasons.few_agents(evidence)}")
    if evidence.irregular.held_back > evidence.assigned / 2:
        return Finding(verdict=Verdict.HOLD, reason=f"{reason} {reasons.HELD_BACK}")
    if evidence.scores.surplus >= thresholds.SAMPLE_RATIO:
        reason = f"{reason} {reasons.SURPLUS}"
        return Finding(verdict=Verdict.HOLD, reason=reason, guard="sample_ratio")
    return Finding(verdict=Verdict.PROMOTE, reason=reason)


def _at_the_end(evidence: Evidence, end: EndTest, settings: CanarySettings) -> Finding:
    verdict = Verdict.INCONCLUSIVE
    if end.p > thresholds.END_P:
        reason, needed = reasons.undecided(evidence, settings)
        return Finding(verdict=verdict, reason=reason, needed=needed)
    doubts = [
        guard for guard, score in _doubts(evidence.scores).items() if score >= thresholds.END_DOUBT
    ]
    if end.p_with_errors > thresholds.END_P_WITHOUT:
        doubts.append("errors")
    if doubts:
        reason = f"{reasons.AHEAD} {reasons.against(doubts[0], evidence, settings)}"
        return Finding(verdict=verdict, reason=reason, guard=doubts[0])
    if (
        evidence.agents >= thresholds.FEWEST_AGENTS
        and end.p_without_agent > thresholds.END_P_WITHOUT
    ):
        _, needed = reasons.undecided(evidence, settings)
        reason = reasons.one_agent(end.agent, needed)
        return Finding(verdict=verdict, reason=reason, single_source=end.agent, needed=needed)
    return _win(evidence, reasons.passed(evidence, end))


def _waiting(evidence: Evidence, settings: CanarySettings, stage: int) -> Finding:
    scores = evidence.scores
    if scores.gain < thresholds.PROOF:
        return Finding(reason="Not enough evidence yet.") if evidence.seen else Finding()
    if not may_promote(settings, stage):
        return Finding(reason="It is ahead, and may be promoted in the last stage.")
    if (
        evidence.agents >= thresholds.FEWEST_AGENTS
        and scores.gain_without_agent < thresholds.PROOF_WITHOUT
    ):
        agent = evidence.gain_agent
        return Finding(reason=reasons.one_agent(agent, None), single_source=agent)
    guards = [guard for guard, score in _doubts(scores).items() if score >= thresholds.EARLY_DOUBT]
    guards += [guard for guard, score in _to_clear(scores).items() if score > thresholds.CLEARED]
    guard = guards[0] if guards else "errors"
    return Finding(reason=reasons.uncleared(guard), guard=guard)
