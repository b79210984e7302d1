"""A mission's nodes, and the indexes that keep each step's cost apart from the DAG's size."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from analytics.missions_synthesis import line_of
from processors.missions.lines import Lines
from processors.state import State
from skillstream.errors import Refused
from skillstream.model.missions import (
    Ledger,
    Mission,
    Node,
    NodeStatus,
    Plan,
    no_mission,
    no_node,
    node_id,
)

_LISTED_LEAVES = 50
_LISTED_SUBTREES = 12
_LISTED_STEPS = 8

_Place = tuple[float, int, str]


class Standings:
    """Some nodes, the best first. Of equals, the newer is first."""

    def __init__(self, plan: Plan, nodes: Sequence[Node] = ()) -> None:
        self._plan = plan
        self._places = sorted(map(self.place, nodes))

    def place(self, node: Node) -> _Place:
        return -self._plan.value(node.metric), -node.number, node.id

    def add(self, node: Node) -> None:
        insort(self._places, self.place(node))

    def remove(self, node: Node) -> None:
        del self._places[bisect_left(self._places, self.place(node))]

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[str]:
        return (id_ for _, _, id_ in self._places)


class Dag:
    """The one way to change a mission's nodes. Get it with `Dag.of`, which builds it once."""

    def __init__(self, state: State) -> None:
        self._state = state
        (self.mission,) = state.all(Mission).values()
        (self.ledger,) = state.all(Ledger).values()
        self.plan = self.mission.plan
        self.nodes = state.all(Node)
        self.root = self.nodes[self.mission.root]
        self._agents = {node.agent for node in self.nodes.values() if node.parents}
        self._index()

    @staticmethod
    def of(state: State, name: str) -> "Dag":
        if state.get(Mission, name) is None:
            raise no_mission(name)
        return state.derived(Dag)

    def node(self, id_: str) -> Node:
        if id_ not in self.nodes:
            raise no_node(self.mission.id, id_)
        return self.nodes[id_]

    def parents(self, ids: Sequence[str]) -> list[Node]:
        """The best first. A parent is older than its child, so no cycle can be written."""
        if node_id(self.mission.id, self.ledger.total_nodes) in ids:
            raise Refused("A node cannot be its own parent: that is a cycle. Name a kept node.")
        if len(set(ids)) < len(ids):
            raise Refused("A parent is named twice. Name each once.")
        parents = [self.kept_node(id_) for id_ in ids]
        return sorted(parents, key=self.kept.place)

    def kept_node(self, id_: str) -> Node:
        node = self.node(id_)
        if node.status is not NodeStatus.COMPLETED:
            raise Refused(f"{id_} is {node.status}. Name a node that was kept.")
        return node

    def start(self, child: Node) -> None:
        """Add a running node."""
        for position, id_ in enumerate(child.parents):
            parent = self.nodes[id_]
            parent.children += 1
            parent.merged |= position > 0
            parent.explorers = [*parent.explorers[-15:], child.agent]
            self._state.put(parent)
        self._state.put(child)
        self._agents.add(child.agent)
        self.ledger.total_nodes += 1
        self.ledger.max_depth = max(self.ledger.max_depth, child.depth)
        self.ledger.unique_agents = len(self._agents)

    def finish(self, node: Node) -> None:
        """Count a node whose status has just been set."""
        self._state.put(node)
        if node.status is NodeStatus.REVERTED:
            self.ledger.reverted += 1
        elif node.status is NodeStatus.FAILED:
            self.ledger.failed += 1
        else:
            self.ledger.completed += 1
            self._keep(node)

    def measure_root(self, metric: float) -> None:
        self.root.metric = self.ledger.baseline = metric
        self._state.put(self.root)
        self._index()
        self._materialise()

    def _index(self) -> None:
        kept = [node for node in self.nodes.values() if node.status is NodeStatus.COMPLETED]
        leaves = [node for node in kept if not node.kept_children]
        self.lines = Lines(kept)
        self.kept = Standings(self.plan, kept)
        self.leaves = Standings(self.plan, leaves)
        self.subtrees = Counter(node.subtree for node in leaves if node.subtree)
        self._champions = {self.nodes[id_].subtree: self.nodes[id_] for id_ in [*self.kept][::-1]}
        self._champions.pop(None)
        self.champions = Standings(self.plan, [*self._champions.values()])

    def _keep(self, node: Node) -> None:
        for parent in map(self.nodes.__getitem__, node.parents):
            if not parent.kept_children:
                self.leaves.remove(parent)
                self._count_leaf(parent, -1)
            parent.kept_children += 1
            self._state.put(parent)
        self.lines.add(node)
        self.kept.add(node)
        self.leaves.add(node)
        self._count_leaf(node, 1)
        champion = self._champions.get(node.subtree)
        if champion is None or self.kept.place(node) < self.kept.place(champion):
            if champion is not None:
                self.champions.remove(champion)
            self.champions.add(node)
            self._champions[node.subtree] = node
        self._materialise()

    def _count_leaf(self, leaf: Node, change: int) -> None:
        if leaf.subtree:
            self.subtrees[leaf.subtree] += change

    def _materialise(self) -> None:
        ledger = self.ledger
        ledger.best = next(iter(self.kept))
        ledger.best_metric = self.nodes[ledger.best].metric
        steps = islice(line_of(self.nodes, ledger.best), _LISTED_STEPS)
        ledger.path_depths = sorted(node.depth for node in steps)
        ledger.frontier_size = len(self.leaves)
        ledger.frontier = list(islice(self.leaves, _LISTED_LEAVES))
        largest = self.subtrees.most_common(_LISTED_SUBTREES)
        ledger.subtrees = {subtree: leaves for subtree, leaves in largest if leaves}
