"""A mission, its DAG of nodes, and its counters."""

import math
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal

import msgspec

from skillstream import limits
from skillstream.errors import NotFound
from skillstream.model.core import Document
from skillstream.model.missions_harness import Harness
from skillstream.records import Name

Metric = Annotated[float, msgspec.Meta(ge=-1e300, le=1e300)]
Dollars = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Duration = Annotated[float, msgspec.Meta(gt=0, le=100_000)]
Swarm = Annotated[int, msgspec.Meta(ge=1, le=limits.MISSION_RUNNING)]
Note = Annotated[str, msgspec.Meta(max_length=limits.NOTE_CHARACTERS)]
Direction = Literal["maximize", "minimize"]
Steering = Literal["pause", "resume", "finish", "cancel"]

NARROW_SHARE = 0.8
SWARM_AGENT = "swarm-{}"
"""The id of each agent that the schedule runs, and of its job. They count from 1."""


class MissionType(StrEnum):
    TECHNICAL = "technical"
    COMPARATIVE = "comparative"
    DIAGNOSTIC = "diagnostic"
    EXPLORATORY = "exploratory"
    SCIENTIFIC = "scientific"


class MissionStatus(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    FAILED = "failed"
    """Its harness keeps failing."""
    COMPLETED = "completed"
    CANCELLED = "cancelled"


class NodeStatus(StrEnum):
    RUNNING = "running"
    COMPLETED = "completed"
    """Kept. Only such a node can be a parent."""
    REVERTED = "reverted"
    FAILED = "failed"


class Plan(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a mission is after, and what it may spend."""

    title: Name
    question: Note = ""
    hub: Name | None = None
    """A label that groups missions."""
    type: MissionType = MissionType.TECHNICAL
    metric: Name = "score"
    direction: Direction = "maximize"
    baseline: Metric | None = None
    """The root's metric. If there is none, the runner measures it."""
    minimum_improvement_threshold: Annotated[float, msgspec.Meta(ge=0, le=1e300)] = 0.01
    max_experiments: Annotated[int, msgspec.Meta(ge=1, le=limits.MISSION_EXPERIMENTS)] = 500
    time_budget_hours: Duration = 48.0
    max_cost_usd: Dollars = 25.0
    budget_minutes_per_experiment: Duration = 10.0
    cost_per_experiment: Dollars | None = None
    """What a claim reserves if it names no cost."""
    lease_minutes: Duration = 15.0
    max_children: Swarm = 32
    """How many children of one node may run at once."""
    skill: Name | None = None
    """The root has this skill's files, and the best node becomes a draft of it."""
    contribute_to_global: bool = False
    harness: Harness | None = None

    def value(self, metric: float | None) -> float:
        """The metric on a scale where more is better, and none is worst."""
        if metric is None:
            return -math.inf
        return metric if self.direction == "maximize" else -metric


class Mission(Document, kw_only=True):
    plan: Plan
    root: str
    status: MissionStatus = MissionStatus.ACTIVE
    reason: str = ""
    """Why it is not active."""
    proposed_by: str
    started: datetime
    deadline: datetime
    """When its hours run out. They stand still while it is paused."""
    stopped: datetime | None = None
    skill_version: str | None = None
    skill_digest: str | None = None
    adopted: list[str] = []
    """The nodes that were handed to the skill as drafts."""

    @property
    def ended(self) -> bool:
        return self.status in (MissionStatus.COMPLETED, MissionStatus.CANCELLED)


class Node(Document, kw_only=True, omit_defaults=True):
    """One experiment. `number` counts from the root's 0; `parents` has the best one first."""

    number: int
    status: NodeStatus
    agent: str
    started: datetime
    parents: tuple[str, ...] = ()
    depth: int = 0
    subtree: str | None = None
    """The child of the root that it descends from, by way of best parents."""
    metric: float | None = None
    gain: float | None = None
    """How much better it is than its best parent."""
    metrics: dict[str, float] = {}
    config: dict[str, Any] = {}
    """The settings that differ from its best parent's."""
    snapshot: str | None = None
    summary: str = ""
    error: str = ""
    cost_usd: float = 0.0
    finished: datetime | None = None
    lapsed: bool = False
    """It failed because its claim ended, so its cost is the most that it was expected to have."""
    children: int = 0
    kept_children: int = 0
    explorers: list[str] = []
    """The agents of its latest children."""
    merged: bool = False
    """It has been the lesser parent of a merge."""

    @property
    def on_frontier(self) -> bool:
        return self.status is NodeStatus.COMPLETED and not self.kept_children


class Claim(msgspec.Struct, kw_only=True):
    """A lease on a running node."""

    agent: str
    parents: tuple[str, ...]
    started: datetime
    expires: datetime
    reserved_usd: float
    promised: bool
    """Someone named the reservation. Otherwise it is an estimate."""


class Ledger(Document, kw_only=True):
    """A mission's counters, claims and frontier, under its id. It does not grow with the DAG."""

    total_nodes: int = 1
    completed: int = 1
    reverted: int = 0
    failed: int = 0
    max_depth: int = 0
    unique_agents: int = 0
    cost_used: float = 0.0
    dearest_usd: float = 0.0
    failures_in_a_row: int = 0
    baseline: float | None = None
    best: str
    best_metric: float | None = None
    claims: dict[str, Claim] = {}
    frontier_size: int = 1
    frontier: list[str] = []
    """The best leaves."""
    subtrees: dict[str, int] = {}
    """How many leaves each of the largest subtrees has."""
    shortlist: list[str] = []
    """The kept nodes that the search chooses among."""
    mergeable: list[str] = []
    """Leaves whose gains the best node lacks."""
    leaders: dict[str, Node] = {}
    """The nodes of `frontier` and `shortlist`, without their config and other metrics."""
    path_depths: list[int] = []
    """The depths of the last nodes on the best path."""
    unreported: list[str] = []
    """The finished nodes whose reports have not been asked for yet."""

    @property
    def experiments_used(self) -> int:
        return self.completed - 1 + self.reverted + self.failed

    @property
    def running(self) -> int:
        return self.total_nodes - 1 - self.experiments_used

    @property
    def cost_reserved(self) -> float:
        return dollars(sum(claim.reserved_usd for claim in self.claims.values()))

    @property
    def narrow(self) -> bool:
        """Over 80% of the frontier is in one subtree."""
        return max(self.subtrees.values(), default=0) > NARROW_SHARE * self.frontier_size


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """A change, or several with one description. `gain` is the mean, over best parents."""

    summary: str
    nodes: list[str]
    count: int
    gain: float | None
    cost_usd: float


class Synthesis(Document, kw_only=True):
    """What helped, what did not, and at what cost."""

    at: datetime
    final: bool
    summary: str
    best: str
    baseline: float | None
    best_metric: float | None
    experiments: int
    cost_usd: float
    helped: list[Finding]
    """The steps that led to the best node, the largest gain first."""
    helped_elsewhere: list[Finding]
    did_not_help: list[Finding]
    failures: list[Finding]


def dollars(amount: float) -> float:
    """Rounded, so that ten times 0.1 fits a budget of 1."""
    return round(amount, 9)


def no_mission(name: str) -> NotFound:
    return NotFound(f"There is no mission {name}. `skillstream research list` shows them.")


def no_node(mission: str, node: str) -> NotFound:
    return NotFound(
        f"{node} is not a node of {mission}. `skillstream research tree {mission}` shows them."
    )


def node_id(mission: str, number: int) -> str:
    """It has the mission's random suffix, so that no other mission has a node of this id."""
    return f"{mission.rpartition('-')[2]}-{number}"
