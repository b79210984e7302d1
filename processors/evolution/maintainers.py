"""What maintainers decide: which versions exist, the settings, and the fate of a draft."""

from collections.abc import Collection

from processors.evolution import commands, configuration, lifecycle, settings
from processors.evolution.drafts import trigger_fired_themes
from processors.evolution.registry import mark, own_skill, settings_of, version_of
from processors.evolution.releases import cancel_canary, promote_version
from processors.turn import Turn
from skillstream.errors import NotFound, Refused
from skillstream.model.evolution import OPEN, SHORT_DIGEST, WAITING, Draft, DraftStatus, find_draft
from skillstream.model.skills import SKILL, Origin, Skill, SkillSettings, Version, VersionStatus

_FOR_A_MAINTAINER = (DraftStatus.AWAITING_APPROVAL, DraftStatus.HELD)


def register(turn: Turn, command: commands.Register) -> tuple[Skill, bool]:
    skill = own_skill(turn) if turn.state.get(Skill, SKILL) else None
    known = turn.state.get(Version, command.version)
    if skill is not None and known is not None:
        if known.digest == command.digest:
            return skill, False
        raise Refused(
            f"{turn.key.name} {known.id} has other content, and a version never changes. "
            "Give this one a new version, or use `skillstream evolve propose`."
        )
    parents = tuple(version_of(turn, parent).id for parent in command.parents)
    checks = None
    if skill is None:
        configuration.set_for_good(turn, command.settings)
    else:
        changes, checks = settings.apart_from_checks(command.settings)
        configuration.adopt(turn, command.version, changes)
    version = Version(
        id=command.version,
        digest=command.digest,
        status=VersionStatus.BRANCH if skill else VersionStatus.ACTIVE,
        origin=Origin.EXPERIMENT if command.experiment else Origin.ADDED,
        created_at=turn.now,
        description=command.description,
        parents=parents or ((skill.version,) if skill else ()),
        summary=command.summary,
        experiment=command.experiment,
        checks=checks,
        promoted_at=None if skill else turn.now,
    )
    turn.state.put(version)
    turn.emit(
        "version.added",
        f"{version.id} was added" + (" as a branch." if skill else ", and is served."),
        version=version.id,
        digest=version.digest,
        parents=version.parents,
    )
    if skill is None:
        skill = Skill(
            description=version.description,
            version=version.id,
            digest=version.digest,
            since=turn.now,
        )
        turn.state.put(skill)
        trigger_fired_themes(turn)
    return skill, True


def configure(turn: Turn, command: commands.Configure) -> SkillSettings:
    own_skill(turn)
    configuration.set_for_good(turn, command.changes)
    return settings_of(turn)


def approve(turn: Turn, command: commands.Approve) -> Draft:
    skill = own_skill(turn)
    wanted = lifecycle.drafts_in(turn, _FOR_A_MAINTAINER) and not command.waive_quorum
    among = _FOR_A_MAINTAINER if wanted else (DraftStatus.PENDING,)
    draft = _chosen(turn, command.draft, among, "waits for approval")
    _require_read(turn, draft, command)
    if draft.status in WAITING:
        draft.approved_by = turn.actor
        draft.quorum_waived |= command.waive_quorum
        turn.emit(
            "draft.approved",
            f"{turn.actor} approved draft {draft.id}"
            + (", and waived its quorum." if draft.quorum_waived else "."),
            draft=draft.id,
            digest=draft.digest,
            quorum_waived=draft.quorum_waived,
        )
        lifecycle.govern(turn, draft)
        lifecycle.start_next(turn)
    elif draft.status is DraftStatus.HELD:
        version = version_of(turn, draft.version or "")
        promote_version(turn, version, f"It won, and {turn.actor} approved it.", proven=True)
    elif draft.status is DraftStatus.INCONCLUSIVE and draft.base == skill.version:
        version = version_of(turn, draft.version or "")
        promote_version(turn, version, f"{turn.actor} approved it.", proven=False)
    else:
        raise Refused(
            f"Draft {draft.id} ({draft.status}) is not waiting for approval. "
            f"See `skillstream evolve status {turn.key.name}`."
        )
    return draft


def _require_read(turn: Turn, draft: Draft, command: commands.Approve) -> None:
    """A draft keeps its id when it is made again, so from then on the id names no content."""
    if draft.digest is None:
        return
    if command.digest:
        problem = "" if draft.digest.startswith(command.digest) else "has other content now"
    else:
        by_version = command.draft not in (None, draft.id) and draft.status not in WAITING
        problem = "has been made again" if draft.remade and not by_version else ""
    if problem:
        raise Refused(
            f"Draft {draft.id} {problem}. Read `skillstream skill diff {turn.key.name} {draft.id}`,"
            f" then approve it with --digest {draft.digest[:SHORT_DIGEST]}."
        )


def reject(turn: Turn, command: commands.Reject) -> Draft:
    skill = own_skill(turn)
    draft = _chosen(turn, command.draft, OPEN, "is open")
    if not draft.status.is_open:
        raise Refused(
            f"Draft {draft.id} has ended ({draft.status}). "
            "To undo a promotion, use `skillstream evolve rollback`."
        )
    why = command.reason or f"{turn.actor} does not want it."
    if skill.candidate is not None and skill.candidate.draft == draft.id:
        cancel_canary(turn, skill, skill.candidate, why)
    elif draft.status is DraftStatus.HELD:
        mark(turn, draft.version or "", VersionStatus.CANCELLED)
    lifecycle.stop(turn, draft, DraftStatus.REJECTED, why)
    configuration.take_back(turn, (draft.id,))
    lifecycle.start_next(turn)
    return draft


def _chosen(turn: Turn, name: str | None, among: Collection[DraftStatus], that: str) -> Draft:
    """The draft of that name or, with none, the only one that has one of these statuses."""
    see = f"See `skillstream evolve status {turn.key.name}`."
    if name is not None:
        draft = find_draft(turn.state.all(Draft).values(), name)
        if draft is None:
            raise NotFound(f"{turn.key.name} has no draft {name}. {see}")
        return draft
    match lifecycle.drafts_in(turn, among):
        case [only]:
            return only
        case []:
            raise NotFound(f"No draft of {turn.key.name} {that}. {see}")
        case several:
            ids = ", ".join(draft.id for draft in several)
            raise Refused(f"More than one draft {that}. Name one of: {ids}.")
