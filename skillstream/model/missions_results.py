"""What the operations on missions answer."""

from datetime import datetime

import msgspec

from skillstream.model.missions import MissionStatus, NodeStatus, Plan


class Lease(msgspec.Struct, frozen=True, kw_only=True):
    """The right to run `node`, a new child of `parents`, until `expires`."""

    mission: str
    node: str
    agent: str
    parents: tuple[str, ...]
    """The best comes first. A lease with none is for measuring the root."""
    ancestors: tuple[str, ...] = ()
    """For each parent after the first, the node at which the two branched."""
    expires: datetime
    reserved_usd: float
    to_beat: float | None
    """The best parent's metric."""
    best_metric: float | None


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    node: str
    status: NodeStatus
    metric: float | None
    gain: float | None
    best: bool
    reason: str
    mission_status: MissionStatus
    applied: bool = True
    """False if the claim had ended before the result came."""


class Allowance(msgspec.Struct, frozen=True, kw_only=True):
    """One budget. `runs_out` is at the pace so far, if there is one."""

    name: str
    used: float
    reserved: float
    limit: float
    runs_out: datetime | None


class Stats(msgspec.Struct, frozen=True, kw_only=True):
    """`total_nodes` and `completed` include the root. `experiments_used` leaves out the running."""

    id: str
    workspace: str
    root: str
    plan: Plan
    status: MissionStatus
    reason: str
    waiting: str | None
    """Why the scheduled experiments cannot run."""
    started: datetime
    total_nodes: int
    completed: int
    reverted: int
    failed: int
    running: int
    claims: int
    """The running nodes, and the root while it is being measured."""
    frontier_size: int
    narrow: bool
    max_depth: int
    unique_agents: int
    baseline: float | None
    best_node: str
    best_metric: float | None
    path_depths: list[int]
    """The depths of the last nodes on the best path. A merge can skip some."""
    experiments_used: int
    cost_used: float
    cost_reserved: float
    budgets: list[Allowance]
    adopted: list[str]


class Step(msgspec.Struct, frozen=True, kw_only=True):
    node: str
    metric: float | None
    gain: float | None
    depth: int
    agent: str
    summary: str
    parents: tuple[str, ...]


class Leaf(Step, frozen=True, kw_only=True):
    subtree: str | None
    claimed_by: list[str]


class Subtree(msgspec.Struct, frozen=True):
    node: str
    leaves: int
    share: float


class Frontier(msgspec.Struct, frozen=True, kw_only=True):
    """The kept nodes with no kept child. `leaves` has the best of them, `subtrees` the largest."""

    size: int
    narrow: bool
    subtrees: list[Subtree]
    leaves: list[Leaf]


class Factors(msgspec.Struct, frozen=True):
    unclaimed: float
    unexplored: float
    metric: float
    shallow: float
    recent: float


class Candidate(msgspec.Struct, frozen=True, kw_only=True):
    """A node worth extending. `score` is the sum of `factors`."""

    node: str
    metric: float | None
    depth: int
    summary: str
    contender: bool
    """Whether the search would still choose it. Another can be claimed by name."""
    leaf: bool
    running: int
    score: float
    factors: Factors
    merge_with: tuple[str, ...] = ()
    """Leaves on other branches whose gains this node lacks."""


class Adoption(msgspec.Struct, frozen=True):
    skill: str
    node: str
    parents: tuple[str, ...]
