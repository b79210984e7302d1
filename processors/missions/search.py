"""Which node to extend. A mission's type picks the contenders, and weighs five factors."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import msgspec

from processors.missions.dag import Dag
from skillstream.model.missions import Ledger, MissionType, Node, Plan
from skillstream.model.missions_results import Candidate, Factors

_UNCLAIMED = 1.0
"""As much as the other four weights together, so an unclaimed contender always comes first."""
_STALL = 32
"""Each time the best node has had this many more children, the runners-up get another try."""
_LEAVES = 16
"""This many of the best leaves contend until they have been tried, and may be merged."""
_WORTH_A_MERGE = 0.6
"""The least gain of a branch that is worth an experiment, as a share of the best node's own."""


class Policy(NamedTuple):
    """The first four fields weigh the factors, and add up to 1."""

    unexplored: float
    metric: float
    shallow: float
    recent: float
    patience: int
    """The number of children at which a node counts as half explored."""
    beam: int = 1
    """This many of the best nodes contend, until each has had `tries` children."""
    tries: int = 1
    paths: int = 0
    """The best nodes of this many subtrees contend, and the root until it has that many."""
    control: int = 0
    """The best node's parent is the only contender until it has had this many children."""
    merges: int = 0
    """How many leaves one merge may bring to the best node."""


POLICIES = {
    MissionType.TECHNICAL: Policy(0.3, 0.6, 0.05, 0.05, patience=20, beam=3, merges=4),
    MissionType.COMPARATIVE: Policy(0.5, 0.15, 0.3, 0.05, patience=3, paths=6),
    MissionType.DIAGNOSTIC: Policy(0.05, 0.85, 0.05, 0.05, patience=50, beam=2),
    MissionType.EXPLORATORY: Policy(0.4, 0.1, 0.45, 0.05, patience=8, beam=16, tries=6, paths=24),
    MissionType.SCIENTIFIC: Policy(0.1, 0.8, 0.05, 0.05, patience=20, beam=2, control=8, merges=1),
}


def refresh(dag: Dag) -> None:
    """Write the contenders, and the leaves that are worth merging, in the ledger."""
    policy, ledger = POLICIES[dag.plan.type], dag.ledger
    running = running_children(ledger)
    full = {id_ for id_, children in running.items() if children >= dag.plan.max_children}
    contenders = {node.id for node in _contenders(dag, policy)} - full
    with_room = (id_ for id_ in dag.kept if id_ not in full)
    ledger.shortlist = sorted(contenders) or list(islice(with_room, 1))
    merging = policy.merges and ledger.best in contenders
    ledger.mergeable = _mergeable(dag, policy, full) if merging else []


def running_children(ledger: Ledger) -> Counter[str]:
    return Counter(parent for claim in ledger.claims.values() for parent in claim.parents)


def rank(plan: Plan, ledger: Ledger, nodes: Iterable[Node], agent: str | None) -> list[Candidate]:
    """The contenders first, and then by score. Each factor is between 0 and its weight."""
    policy, running = POLICIES[plan.type], running_children(ledger)
    candidates = []
    for node in nodes:
        tried = node.children + node.explorers.count(agent or "")
        factors = Factors(
            unclaimed=0.0 if running[node.id] else _UNCLAIMED,
            unexplored=policy.unexplored * policy.patience / (policy.patience + tried),
            metric=policy.metric * _standing(plan, ledger, node),
            shallow=policy.shallow * (1 - node.depth / (ledger.max_depth + 1)),
            recent=policy.recent * (node.number + 1) / ledger.total_nodes,
        )
        candidates.append(
            Candidate(
                node=node.id,
                metric=node.metric,
                depth=node.depth,
                summary=node.summary,
                contender=node.id in ledger.shortlist,
                leaf=not node.kept_children,
                running=running[node.id],
                score=sum(msgspec.structs.astuple(factors)),
                factors=factors,
                merge_with=tuple(ledger.mergeable) if node.id == ledger.best else (),
            )
        )
    return sorted(candidates, key=lambda each: (not each.contender, -each.score, each.node))


def choose(dag: Dag, agent: str, merges: bool) -> tuple[str, ...]:
    """The parents of the agent's next experiment, or none if every node has its fill running."""
    ledger = dag.ledger
    if merges and ledger.mergeable:
        return ledger.best, *ledger.mergeable
    ranked = rank(dag.plan, ledger, map(dag.nodes.__getitem__, ledger.shortlist), agent)
    return tuple(candidate.node for candidate in ranked[:1])


def _contenders(dag: Dag, policy: Policy) -> Iterator[Node]:
    best = dag.nodes[dag.ledger.best]
    if best.parents and not best.children:
        control = dag.nodes[best.parents[0]]
        if control.children < policy.control and len(best.parents) == 1:
            yield control
            return
    yield best
    tries = max(policy.tries, best.children // _STALL)
    leaders = (dag.nodes[id_] for id_ in islice(dag.kept, policy.beam))
    yield from (node for node in leaders if node.children < tries)
    leaves = (dag.nodes[id_] for id_ in islice(dag.leaves, _LEAVES))
    yield from (node for node in leaves if node.children < policy.tries)
    yield from (dag.nodes[id_] for id_ in islice(dag.champions, policy.paths))
    if len(dag.champions) < policy.paths:
        yield dag.root


def _mergeable(dag: Dag, policy: Policy, full: Container[str]) -> list[str]:
    """A swarm finds several gains at once, and all but the best would be lost with no merge.

    A leaf that is being merged joins the next merge too, so that the later result has both.
    A leaf that is itself a merge mostly repeats what the best node has.
    """
    best, plan = dag.nodes[dag.ledger.best], dag.plan
    in_merge = {id_ for claim in dag.ledger.claims.values() for id_ in claim.parents[1:]}
    gains = {}
    for leaf in map(dag.nodes.__getitem__, islice(dag.leaves, 1, _LEAVES)):
        unused = not leaf.merged or leaf.id in in_merge
        if unused and len(leaf.parents) == 1 and leaf.id not in full:
            fork = dag.lines.meeting(best, leaf)
            gains[leaf.id] = plan.value(leaf.metric) - plan.value(fork.metric)
    largest = sorted(gains, key=gains.__getitem__, reverse=True)[: policy.merges]
    least = _WORTH_A_MERGE * (best.gain or 0)
    return largest if any(gains[id_] >= least for id_ in set(largest) - in_merge) else []


def _standing(plan: Plan, ledger: Ledger, node: Node) -> float:
    """0 for the root and 1 for the best node, whatever the metric's scale."""
    if node.metric is None or ledger.best_metric is None:
        return 0.0
    behind = plan.value(ledger.best_metric) - plan.value(node.metric)
    start = ledger.baseline if ledger.baseline is not None else 0.0
    span = max(abs(ledger.best_metric - start), behind)
    return 1 - behind / span if span else 1.0
