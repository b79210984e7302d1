"""Canaries, promotions and rollbacks: every change to what agents are given."""

from datetime import datetime

from processors.canary.commands import Cancel, Start
from processors.consensus.commands import Settle
from processors.evolution import commands, configuration, lifecycle
from processors.evolution.notices import notify
from processors.evolution.registry import mark, own_skill, serve, settings_of, version_of
from processors.network.commands import Announce
from processors.turn import Turn
from skillstream.errors import Refused
from skillstream.model.canary import Canary, Verdict
from skillstream.model.evolution import OPEN, Draft, DraftStatus
from skillstream.model.skills import Candidate, Skill, Version, VersionStatus

_NOT_PROMOTED = {
    Verdict.HOLD: (DraftStatus.HELD, VersionStatus.HELD, "waits for a maintainer"),
    Verdict.ROLLBACK: (DraftStatus.ROLLED_BACK, VersionStatus.ROLLED_BACK, "was rolled back"),
    Verdict.INCONCLUSIVE: (DraftStatus.INCONCLUSIVE, VersionStatus.INCONCLUSIVE, "is not proven"),
}


def sealed(turn: Turn, command: commands.Sealed) -> None:
    skill, draft = own_skill(turn), turn.state.all(Draft)[command.draft]
    version = turn.state.get(Version, command.version)
    if version is not None and version.digest != command.digest:
        return lifecycle.seal(turn, draft)
    version = version or Version(
        id=command.version,
        digest=command.digest,
        status=VersionStatus.CANARY,
        origin=draft.origin,
        created_at=turn.now,
        description=command.description,
        parents=draft.parents,
        summary=draft.summary,
        experiment=draft.experiment,
        checks=draft.checks,
    )
    version.status, version.draft, draft.version = VersionStatus.CANARY, draft.id, version.id
    skill.candidate = Candidate(version.id, version.digest, draft.id, canary=turn.new_id())
    turn.state.put(version)
    turn.state.put(skill)
    lifecycle.move(turn, draft, DraftStatus.CANARY, f"It is in a canary as {version.id}.")
    configuration.pass_on(turn, draft.id, version.id)
    start = Start(
        id=skill.candidate.canary,
        version=version.id,
        baseline=skill.version,
        settings=settings_of(turn).canary,
    )
    return turn.then(start)


def canary_ended(turn: Turn, command: commands.CanaryEnded) -> None:
    skill, canary = own_skill(turn), turn.state.all(Canary)[command.canary]
    if skill.candidate is None or skill.candidate.canary != canary.id:
        return None
    draft, finding = _free_the_canary(turn, skill, skill.candidate), canary.finding
    if finding.verdict is Verdict.PROMOTE:
        return promote_version(turn, version_of(turn, canary.version), finding.reason, proven=True)
    draft_status, version_status, words = _NOT_PROMOTED[finding.verdict]
    lifecycle.move(turn, draft, draft_status, finding.reason)
    mark(turn, canary.version, version_status)
    if finding.verdict is Verdict.ROLLBACK and finding.guard != "sample_ratio":
        lifecycle.credit(turn, draft, "harmed")
    event = turn.emit(
        f"version.{version_status}",
        f"{canary.version} {words}, and {skill.version} stays. {finding.reason}",
        version=canary.version,
        stable=skill.version,
        draft=draft.id,
        canary=canary.id,
        finding=finding,
    )
    notify(turn, event)
    if finding.verdict is Verdict.ROLLBACK:
        configuration.take_back(turn, (draft.id,))
    return lifecycle.start_next(turn)


def promote(turn: Turn, command: commands.Promote) -> Version:
    skill = own_skill(turn)
    version = version_of(turn, command.version)
    if version.id == skill.version:
        raise Refused(f"{version.id} is the stable version already. There is nothing to do.")
    reason = command.reason or f"{turn.actor} chose it."
    promote_version(turn, version, reason, proven=version.status is VersionStatus.HELD)
    return version


def promote_version(turn: Turn, version: Version, reason: str, proven: bool) -> None:
    skill = own_skill(turn)
    replaced, draft = skill.version, turn.state.get(Draft, version.draft or "")
    if skill.candidate is not None:
        cancel_canary(turn, skill, skill.candidate, f"{version.id} was promoted.")
    version.unproven = not proven
    serve(turn, skill, version, VersionStatus.SUPERSEDED)
    if draft is not None and draft.version == version.id:
        if draft.status in (DraftStatus.CANARY, DraftStatus.HELD):
            lifecycle.move(turn, draft, DraftStatus.PROMOTED, reason)
        elif draft.themes:
            turn.then(Settle(draft.themes, "adopted"))
        lifecycle.credit(turn, draft, "promoted")
    event = turn.emit(
        "version.promoted",
        f"{version.id} replaces {replaced}{'' if proven else ', unproven'}. {reason}",
        version=version.id,
        replaced=replaced,
        digest=version.digest,
        draft=version.draft,
        unproven=version.unproven,
    )
    notify(turn, event)
    _follow_the_stable_version(turn, skill)
    configuration.pass_on(turn, version.id, version.id)
    if version.checks is not None:
        configuration.adopt(turn, version.id, {"checks": version.checks})


def roll_back(turn: Turn, command: commands.RollBack) -> Version:
    skill = own_skill(turn)
    target, failed = version_of(turn, command.to), version_of(turn, skill.version)
    if target.promoted_at is None:
        raise Refused(
            f"{target.id} has never been the stable version. Use `skillstream evolve propose`."
        )
    if target.is_withdrawn:
        raise Refused(
            f"{target.id} has been rolled back itself. To serve it even so, use "
            "`skillstream evolve promote`."
        )
    if target is failed and skill.candidate is None:
        raise Refused(f"{target.id} is the stable version, and no canary runs. Name an older one.")
    reason = command.reason or f"{turn.actor} asked for it."
    cancelled, gone = skill.candidate, []
    if cancelled is not None:
        gone.append(cancelled.draft)
        running = cancel_canary(turn, skill, cancelled, f"Rolled back to {target.id}. {reason}")
        if target is failed:
            failed = version_of(turn, cancelled.version)
            mark(turn, failed.id, VersionStatus.ROLLED_BACK)
            lifecycle.move(turn, running, DraftStatus.ROLLED_BACK, reason)
        else:
            why = f"Its base {failed.id} was rolled back."
            lifecycle.stop(turn, running, DraftStatus.DROPPED, why)
    if target.id != skill.version:
        for version in (*_served_since(turn, target.promoted_at), failed):
            _withdraw(turn, version)
            gone.append(version.id)
        serve(turn, skill, target, VersionStatus.ROLLED_BACK)
    event = turn.emit(
        "version.rolled_back",
        f"{failed.id} was rolled back to {target.id}. {reason}",
        version=failed.id,
        stable=target.id,
        draft=failed.draft,
        cancelled=cancelled,
    )
    notify(turn, event)
    configuration.take_back(turn, gone)
    _follow_the_stable_version(turn, skill)
    return target


def _served_since(turn: Turn, since: datetime) -> list[Version]:
    """The fault may have come with any of the versions that a rollback goes back past."""
    return [
        version
        for _, version in sorted(turn.state.all(Version).items())
        if version.status is VersionStatus.SUPERSEDED and (version.promoted_at or since) > since
    ]


def _withdraw(turn: Turn, version: Version) -> None:
    mark(turn, version.id, VersionStatus.ROLLED_BACK)
    if (draft := turn.state.get(Draft, version.draft or "")) is not None:
        turn.then(Settle(draft.themes, "rejected"))
        lifecycle.credit(turn, draft, "harmed")


def cancel_canary(turn: Turn, skill: Skill, candidate: Candidate, why: str) -> Draft:
    """Returns the canary's draft, for the caller to move."""
    turn.then(Cancel(why))
    mark(turn, candidate.version, VersionStatus.CANCELLED)
    return _free_the_canary(turn, skill, candidate)


def _free_the_canary(turn: Turn, skill: Skill, candidate: Candidate) -> Draft:
    skill.candidate = None
    turn.state.put(skill)
    return turn.state.all(Draft)[candidate.draft]


def _follow_the_stable_version(turn: Turn, skill: Skill) -> None:
    for draft in lifecycle.drafts_in(turn, OPEN):
        if draft.base != skill.version or draft.status is DraftStatus.REBASING:
            lifecycle.renew(turn, draft)
    lifecycle.start_next(turn)
    turn.then(Announce())
