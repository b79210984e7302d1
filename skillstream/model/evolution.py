"""Drafts: every change on its way from a trigger to a verdict."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

import msgspec

from skillstream.model.core import Document
from skillstream.model.drafting import Level, Review, Wish
from skillstream.model.skills import Experiment, Origin
from skillstream.skills.versions import spellings

QUORUMS = {Level.PATCH: 0, Level.MINOR: 5, Level.MAJOR: 10}
"""The agents that a draft from consensus needs."""
SHORT_DIGEST = 12
"""The characters of a digest that people are shown."""


class DraftStatus(StrEnum):
    WRITING = "writing"
    REBASING = "rebasing"
    """Ready content is being carried over to a new stable version."""
    CHECKING = "checking"
    PENDING = "pending"
    """Too few agents support it so far."""
    AWAITING_APPROVAL = "awaiting_approval"
    QUEUED = "queued"
    """It may go ahead, and another draft has the canary."""
    STARTING = "starting"
    CANARY = "canary"
    HELD = "held"
    """It won its canary, and waits for a maintainer."""
    PROMOTED = "promoted"
    ROLLED_BACK = "rolled_back"
    INCONCLUSIVE = "inconclusive"
    REJECTED = "rejected"
    """By a maintainer, or by the checks."""
    DROPPED = "dropped"
    """It ended with no verdict on its content."""

    @property
    def is_open(self) -> bool:
        return bool(TRANSITIONS[self])


_S = DraftStatus
_AGAIN = frozenset({_S.WRITING, _S.REBASING, _S.CHECKING})
WAITING = frozenset({_S.PENDING, _S.AWAITING_APPROVAL, _S.QUEUED})
_STOPPED = frozenset({_S.REJECTED, _S.DROPPED})

TRANSITIONS: dict[DraftStatus, frozenset[DraftStatus]] = {
    _S.WRITING: _AGAIN | _STOPPED,
    _S.REBASING: _AGAIN | _STOPPED,
    _S.CHECKING: _AGAIN | _STOPPED | WAITING,
    _S.PENDING: _AGAIN | _STOPPED | WAITING,
    _S.AWAITING_APPROVAL: _AGAIN | _STOPPED | WAITING,
    _S.QUEUED: _AGAIN | _STOPPED | WAITING | {_S.STARTING},
    _S.STARTING: _AGAIN | _STOPPED | {_S.STARTING, _S.CANARY},
    _S.CANARY: _AGAIN | _STOPPED | {_S.HELD, _S.PROMOTED, _S.ROLLED_BACK, _S.INCONCLUSIVE},
    _S.HELD: _AGAIN | _STOPPED | {_S.PROMOTED},
    _S.PROMOTED: frozenset(),
    _S.ROLLED_BACK: frozenset(),
    _S.INCONCLUSIVE: frozenset(),
    _S.REJECTED: frozenset(),
    _S.DROPPED: frozenset(),
}
OPEN = frozenset(status for status in DraftStatus if status.is_open)


class Draft(Document, kw_only=True):
    """A change to the version `base`. `note` says in words why it has its status."""

    number: int
    """Its place among the skill's drafts."""
    origin: Origin
    status: DraftStatus
    base: str
    reason: str
    created_at: datetime
    updated_at: datetime
    note: str = ""
    evidence: dict[str, Any] = {}
    themes: tuple[str, ...] = ()
    wishes: tuple[Wish, ...] = ()
    """What it should do, besides what its themes ask for."""
    agents: tuple[str, ...] = ()
    """Those who are credited with it."""
    digest: str | None = None
    remade: bool = False
    """It has had other content, which a maintainer may have read."""
    summary: str = ""
    reasons: tuple[str, ...] = ()
    drafter: str | None = None
    cost_usd: float = 0.0
    """Of writing it, each time that it was written."""
    claimed: Level = Level.PATCH
    review: Review | None = None
    approved_by: str | None = None
    quorum_waived: bool = False
    parents: tuple[str, ...] = ()
    experiment: Experiment | None = None
    cleared: bool = False
    """Its experiment's metric cleared the mission's threshold."""
    checks: tuple[str, ...] | None = None
    """Those that a maintainer's files give anew, for its version."""
    version: str | None = None
    """Given by its author, or else when its canary starts."""

    @property
    def quorum(self) -> int:
        """The agents that must support it."""
        binds = self.origin is Origin.CONSENSUS and not self.quorum_waived
        return QUORUMS[self.review.level] if binds and self.review else 0

    @property
    def job(self) -> str:
        """The name of the work that is being done on it."""
        return f"draft-{self.id}"


def find_draft(drafts: Iterable[Draft], name: str) -> Draft | None:
    """The newest draft with this id or version."""
    named = (draft for draft in drafts if name == draft.id or draft.version in spellings(name))
    return max(named, key=lambda draft: draft.number, default=None)


class DraftSummary(msgspec.Struct, frozen=True, kw_only=True):
    """`quorum` is the number of agents that it needs; `waiting` is what holds up work on it."""

    name: str
    id: str
    status: DraftStatus
    label: str
    """The status as people read it, such as PENDING (3/5)."""
    origin: Origin
    base: str
    version: str | None
    digest: str | None
    level: Level | None
    agents: int
    quorum: int
    summary: str
    note: str
    checks: str | None
    drafter: str | None
    reasons: tuple[str, ...]
    cost_usd: float
    waiting: str | None = None

    @classmethod
    def of(cls, name: str, draft: Draft, waiting: str | None = None) -> Self:
        review = draft.review
        quorum = draft.quorum
        label = draft.status.replace("_", " ").upper()
        if draft.status is DraftStatus.PENDING:
            label += f" ({len(draft.agents)}/{quorum})"
        return cls(
            name=name,
            id=draft.id,
            status=draft.status,
            label=label,
            origin=draft.origin,
            base=draft.base,
            version=draft.version,
            digest=draft.digest,
            level=review.level if review else None,
            agents=len(draft.agents),
            quorum=quorum,
            summary=draft.summary or draft.reason,
            note=draft.note,
            checks=review.verdict if review else None,
            drafter=draft.drafter,
            reasons=draft.reasons,
            cost_usd=draft.cost_usd,
            waiting=waiting,
        )
