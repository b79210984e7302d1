"""What a mission is told, and the work that it asks for."""

from typing import Any, ClassVar

import msgspec

from processors.messages import Command, Lane, Work
from skillstream.model.missions import Mission, Plan, Steering
from skillstream.model.missions_results import Adoption, Lease, Outcome


class Holder(msgspec.Struct, frozen=True):
    """Whose claims a caller may act on: one agent's, a fleet's, or anyone's."""

    agent: str | None = None
    fleet: str | None = None

    def covers(self, agent: str) -> bool:
        in_fleet = self.fleet is None or agent.startswith(f"{self.fleet}/")
        return in_fleet and self.agent in (None, agent)


class Open(Command[Mission], kw_only=True):
    plan: Plan
    snapshot: str | None = None
    skill_version: str | None = None
    skill_digest: str | None = None


class Steer(Command[Mission]):
    action: Steering


class Take(Command[Lease], kw_only=True):
    """Claim a new child of `nodes`, or of the search's choice."""

    agent: str
    nodes: tuple[str, ...] = ()
    cost_usd: float | None = None
    merges: bool = False
    baseline: bool = False


class Renew(Command[Lease]):
    node: str
    holder: Holder = Holder()


class Complete(Command[Outcome], kw_only=True):
    node: str
    holder: Holder = Holder()
    metric: float | None = None
    cost_usd: float = 0.0
    summary: str = ""
    error: str = ""
    metrics: dict[str, float] = {}
    config: dict[str, Any] = {}
    snapshot: str | None = None
    minutes: float | None = None


class Adopt(Command[Adoption]):
    node: str | None = None


class Packaged(Command[None], kw_only=True):
    """A node's files as a skill's, and those of the branches that were merged into it.

    With no `digest`, `problem` says why they are not a new version of the skill.
    """

    node: str
    digest: str | None = None
    branches: tuple[str, ...] = ()
    problem: str = ""


class HandedBack(Command[None]):
    """The skill would not take this node as a draft."""

    node: str
    problem: str


class ScheduleSwarm(Command[None]):
    pass


class ExpireClaims(Command[None]):
    pass


class RequestReports(Command[None]):
    pass


class WriteSynthesis(Command[None]):
    pass


class TimeUp(Command[None]):
    pass


class Unaffordable(Command[None]):
    """What is left of the budget may not pay for a scheduled experiment of this cost."""

    cost_usd: float


class RunExperiment(Work):
    """Claim a node as this agent, and see its experiment through."""

    lane: ClassVar[Lane] = "experiments"

    agent: str


class FileReports(Work):
    """Leave a linked report for each of these nodes. One that is filed again counts once."""

    nodes: tuple[str, ...]


class Package(Work, kw_only=True):
    """Answered by `Packaged`."""

    node: str
    branches: tuple[str, ...]
