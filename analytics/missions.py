"""Reading missions: their counters, frontier and nodes."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import msgspec

from analytics import documents, missions_snapshots
from analytics.missions_synthesis import synthesize
from analytics.store import Store
from skillstream.errors import NotFound
from skillstream.model.core import Job, Key
from skillstream.model.missions import (
    SWARM_AGENT,
    Ledger,
    Mission,
    MissionStatus,
    Node,
    NodeStatus,
    Synthesis,
    no_mission,
    no_node,
    node_id,
)
from skillstream.model.missions_results import Allowance, Frontier, Leaf, Stats, Step, Subtree
from skillstream.skills import Bundle

_HOUR = timedelta(hours=1)
_FURTHEST_FORECAST = timedelta(days=3650)


@dataclass(frozen=True)
class View:
    """A mission at one instant. One that is `foreign` shows its results, and not who or how."""

    store: Store
    key: Key
    mission: Mission
    ledger: Ledger
    foreign: bool = False

    def nodes(self, ids: Iterable[str] | None = None) -> dict[str, Node]:
        """These nodes, or all. They are read later than the ledger, and may be newer."""
        wanted = None if ids is None else list(ids)
        return self._shown(documents.read(self.store, self.key, Node, ids=wanted).all(Node))

    def leaders(self, ids: Iterable[str]) -> list[Node]:
        """Nodes of the ledger's frontier or shortlist. It has copies, unless it is of format 4."""
        if not self.ledger.leaders:
            return list(self.nodes(ids).values())
        return list(self._shown({id_: self.ledger.leaders[id_] for id_ in ids}).values())

    def newest(self, count: int) -> list[Node]:
        """The oldest of them first."""
        numbers = range(self.ledger.total_nodes)[-count:]
        nodes = self.nodes(node_id(self.mission.id, number) for number in numbers)
        return sorted(nodes.values(), key=lambda node: node.number)

    def stats(self, now: datetime) -> Stats:
        mission, ledger = self.mission, self.ledger
        private = {"harness": None, "skill": None} if self.foreign else {}
        return Stats(
            id=mission.id,
            workspace=self.key.workspace,
            root=mission.root,
            plan=msgspec.structs.replace(mission.plan, **private),
            status=mission.status,
            reason="" if self.foreign else mission.reason,
            waiting=self._waiting(),
            started=mission.started,
            total_nodes=ledger.total_nodes,
            completed=ledger.completed,
            reverted=ledger.reverted,
            failed=ledger.failed,
            running=ledger.running,
            claims=len(ledger.claims),
            frontier_size=ledger.frontier_size,
            narrow=ledger.narrow,
            max_depth=ledger.max_depth,
            unique_agents=ledger.unique_agents,
            baseline=ledger.baseline,
            best_node=ledger.best,
            best_metric=ledger.best_metric,
            path_depths=ledger.path_depths,
            experiments_used=ledger.experiments_used,
            cost_used=ledger.cost_used,
            cost_reserved=ledger.cost_reserved,
            budgets=self._budgets(now),
            adopted=mission.adopted,
        )

    def frontier(self, limit: int) -> Frontier:
        """The nodes are read only if more leaves are wanted than the ledger lists."""
        ledger, plan = self.ledger, self.mission.plan
        if min(limit, ledger.frontier_size) <= len(ledger.frontier):
            nodes = self.leaders(ledger.frontier)
        else:
            nodes = [node for node in self.nodes().values() if node.on_frontier]
        nodes.sort(key=lambda node: (plan.value(node.metric), node.number), reverse=True)
        holders: dict[str, list[str]] = {}
        for claim in ledger.claims.values():
            for parent in claim.parents:
                holders.setdefault(parent, []).append("an agent" if self.foreign else claim.agent)
        return Frontier(
            size=ledger.frontier_size,
            narrow=ledger.narrow,
            subtrees=[
                Subtree(id_, n, n / ledger.frontier_size) for id_, n in ledger.subtrees.items()
            ],
            leaves=[
                Leaf(**_as_step(node), subtree=node.subtree, claimed_by=holders.get(node.id, []))
                for node in nodes[:limit]
            ],
        )

    def synthesis(self, now: datetime) -> Synthesis:
        """The one that was written when the mission ended, or else one of how it stands."""
        if self.mission.ended and not self.foreign:
            written = documents.get(self.store, self.key, Synthesis, self.mission.id)
            if written and written.cost_usd == self.ledger.cost_used:
                return written
        return synthesize(self.mission, self.ledger, self.nodes(), now)

    def _shown(self, nodes: dict[str, Node]) -> dict[str, Node]:
        if self.foreign:
            for node in nodes.values():
                node.agent, node.explorers, node.snapshot = "", [], None
                node.error = node.error and "It failed"
        return nodes

    def _waiting(self) -> str | None:
        harness, active = self.mission.plan.harness, self.mission.status is MissionStatus.ACTIVE
        if self.foreign or not (active and harness and harness.proposer):
            return None
        job = documents.get(self.store, self.key, Job, SWARM_AGENT.format(1))
        return job.waiting if job else None

    def _budgets(self, now: datetime) -> list[Allowance]:
        mission, ledger, plan = self.mission, self.ledger, self.mission.plan
        left = max(mission.deadline - (mission.stopped or now), timedelta())
        hours = max(plan.time_budget_hours - left / _HOUR, 0)

        def allowance(name: str, used: float, reserved: float, limit: float) -> Allowance:
            runs_out = None
            if mission.status is MissionStatus.ACTIVE and used and hours:
                ahead = hours * max(limit - used, 0) / used
                runs_out = now + ahead * _HOUR if ahead < _FURTHEST_FORECAST / _HOUR else None
            return Allowance(
                name=name, used=used, reserved=reserved, limit=limit, runs_out=runs_out
            )

        return [
            allowance("experiments", ledger.experiments_used, ledger.running, plan.max_experiments),
            allowance("hours", hours, 0, plan.time_budget_hours),
            allowance("dollars", ledger.cost_used, ledger.cost_reserved, plan.max_cost_usd),
        ]


def own(store: Store, workspace: str, mission: str) -> View:
    key = Key.mission(workspace, mission)
    found = documents.read(store, key, Mission, Ledger)
    if not (missions := found.all(Mission)):
        raise no_mission(mission)
    return View(store, key, missions[mission], found.all(Ledger)[mission])


def visible(store: Store, workspace: str, mission: str) -> View:
    """The workspace's own mission or, failing that, one that another workspace shares."""
    with suppress(NotFound):
        return own(store, workspace, mission)
    if views := _views(store, workspace, f"name = {{name:String}} AND {_SHARED}", mission):
        return views[0]
    raise no_mission(mission)


def with_nodes(store: Store, key: Key, ids: Sequence[str]) -> tuple[Mission, list[Node]]:
    """A mission and these of its nodes, in one query."""
    found = documents.read(store, key, Mission, Node, ids=[key.name, *ids])
    if (mission := found.all(Mission).get(key.name)) is None:
        raise no_mission(key.name)
    nodes = found.all(Node)
    if missing := set(ids) - nodes.keys():
        raise no_node(key.name, min(missing))
    return mission, [nodes[id_] for id_ in ids]


def files(store: Store, key: Key, node: str) -> Bundle:
    _, (found,) = with_nodes(store, key, [node])
    return missions_snapshots.get(store, key.workspace, found.snapshot)


def summaries(store: Store, workspace: str, now: datetime, shared: bool = False) -> list[Stats]:
    """This workspace's missions, or those that any workspace shares. The newest come first."""
    views = _views(store, workspace, _SHARED if shared else _OWN)
    return sorted((view.stats(now) for view in views), key=lambda s: s.started, reverse=True)


def cleared(store: Store, workspace: str, mission: str, node: str) -> bool:
    """Whether the node beat its best parent by the mission's threshold."""
    _, (found,) = with_nodes(store, Key.mission(workspace, mission), [node])
    return found.status is NodeStatus.COMPLETED and found.gain is not None


def step(node: Node) -> Step:
    return Step(**_as_step(node))


def _as_step(node: Node) -> dict[str, Any]:
    return {
        name: getattr(node, "id" if name == "node" else name) for name in Step.__struct_fields__
    }


_OWN = "workspace = {workspace:String}"
_SHARED = "JSONExtractBool(mission, 'plan', 'contribute_to_global')"


def _views(store: Store, workspace: str, condition: str, name: str = "") -> list[View]:
    rows = store.rows(
        "SELECT workspace, name, anyIf(body, collection = 'Mission') AS mission,"
        " anyIf(body, collection = 'Ledger') FROM documents"
        " WHERE collection IN ('Mission', 'Ledger') AND scope = 'mission'"
        f" GROUP BY workspace, name HAVING {condition}",
        workspace=workspace,
        name=name,
    )
    return [
        View(
            store,
            Key.mission(owner, id_),
            msgspec.json.decode(mission, type=Mission),
            msgspec.json.decode(ledger, type=Ledger),
            foreign=owner != workspace,
        )
        for owner, id_, mission, ledger in rows
    ]
