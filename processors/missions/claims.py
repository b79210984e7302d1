"""Taking, renewing and losing the lease on an experiment."""

from datetime import datetime, timedelta

from processors.missions import budget, search
from processors.missions.commands import Holder, Renew, Take
from processors.missions.dag import Dag
from processors.missions.ledger import save
from processors.turn import Turn
from skillstream import limits
from skillstream.errors import Forbidden, Refused
from skillstream.model.missions import Claim, MissionStatus, Node, NodeStatus, node_id
from skillstream.model.missions_results import Lease


def take(turn: Turn, asked: Take) -> Lease:
    dag = Dag.of(turn.state, turn.key.name)
    mission, ledger = dag.mission, dag.ledger
    if mission.status is not MissionStatus.ACTIVE:
        step = "Propose a new mission" if mission.ended else "Resume it"
        raise Refused(f"{mission.id} is {mission.status}. {mission.reason}. {step} to go on.")
    reserved = budget.reservation(dag.plan, ledger, asked.cost_usd)
    budget.check_room(mission, ledger, reserved, turn.now)
    if mission.root in ledger.claims:
        raise Refused("The root is being measured. Claim again when it has its metric.")
    if asked.baseline and ledger.best_metric is None:
        node = dag.root
    else:
        node = _child(turn, dag, _parents(dag, asked), asked.agent)
        dag.start(node)
    ledger.claims[node.id] = Claim(
        agent=asked.agent,
        parents=node.parents,
        started=turn.now,
        expires=_expiry(dag, turn.now),
        reserved_usd=reserved,
        promised=asked.cost_usd is not None or dag.plan.cost_per_experiment is not None,
    )
    save(turn, dag)
    summary = f"{asked.agent} claimed {node.id}."
    turn.emit(
        "node.claimed", summary, node=node.id, parents=node.parents, claim=ledger.claims[node.id]
    )
    return _lease(dag, node)


def renew(turn: Turn, asked: Renew) -> Lease:
    dag = Dag.of(turn.state, turn.key.name)
    node = held_node(dag, asked.node, asked.holder)
    claim = dag.ledger.claims.get(node.id)
    if claim is None or claim.expires <= turn.now:
        raise Refused(f"The claim on {node.id} has ended. Stop its experiment, and claim again.")
    claim.expires = max(claim.expires, _expiry(dag, turn.now))
    save(turn, dag)
    return _lease(dag, node)


def held_node(dag: Dag, id_: str, holder: Holder) -> Node:
    node = dag.node(id_)
    claim = dag.ledger.claims.get(id_)
    agent = claim.agent if claim else node.agent
    if not holder.covers(agent):
        raise Forbidden(f"{id_} was claimed by {agent}. Claim a node of your own.")
    return node


def _expiry(dag: Dag, now: datetime) -> datetime:
    """No lease outlasts the mission's hours. Those of a paused mission move when it is resumed."""
    full = now + timedelta(minutes=dag.plan.lease_minutes)
    return full if dag.mission.stopped else min(full, dag.mission.deadline)


def _parents(dag: Dag, asked: Take) -> list[Node]:
    if len(dag.ledger.claims) >= limits.MISSION_RUNNING:
        raise Refused(f"{limits.MISSION_RUNNING} experiments are running. Wait for one to end.")
    parents = dag.parents(asked.nodes or search.choose(dag, asked.agent, asked.merges))
    running = search.running_children(dag.ledger)
    full = [node.id for node in parents if running[node.id] >= dag.plan.max_children]
    if full or not parents:
        raise Refused(
            f"{full[0] if full else 'Every kept node'} has {dag.plan.max_children} children "
            "running, which is the mission's limit. Wait for one to end."
        )
    return parents


def _child(turn: Turn, dag: Dag, parents: list[Node], agent: str) -> Node:
    id_ = node_id(dag.mission.id, dag.ledger.total_nodes)
    return Node(
        id=id_,
        number=dag.ledger.total_nodes,
        status=NodeStatus.RUNNING,
        agent=agent,
        started=turn.now,
        parents=tuple(parent.id for parent in parents),
        depth=1 + max(parent.depth for parent in parents),
        subtree=parents[0].subtree or id_,
        snapshot=parents[0].snapshot,
    )


def _lease(dag: Dag, node: Node) -> Lease:
    claim = dag.ledger.claims[node.id]
    parents = [dag.nodes[id_] for id_ in node.parents]
    return Lease(
        mission=dag.mission.id,
        node=node.id,
        agent=claim.agent,
        parents=node.parents,
        ancestors=tuple(dag.lines.meeting(parents[0], other).id for other in parents[1:]),
        expires=claim.expires,
        reserved_usd=claim.reserved_usd,
        to_beat=parents[0].metric if parents else None,
        best_metric=dag.ledger.best_metric,
    )
