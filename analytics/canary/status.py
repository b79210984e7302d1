"""A canary's state and evidence in plain words. No query and no heavy import."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from analytics.canary import thresholds
from analytics.canary.planning import finish
from analytics.canary.words import compared, points, strength
from skillstream.model.canary import Canary, CanaryStatus, Evidence, Look, Verdict

_OVERDUE = timedelta(minutes=10)
_ENDINGS = {
    Verdict.PROMOTE: "won",
    Verdict.HOLD: "won, for a maintainer to confirm,",
    Verdict.ROLLBACK: "was rolled back",
    Verdict.INCONCLUSIVE: "was inconclusive",
    Verdict.CANCELLED: "was cancelled",
}


def status(canary: Canary, now: datetime, looks: Sequence[Look] = ()) -> CanaryStatus:
    end = None if canary.ended else finish(canary, now)
    lines = [_headline(canary), canary.finding.reason, *_figures(canary)]
    lines += _irregular(canary.evidence)
    if end is not None:
        lines.append(_forecast(canary, end))
        if now - (looked := canary.looked or canary.started) > _OVERDUE:
            lines.append(
                f"These figures are from {looked:%Y-%m-%d %H:%M} UTC."
                " A canary moves on only while `skillstream up` or a worker runs."
            )
    return CanaryStatus(canary=canary, finish=end, summary=tuple(lines), looks=tuple(looks))


def _headline(canary: Canary) -> str:
    trial = f"{canary.version} against {canary.baseline}"
    if canary.ended:
        return f"{trial} {_ENDINGS[canary.verdict]} on {canary.ended:%Y-%m-%d at %H:%M} UTC."
    if canary.closed:
        return f"{trial} takes no more executions, and waits for the last reports."
    stages = len(canary.settings.canary_stages)
    return f"{trial}: stage {canary.stage + 1} of {stages}, {100 * canary.share:g}% of executions."


def _figures(canary: Canary) -> Iterator[str]:
    evidence = canary.evidence
    if evidence.arms.executions and not canary.ended:
        yield f"So far {compared(evidence.arms)}."
        yield (
            f"Evidence of gain is {strength(evidence.scores.gain)}"
            f" and promotes at {thresholds.PROOF}."
            f" Evidence of harm is {strength(evidence.scores.harm)}"
            f" and rolls back at about {thresholds.limit('failures'):.0f}."
        )
    if evidence.difference is not None and evidence.interval is not None:
        low, high = map(points, evidence.interval)
        within = f", within each {evidence.sharpened_by}" if evidence.sharpened_by else ""
        yield (
            f"The difference is {points(evidence.difference)} points{within}."
            f" Anything from {low} to {high} fits the results."
        )
    if evidence.unassigned.arms.canary.executions:
        yield (
            f"In reports with no assignment, {compared(evidence.unassigned.arms)}."
            " These can roll it back, but only a maintainer can promote on them."
        )
    elif evidence.seen and not evidence.assigned:
        yield "No agent has run it. Agents take part through the client or `skillstream run`."


def _irregular(evidence: Evidence) -> Iterator[str]:
    odd = evidence.irregular
    if evidence.open:
        yield f"Assignments that wait for a report: {evidence.open:,}."
    if any(odd.timed_out):
        baseline, canary = odd.timed_out
        yield f"Timed out, and so failed: {canary:,} in the canary, {baseline:,} on the baseline."
    if odd.late:
        yield f"Reports after the time-out: {odd.late:,}. If that is usual, raise canary_timeout."
    if odd.off_coin:
        yield f"Assignments that disagree with the coin: {odd.off_coin:,}."
    if odd.mismatched:
        yield f"Reports from another agent or version than their assignment's: {odd.mismatched:,}."
    if odd.held_back:
        yield f"Assignments that were held back until their report: {odd.held_back:,}."
    if odd.overturned:
        yield f"Successes that another report overturned: {odd.overturned:,}."


def _forecast(canary: Canary, end: datetime) -> str:
    settings = canary.settings
    line = f"It ends by {end:%Y-%m-%d %H:%M} UTC"
    enough = canary.evidence.seen >= settings.canary_executions
    if enough or canary.closed or end <= canary.started + settings.length:
        return f"{line}."
    return (
        f"{line}. Traffic is low, so the last stage runs on towards"
        f" {settings.canary_executions:,} executions."
    )
