"""From a trigger or a proposal to a draft that may have its canary."""

from processors.consensus.commands import Settle
from processors.evolution import commands, configuration, lifecycle, settings
from processors.evolution.registry import keep_branch, own_skill, version_of
from processors.missions.commands import HandedBack
from processors.turn import Turn
from skillstream import limits
from skillstream.errors import Refused
from skillstream.model.core import Key
from skillstream.model.drafting import Wish
from skillstream.model.evolution import OPEN, WAITING, Draft, DraftStatus
from skillstream.model.skills import SKILL, Origin, Skill, Version
from skillstream.model.themes import Theme, ThemeStatus

_LEADING_THEMES = 3


def trigger(turn: Turn, command: commands.Trigger) -> Draft | None:
    skill, open_drafts = turn.state.get(Skill, SKILL), lifecycle.drafts_in(turn, OPEN)
    if skill is None or skill.publisher is not None:
        return None
    if command.kind.is_statistical and any(d.origin is command.kind for d in open_drafts):
        return None
    if command.kind is Origin.CONSENSUS and _taken_up(open_drafts).issuperset(command.themes):
        return None
    if len(open_drafts) >= limits.OPEN_DRAFTS:
        _note_refusal(turn, command.kind, command.reason, _no_room(turn))
        turn.then(Settle(command.themes, "released"))
        return None
    return _order(turn, skill, command)


def trigger_fired_themes(turn: Turn) -> None:
    """Take up the consensus that formed while this workspace had no such skill of its own."""
    themes = sorted(turn.state.all(Theme).values(), key=lambda theme: (theme.first_seen, theme.id))
    for theme in themes:
        if theme.status is ThemeStatus.FIRED:
            reason = f"{len(theme.agents)} agents suggest: {theme.text}"
            turn.then(commands.Trigger(kind=Origin.CONSENSUS, reason=reason, themes=(theme.id,)))


def request(turn: Turn, command: commands.Request) -> Draft:
    skill = _skill_with_room(turn)
    taken = _taken_up(lifecycle.drafts_in(turn, OPEN))
    free = [
        theme
        for theme in turn.state.all(Theme).values()
        if theme.status is ThemeStatus.OPEN and theme.id not in taken and not command.wish
    ]
    free.sort(key=lambda theme: (-len(theme.agents), -theme.mentions, theme.id))
    order = commands.Trigger(
        kind=Origin.MANUAL,
        reason=f'{turn.actor} asked for "{command.wish}".'
        if command.wish
        else f"{turn.actor} asked for a draft.",
        themes=tuple(theme.id for theme in free[:_LEADING_THEMES]),
        wishes=(Wish(text=command.wish),) if command.wish else (),
    )
    return _order(turn, skill, order)


def propose(turn: Turn, command: commands.Propose) -> Draft:
    skill = _skill_with_room(turn)
    base = version_of(turn, command.base or skill.version)
    parents = [version_of(turn, parent).id for parent in command.parents]
    _check_free(turn, command)
    changes, checks = settings.apart_from_checks(command.settings)
    parents += [keep_branch(turn, base, branch) for branch in command.branches]
    draft = _new(turn, command.origin, base.id, command.summary)
    draft.parents = tuple(dict.fromkeys(parents)) or (base.id,)
    draft.digest, draft.summary, draft.version = command.digest, command.summary, command.version
    draft.agents, draft.evidence = command.agents, command.evidence
    draft.experiment, draft.cleared = command.experiment, command.cleared
    draft.approved_by = turn.actor if command.approved else None
    registered = turn.state.get(Version, command.version or "")
    draft.checks = registered.checks if registered else checks
    is_merge = len(draft.parents) > 1
    what = f"merges {', '.join(draft.parents)}" if is_merge else "was proposed"
    turn.emit(
        "draft.merged" if is_merge else "draft.proposed",
        f"Draft {draft.id} {what}: {draft.summary}",
        draft=draft.id,
        origin=draft.origin,
        digest=draft.digest,
        parents=draft.parents,
        experiment=draft.experiment,
        cleared=draft.cleared,
        evidence=draft.evidence,
    )
    if base.id == skill.version:
        lifecycle.check(turn, draft, command.digest)
    else:
        lifecycle.renew(turn, draft)
    # What a version that served well has set belongs to its successors too.
    if registered and (registered.promoted_at is None or registered.is_withdrawn):
        configuration.pass_on(turn, registered.id, draft.id)
    configuration.adopt(turn, draft.id, changes)
    return draft


def hand_over(turn: Turn, command: commands.HandOver) -> None:
    proposal, experiment = command.proposal, command.experiment
    try:
        propose(turn, proposal)
    except Refused as refusal:
        _note_refusal(turn, proposal.origin, proposal.summary, refusal)
        mission = Key.mission(turn.key.workspace, experiment.mission)
        turn.send(mission, HandedBack(experiment.node, str(refusal)))


def drafted(turn: Turn, command: commands.Drafted) -> None:
    draft, written = turn.state.all(Draft)[command.draft], command.written
    draft.summary, draft.reasons = written.summary, written.reasons
    draft.drafter, draft.claimed = written.drafter, written.claimed
    draft.cost_usd += written.cost_usd
    if written.digest is None:
        return lifecycle.stop(turn, draft, DraftStatus.DROPPED, written.summary)
    turn.emit(
        "draft.written",
        f"Draft {draft.id} was written: {written.summary}",
        draft=draft.id,
        written=written,
    )
    return lifecycle.check(turn, draft, written.digest)


def rebased(turn: Turn, command: commands.Rebased) -> None:
    draft, stable = turn.state.all(Draft)[command.draft], own_skill(turn).version
    if command.digest is None:
        why = f"It conflicts with {stable} in {', '.join(command.conflicts)}. Make it again."
        return lifecycle.stop(turn, draft, DraftStatus.DROPPED, why)
    others = (parent for parent in draft.parents if parent not in (draft.base, stable))
    draft.base, draft.parents = stable, (stable, *others)
    return lifecycle.check(turn, draft, command.digest)


def checked(turn: Turn, command: commands.Checked) -> None:
    draft, review = turn.state.all(Draft)[command.draft], command.review
    draft.review = review
    turn.emit(
        "draft.checked",
        f"Draft {draft.id} is a {review.level} change; {review.verdict}",
        draft=draft.id,
        review=review,
    )
    if review.problems:
        lifecycle.stop(turn, draft, DraftStatus.REJECTED, review.problems[0])
        return configuration.take_back(turn, (draft.id,))
    lifecycle.govern(turn, draft)
    lifecycle.credit(turn, draft, "proposed")
    return lifecycle.start_next(turn)


def support(turn: Turn, command: commands.Support) -> None:
    for draft in lifecycle.drafts_in(turn, WAITING):
        if command.theme in draft.themes:
            lifecycle.govern(turn, draft)
    lifecycle.start_next(turn)


def _order(turn: Turn, skill: Skill, command: commands.Trigger) -> Draft:
    draft = _new(turn, command.kind, skill.version, command.reason)
    draft.themes, draft.wishes = command.themes, command.wishes
    draft.agents, draft.evidence = command.agents, command.evidence
    turn.emit(
        "draft.requested",
        f"Draft {draft.id} was begun: {command.reason}",
        draft=draft.id,
        trigger=command.kind,
        themes=command.themes,
        evidence=command.evidence,
    )
    lifecycle.write(turn, draft)
    return draft


def _new(turn: Turn, origin: Origin, base: str, reason: str) -> Draft:
    return Draft(
        id=turn.new_id()[:10],
        number=len(turn.state.all(Draft)) + 1,
        origin=origin,
        status=DraftStatus.WRITING,
        base=base,
        reason=reason,
        created_at=turn.now,
        updated_at=turn.now,
    )


def _taken_up(drafts: list[Draft]) -> set[str]:
    return {theme for draft in drafts for theme in draft.themes}


def _skill_with_room(turn: Turn) -> Skill:
    skill = own_skill(turn)
    if len(lifecycle.drafts_in(turn, OPEN)) >= limits.OPEN_DRAFTS:
        raise _no_room(turn)
    return skill


def _no_room(turn: Turn) -> Refused:
    return Refused(
        f"{turn.key.name} has {limits.OPEN_DRAFTS} open drafts. Approve or reject some first."
    )


def _note_refusal(turn: Turn, origin: Origin, reason: str, refusal: Refused) -> None:
    turn.emit("draft.refused", f"No draft was begun. {refusal}", origin=origin, reason=reason)


def _check_free(turn: Turn, command: commands.Propose) -> None:
    if command.version is None:
        return
    known = turn.state.get(Version, command.version)
    wanted = any(draft.version == command.version for draft in lifecycle.drafts_in(turn, OPEN))
    if wanted or (known is not None and known.digest != command.digest):
        raise Refused(f"{turn.key.name} has a version {command.version} already. Choose another.")
