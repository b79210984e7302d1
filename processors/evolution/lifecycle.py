"""Moving a draft from one status to the next, and asking for the work that each needs."""

from collections.abc import Collection
from typing import Literal

from processors.consensus.commands import Settle
from processors.drafting.commands import CheckDraft, WriteDraft
from processors.evolution.commands import Rebase, Seal
from processors.evolution.governance import rule
from processors.evolution.notices import notify
from processors.evolution.registry import mark, own_skill, settings_of, version_of
from processors.trust.commands import Credit, Fate
from processors.turn import Turn
from skillstream.model.drafting import Level, Wish
from skillstream.model.evolution import TRANSITIONS, WAITING, Draft, DraftStatus
from skillstream.model.skills import Origin, Version, VersionStatus
from skillstream.model.themes import Theme

_FAILURES_SHOWN = 5
_FAILED = (DraftStatus.ROLLED_BACK, DraftStatus.INCONCLUSIVE, DraftStatus.REJECTED)
_UNDER_WAY = (DraftStatus.QUEUED, DraftStatus.STARTING, DraftStatus.CANARY)
_NOT_DROPPED = frozenset(DraftStatus) - {DraftStatus.DROPPED}
_THEME_OUTCOMES: dict[DraftStatus, Literal["adopted", "rejected", "released"]] = {
    DraftStatus.PROMOTED: "adopted",
    DraftStatus.ROLLED_BACK: "rejected",
    DraftStatus.REJECTED: "rejected",
    DraftStatus.INCONCLUSIVE: "released",
    DraftStatus.DROPPED: "released",
}


def drafts_in(turn: Turn, statuses: Collection[DraftStatus]) -> list[Draft]:
    """Oldest first."""
    found = (draft for draft in turn.state.all(Draft).values() if draft.status in statuses)
    return sorted(found, key=lambda draft: draft.number)


def move(turn: Turn, draft: Draft, status: DraftStatus, note: str) -> None:
    """Every change of status goes through here. It ends any work on the draft."""
    if status not in TRANSITIONS[draft.status]:
        raise ValueError(f"draft {draft.id} cannot go from {draft.status} to {status}")
    draft.status, draft.note, draft.updated_at = status, note, turn.now
    turn.state.put(draft)
    turn.withdraw(draft.job)
    if draft.themes and not status.is_open:
        turn.then(Settle(draft.themes, _THEME_OUTCOMES[status]))


def stop(turn: Turn, draft: Draft, status: DraftStatus, why: str) -> None:
    """End a draft as rejected or dropped."""
    move(turn, draft, status, why)
    turn.emit(f"draft.{status}", f"Draft {draft.id} was {status}. {why}", draft=draft.id)


def credit(turn: Turn, draft: Draft, fate: Fate) -> None:
    if draft.agents:
        turn.then(Credit(draft.agents, fate, draft.id))


def write(turn: Turn, draft: Draft) -> None:
    """Have a drafter edit the stable version."""
    skill = own_skill(turn)
    draft.base, draft.parents = skill.version, (skill.version,)
    draft.digest = draft.review = draft.approved_by = draft.version = None
    draft.quorum_waived = False
    move(turn, draft, DraftStatus.WRITING, "The drafter is writing it.")
    wishes = (
        Wish(
            text=theme.text,
            action=theme.action,
            agents=len(theme.agents),
            examples=tuple(theme.examples[1:]),
        )
        for theme in _themes(turn, draft)
    )
    failures = [failed for failed in drafts_in(turn, _FAILED) if failed.digest][-_FAILURES_SHOWN:]
    work = WriteDraft(
        draft=draft.id,
        base=skill.digest,
        trigger=draft.origin,
        reason=draft.reason,
        evidence=draft.evidence,
        themes=(*draft.wishes, *wishes),
        scope=settings_of(turn).scope,
        rejected=tuple(f"{failed.summary} ({failed.note})" for failed in failures),
    )
    turn.request(draft.job, work)


def check(turn: Turn, draft: Draft, digest: str) -> None:
    """Take content for a draft. Only a maintainer can have the same content tried twice."""
    base = version_of(turn, draft.base)
    draft.digest, draft.review = digest, None
    if digest == base.digest:
        return stop(turn, draft, DraftStatus.DROPPED, f"It does not differ from {base.id}.")
    if why := _repeats(turn, draft, _UNDER_WAY if draft.approved_by else _NOT_DROPPED):
        return stop(turn, draft, DraftStatus.DROPPED, why)
    move(turn, draft, DraftStatus.CHECKING, "It is being checked.")
    checks = settings_of(turn).checks
    work = CheckDraft(
        draft=draft.id, base=base.digest, digest=digest, checks=checks, claimed=draft.claimed
    )
    return turn.request(draft.job, work)


def renew(turn: Turn, draft: Draft) -> None:
    """Make a draft again for a stable version that is not its base."""
    skill = own_skill(turn)
    if draft.status is DraftStatus.HELD and draft.version is not None:
        mark(turn, draft.version, VersionStatus.CANCELLED)
    if draft.version in turn.state.all(Version):
        draft.version = None
    draft.remade |= draft.digest is not None
    turn.emit(
        "draft.renewed",
        f"Draft {draft.id} is made again, since {skill.version} has replaced {draft.base}.",
        draft=draft.id,
    )
    if draft.origin.is_drafted or draft.digest is None:
        return write(turn, draft)
    move(turn, draft, DraftStatus.REBASING, f"It is being carried over to {skill.version}.")
    work = Rebase(
        draft=draft.id,
        base=version_of(turn, draft.base).digest,
        digest=draft.digest,
        onto=skill.digest,
        additive=draft.origin is Origin.LESSONS,
    )
    return turn.request(draft.job, work)


def govern(turn: Turn, draft: Draft) -> None:
    """Rule on a checked draft, with the support that it has now."""
    if draft.review is None:
        return
    if themes := _themes(turn, draft):
        draft.agents = tuple(sorted({agent for theme in themes for agent in theme.agents}))
    before, (status, note) = draft.status, rule(draft, draft.review, settings_of(turn))
    move(turn, draft, status, note)
    if status is before:
        return
    event = turn.emit(
        f"draft.{status}",
        f"Draft {draft.id} is {status.replace('_', ' ')}. {note}",
        draft=draft.id,
        level=draft.review.level,
        agents=len(draft.agents),
        change=draft.summary,
    )
    if status is DraftStatus.AWAITING_APPROVAL:
        notify(turn, event)


def start_next(turn: Turn) -> None:
    """One canary runs at a time. The oldest draft that may go ahead is next."""
    if drafts_in(turn, (DraftStatus.STARTING, DraftStatus.CANARY)):
        return
    for draft in drafts_in(turn, (DraftStatus.QUEUED,)):
        govern(turn, draft)  # While it queued, some of its agents may have ceased to count.
        if draft.status is not DraftStatus.QUEUED:
            continue
        why = None if draft.approved_by else _repeats(turn, draft, _FAILED)
        if why is None:
            seal(turn, draft)
            break
        stop(turn, draft, DraftStatus.DROPPED, why)


def seal(turn: Turn, draft: Draft) -> None:
    """Have its version written into its files. One that has been taken meanwhile is given up."""
    taken = turn.state.get(Version, draft.version or "")
    if taken is not None and taken.digest != draft.digest:
        draft.version = None
    move(turn, draft, DraftStatus.STARTING, "Its canary is starting.")
    work = Seal(
        draft=draft.id,
        digest=draft.digest or "",
        version=draft.version,
        after=draft.base,
        level=draft.review.level if draft.review else Level.PATCH,
    )
    turn.request(draft.job, work)


def govern_waiting(turn: Turn) -> None:
    for draft in drafts_in(turn, WAITING):
        govern(turn, draft)
    start_next(turn)


def _themes(turn: Turn, draft: Draft) -> list[Theme]:
    themes = turn.state.all(Theme)
    return [themes[id_] for id_ in draft.themes if id_ in themes]


def _repeats(turn: Turn, draft: Draft, among: Collection[DraftStatus]) -> str | None:
    for other in drafts_in(turn, among):
        if other is not draft and other.digest == draft.digest:
            return f"It has the same content as draft {other.id} ({other.status})."
    return None
