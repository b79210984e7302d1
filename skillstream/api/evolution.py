"""Operations on drafts, promotions and lineage."""

from typing import Annotated

import msgspec

from skillstream import limits
from skillstream.api.base import ANALYSTS, ANYONE, MAINTAINERS, Method, Operation, Route
from skillstream.api.skills import Words
from skillstream.model.core import Event
from skillstream.model.evolution import SHORT_DIGEST, DraftSummary
from skillstream.model.skills import Experiment, Version
from skillstream.model.status import Leaf, Lineage, Merged, Status
from skillstream.skills import Bundle


class GetStatus(Operation[Status]):
    """Where a skill stands: its versions' totals, suggestions, drafts, canary and reach."""

    route = Route("GET", "/v1/evolution/status", ANYONE)
    name: str


class ListDrafts(Operation[list[DraftSummary]]):
    """A skill's drafts, oldest first."""

    route = Route("GET", "/v1/evolution/drafts", ANALYSTS)
    name: str


class GetHistory(Operation[list[Event]]):
    """The newest decisions on a skill, oldest first."""

    route = Route("GET", "/v1/evolution/history", ANALYSTS)
    name: str
    limit: Annotated[int, msgspec.Meta(ge=1, le=10_000)] = 100


class TriggerDraft(Operation[DraftSummary]):
    """Ask for a draft now: of your own suggestion or, with none, of the agents' leading themes."""

    route = Route("POST", "/v1/evolution/trigger", MAINTAINERS)
    name: str
    suggestion: Words = ""


class ProposeVersion(Operation[DraftSummary]):
    """Send your own files, or with none the registered `version`, through the checks and a canary.

    With `base`, only what the files change in that version is carried over to the stable one.
    """

    route = Route("POST", "/v1/evolution/propose", MAINTAINERS)
    name: str
    bundle: Bundle | None = None
    version: str | None = None
    base: str | None = None
    summary: Words = ""


class MergeBranches(Operation[Merged]):
    """Propose a version with several parents: their three-way merge, or the files that you give.

    An `experiment` must have cleared its mission's threshold.
    """

    route = Route("POST", "/v1/evolution/merge", MAINTAINERS)
    name: str
    parents: Annotated[tuple[str, ...], msgspec.Meta(max_length=limits.MERGE_PARENTS)]
    bundle: Bundle | None = None
    version: str | None = None
    experiment: Experiment | None = None
    summary: Words = ""


class ApproveDraft(Operation[DraftSummary]):
    """Approve a draft, by its id or version; with neither, the only one that waits for it.

    One whose canary is held is promoted, and an inconclusive one is promoted as unproven.
    One that lacks its quorum goes on waiting for it, unless you waive that.
    With `digest`, or its start, only that content is approved. A draft that has been made again
    needs it.
    """

    route = Route("POST", "/v1/evolution/approve", MAINTAINERS)
    name: str
    draft: str | None = None
    waive_quorum: bool = False
    digest: Annotated[str, msgspec.Meta(min_length=SHORT_DIGEST)] | None = None


class RejectDraft(Operation[DraftSummary]):
    """End a draft, and its canary if it has one. With no id or version, the only open draft."""

    route = Route("POST", "/v1/evolution/reject", MAINTAINERS)
    name: str
    draft: str | None = None
    reason: Words = ""


class PromoteVersion(Operation[Version]):
    """Serve a version that has not won a canary. It is recorded as unproven."""

    route = Route("POST", "/v1/evolution/promote", MAINTAINERS)
    name: str
    version: str
    reason: Words = ""


class RollBackTo(Operation[Version]):
    """Serve an earlier stable version again, cancel any canary, and record what failed."""

    route = Route("POST", "/v1/evolution/rollback", MAINTAINERS)
    name: str
    to: str
    reason: Words = ""


class GetLineage(Operation[Lineage]):
    """A version's ancestors, through previous versions and merge parents. Default: the stable."""

    route = Route("GET", "/v1/evolution/lineage", ANALYSTS)
    name: str
    version: str | None = None
    depth: Annotated[int, msgspec.Meta(ge=0)] = 10


class ListLeaves(Operation[list[Leaf]]):
    """The versions that have no children, of one skill or of all."""

    route = Route("GET", "/v1/evolution/leaves", ANALYSTS)
    name: str | None = None


class Methods:
    status = Method(GetStatus)
    drafts = Method(ListDrafts)
    history = Method(GetHistory)
    trigger = Method(TriggerDraft)
    propose = Method(ProposeVersion)
    merge = Method(MergeBranches)
    approve = Method(ApproveDraft)
    reject = Method(RejectDraft)
    promote = Method(PromoteVersion)
    roll_back = Method(RollBackTo)
    lineage = Method(GetLineage)
    leaves = Method(ListLeaves)
