"""A canary's life: its stages, the pace of its looks, and its end."""

from datetime import datetime, timedelta

from processors.canary import chart, rules
from processors.canary.commands import Cancel, Due, LookAt, Looked, Observed, Start
from processors.evolution.commands import CanaryEnded
from processors.turn import Turn
from skillstream.model.canary import Canary, CanaryPeriods, Finding, Verdict
from skillstream.model.core import Job

LOOK = "canary-look"
"""The name of both the job and the timer."""

# A look reads all the canary's records, and each new one changes less, so looks grow rarer.
_SHORTEST_PAUSE = timedelta(seconds=10)
_PAUSE_PER_EXECUTION = timedelta(milliseconds=2)
_SHORTEST_WAIT = timedelta(seconds=30)
_LONGEST_WAIT = timedelta(minutes=5)


def start(turn: Turn, command: Start) -> None:
    cancel(turn, Cancel(f"{command.version} took its place."))
    share = command.settings.canary_stages[0]
    event = turn.emit(
        "canary.started",
        f"{command.version} runs beside {command.baseline}, on {100 * share:g}% of executions.",
        canary=command.id,
        version=command.version,
        baseline=command.baseline,
        settings=command.settings,
    )
    canary = Canary(
        id=command.id,
        version=command.version,
        baseline=command.baseline,
        salt=turn.new_id(),
        settings=command.settings,
        started=turn.now,
        start_event=event.id,
    )
    turn.state.put(canary)
    _set_timer(turn, canary)


def cancel(turn: Turn, command: Cancel) -> None:
    if canary := _running(turn):
        canary.finding = Finding(verdict=Verdict.CANCELLED, reason=command.reason)
        _end(turn, canary, "canary.cancelled")


def observed(turn: Turn, _: Observed) -> None:
    job = turn.state.get(Job, LOOK)
    if (job is None or job.next is None) and (canary := _running(turn)):
        # The outstanding look may have read its records already, so one more follows it.
        _ask_for_look(turn, canary, _pause(canary))


def due(turn: Turn, _: Due) -> None:
    if canary := _running(turn):
        _ask_for_look(turn, canary, timedelta())


def looked(turn: Turn, command: Looked) -> None:
    canary = turn.state.all(Canary)[command.canary]
    if command.periods:
        known = turn.state.get(CanaryPeriods, canary.id) or CanaryPeriods(id=canary.id)
        turn.state.put(CanaryPeriods(id=canary.id, periods=known.periods + command.periods))
    stage = max(canary.stage, canary.settings.stage_at(command.at - canary.started))
    canary.evidence, canary.looked = command.evidence, turn.now
    canary.finding = rules.decide(command.evidence, canary.settings, stage)
    turn.state.put(canary)
    chart.add_look(turn.state, canary, turn.now)
    if canary.verdict is not Verdict.RUNNING:
        _end(turn, canary, "canary.decided")
        return turn.then(CanaryEnded(canary.id))
    if stage > canary.stage:
        canary.stage = stage
        summary = f"{canary.version} goes on to {100 * canary.share:g}% of executions."
        turn.emit("canary.advanced", summary, canary=canary.id, evidence=canary.evidence)
    if not canary.closed and _over(canary, command.at):
        canary.closed = turn.now
        _ask_for_look(turn, canary, timedelta())
    elif turn.state.get(Job, LOOK) and not canary.closed:
        # This look may have come late. The one that was asked for meanwhile still keeps its pause.
        turn.withdraw(LOOK)
        _ask_for_look(turn, canary, _pause(canary))
    return _set_timer(turn, canary)


def _running(turn: Turn) -> Canary | None:
    return next((canary for canary in turn.state.all(Canary).values() if not canary.ended), None)


def _over(canary: Canary, at: datetime) -> bool:
    """This depends on neither arm nor outcome, which is what keeps the end test valid."""
    settings, age = canary.settings, at - canary.started
    enough = canary.evidence.seen >= settings.canary_executions
    return age >= (settings.length if enough else settings.longest)


def _end(turn: Turn, canary: Canary, kind: str) -> None:
    canary.ended = turn.now
    turn.state.put(canary)
    turn.withdraw(LOOK)
    turn.unschedule(LOOK)
    turn.emit(
        kind,
        f"{canary.version} against {canary.baseline}: {canary.verdict}. {canary.finding.reason}",
        canary=canary.id,
        version=canary.version,
        finding=canary.finding,
        evidence=canary.evidence,
    )


def _ask_for_look(turn: Turn, canary: Canary, delay: timedelta) -> None:
    turn.request(LOOK, LookAt(canary=canary.id, at=turn.now, uptime=turn.uptime), delay)


def _pause(canary: Canary) -> timedelta:
    return min(_SHORTEST_PAUSE + canary.evidence.seen * _PAUSE_PER_EXECUTION, _LONGEST_WAIT)


def _set_timer(turn: Turn, canary: Canary) -> None:
    """Time-outs and unassigned reports wake nobody, and stages open by the clock."""
    settings = canary.settings
    wait = max((turn.now - canary.started) / 10, _SHORTEST_WAIT, _pause(canary))
    at = turn.now + min(wait, _LONGEST_WAIT)
    stage_ends = canary.started + (canary.stage + 1) * settings.stage_length
    if canary.stage < len(settings.canary_stages) - 1:
        at = min(at, stage_ends)
    elif not canary.closed and (end := canary.started + settings.length) > turn.now:
        at = min(at, end)
    turn.schedule(LOOK, at, Due())


HANDLERS = (start, cancel, observed, due, looked)
