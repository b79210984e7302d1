"""What evolution is told, and the work that it asks for."""

from typing import Any, ClassVar

import msgspec

from processors.messages import Command, Lane, Work
from skillstream.model.core import Event
from skillstream.model.drafting import Review, Wish, Written
from skillstream.model.evolution import Draft
from skillstream.model.skills import Experiment, Origin, Skill, SkillSettings, Version


class Register(Command[tuple[Skill, bool]], kw_only=True):
    """Add a version. The first one is served; any other is a branch of `parents`.

    `settings` are those that its files give. Replies with the skill, and whether this was new.
    """

    version: str
    digest: str
    description: str
    settings: dict[str, Any] = {}
    parents: tuple[str, ...] = ()
    summary: str = ""
    experiment: Experiment | None = None


class Configure(Command[SkillSettings]):
    changes: dict[str, Any]


class Trigger(Command[Draft | None], kw_only=True):
    """Ask for a draft. Never refuses.

    Replies with None if the skill is not registered or follows a publisher, has too many open
    drafts, or has an open one from the same statistical trigger.
    """

    kind: Origin
    reason: str
    evidence: dict[str, Any] = {}
    themes: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    wishes: tuple[Wish, ...] = ()


class Request(Command[Draft]):
    """A maintainer asks for a draft: of this wish or, with none, of the leading themes."""

    wish: str = ""


class Support(Command[None]):
    """More agents have joined this theme."""

    theme: str


class Branch(msgspec.Struct, frozen=True):
    """Stored content that went into a merge. It is registered as a child of the merge's base."""

    digest: str
    summary: str
    experiment: Experiment


class Propose(Command[Draft], kw_only=True):
    """Put forward stored content, which was made from the version `base` (default: the stable).

    `approved` says that the actor is a maintainer who wants it. `cleared` says that the metric of
    its experiment cleared the mission's threshold. Refuses an unknown skill or version, so it
    cannot follow `Turn.then`.
    """

    origin: Origin
    digest: str
    summary: str
    base: str | None = None
    version: str | None = None
    parents: tuple[str, ...] = ()
    branches: tuple[Branch, ...] = ()
    """Further parents, which are not versions yet."""
    agents: tuple[str, ...] = ()
    evidence: dict[str, Any] = {}
    experiment: Experiment | None = None
    settings: dict[str, Any] = {}
    """Those that a maintainer's files give anew."""
    approved: bool = False
    cleared: bool = False


class HandOver(Command[None]):
    """A mission's proposal. Nobody waits for a reply, so a refusal is recorded and sent back."""

    experiment: Experiment
    proposal: Propose


class Drafted(Command[None]):
    draft: str
    written: Written


class Checked(Command[None]):
    draft: str
    review: Review


class Rebase(Work, kw_only=True):
    """Carry what `digest` changed in `base` over to `onto`. Answered by `Rebased`.

    With `additive`, lines that both sides add at one place are all kept.
    """

    draft: str
    base: str
    digest: str
    onto: str
    additive: bool


class Rebased(Command[None]):
    """With no `digest`, `conflicts` names the files that both sides changed in one place."""

    draft: str
    digest: str | None
    conflicts: tuple[str, ...] = ()


class Seal(Work, kw_only=True):
    """Write a version into the content: `version`, or else the next free one after `after`.

    A version that agents have reported on is not free. Answered by `Sealed`.
    """

    draft: str
    digest: str
    version: str | None
    after: str
    level: str


class Sealed(Command[None], kw_only=True):
    draft: str
    version: str
    digest: str
    description: str


class CanaryEnded(Command[None]):
    """The `Canary` document with this id has its verdict."""

    canary: str


class Approve(Command[Draft]):
    """`draft` is a draft's id or version. With none, the one draft that waits for a maintainer.

    `digest` is the start of the digest of the content that was read.
    """

    draft: str | None = None
    waive_quorum: bool = False
    digest: str | None = None


class Reject(Command[Draft]):
    draft: str | None = None
    reason: str = ""


class Promote(Command[Version]):
    """Serve a version that has not won a canary."""

    version: str
    reason: str = ""


class RollBack(Command[Version]):
    to: str
    reason: str = ""


class Notify(Work):
    """Post an event to the webhook, if there is one."""

    lane: ClassVar[Lane] = "slow"

    event: Event
