"""A mission from its proposal to its end, and the schedules in between."""

from datetime import timedelta

from analytics.missions_synthesis import synthesize
from processors.missions import adoption, budget
from processors.missions.commands import (
    Open,
    RunExperiment,
    ScheduleSwarm,
    Steer,
    TimeUp,
    Unaffordable,
    WriteSynthesis,
)
from processors.missions.dag import Dag
from processors.missions.ledger import file_report, save
from processors.turn import Turn
from skillstream.errors import Refused
from skillstream.model.missions import (
    SWARM_AGENT,
    Ledger,
    Mission,
    MissionStatus,
    Node,
    NodeStatus,
    Steering,
    Synthesis,
    dollars,
    node_id,
)

SWARM_PERIOD = timedelta(minutes=30)
SYNTHESIS_PERIOD = timedelta(hours=6)

_SWARM, _SYNTHESIS, _DEADLINE = "schedule-research-swarms", "experiment-synthesis", "deadline"
_STOPPED = (MissionStatus.PAUSED, MissionStatus.FAILED)
_TRANSITIONS: dict[Steering, tuple[tuple[MissionStatus, ...], MissionStatus]] = {
    "pause": ((MissionStatus.ACTIVE,), MissionStatus.PAUSED),
    "resume": (_STOPPED, MissionStatus.ACTIVE),
    "finish": ((MissionStatus.ACTIVE, *_STOPPED), MissionStatus.COMPLETED),
    "cancel": ((MissionStatus.ACTIVE, *_STOPPED), MissionStatus.CANCELLED),
}


def open_mission(turn: Turn, asked: Open) -> Mission:
    name, plan = turn.key.name, asked.plan
    if turn.state.get(Mission, name):
        raise Refused(f"There is a mission {name} already. Propose yours again.")
    root = Node(
        id=node_id(name, 0),
        number=0,
        status=NodeStatus.COMPLETED,
        agent=turn.actor,
        started=turn.now,
        finished=turn.now,
        metric=plan.baseline,
        snapshot=asked.snapshot,
        summary="Baseline",
    )
    mission = Mission(
        id=name,
        plan=plan,
        root=root.id,
        proposed_by=turn.actor,
        started=turn.now,
        deadline=turn.now + timedelta(hours=plan.time_budget_hours),
        skill_version=asked.skill_version,
        skill_digest=asked.skill_digest,
    )
    ledger = Ledger(
        id=name, baseline=root.metric, best=root.id, best_metric=root.metric, frontier=[root.id]
    )
    ledger.path_depths = [0]
    for document in (root, mission, ledger):
        turn.state.put(document)
    dag = Dag.of(turn.state, name)
    if plan.baseline is not None or plan.harness is None:
        file_report(turn, dag, root)
    save(turn, dag)
    _set_timers(turn, mission)
    turn.emit("mission.proposed", f"{plan.title}: {plan.direction} {plan.metric}.", plan=plan)
    return mission


def steer(turn: Turn, asked: Steer) -> Mission:
    dag = Dag.of(turn.state, turn.key.name)
    mission = dag.mission
    sources, target = _TRANSITIONS[asked.action]
    if mission.status not in sources:
        raise Refused(
            f"{mission.id} is {mission.status}. Only a mission that is "
            f"{' or '.join(sources)} can be told to {asked.action}."
        )
    reason = f"{turn.actor} told it to {asked.action}"
    if target is MissionStatus.PAUSED:
        stop(turn, dag, target, reason)
    elif target is MissionStatus.ACTIVE:
        _resume(turn, dag, reason)
    else:
        _end(turn, dag, target, reason)
    save(turn, dag)
    return mission


def schedule_swarm(turn: Turn, _: ScheduleSwarm) -> None:
    dag = Dag.of(turn.state, turn.key.name)
    if dag.plan.harness and not budget.exhausted(dag.mission, dag.ledger, turn.now):
        measured = dag.ledger.best_metric is not None
        for slot in range(1, 1 + (dag.plan.harness.swarm if measured else 1)):
            turn.request(SWARM_AGENT.format(slot), RunExperiment(SWARM_AGENT.format(slot)))
    turn.schedule(_SWARM, turn.now + SWARM_PERIOD, ScheduleSwarm())


def write_synthesis(turn: Turn, _: WriteSynthesis) -> None:
    dag = Dag.of(turn.state, turn.key.name)
    earlier = turn.state.get(Synthesis, dag.mission.id)
    if dag.ledger.experiments_used > (earlier.experiments if earlier else 0):
        _synthesize(turn, dag)
    turn.schedule(_SYNTHESIS, turn.now + SYNTHESIS_PERIOD, WriteSynthesis())


def time_up(turn: Turn, _: TimeUp) -> None:
    finish_if_spent(turn, Dag.of(turn.state, turn.key.name))


def unaffordable(turn: Turn, found: Unaffordable) -> None:
    dag = Dag.of(turn.state, turn.key.name)
    free = budget.free_usd(dag.plan, dag.ledger)
    if (
        dag.mission.status is MissionStatus.ACTIVE
        and not dag.ledger.claims
        and free < found.cost_usd
    ):
        reason = f"${free:.2f} is left, and an experiment may cost ${found.cost_usd:.2f}"
        _end(turn, dag, MissionStatus.COMPLETED, reason)


def start_swarm(turn: Turn, mission: Mission) -> None:
    if mission.plan.harness and mission.plan.harness.proposer:
        turn.schedule(_SWARM, turn.now, ScheduleSwarm())


def finish_if_spent(turn: Turn, dag: Dag) -> None:
    reason = budget.exhausted(dag.mission, dag.ledger, turn.now)
    if reason and not dag.ledger.claims and not dag.mission.ended:
        _end(turn, dag, MissionStatus.COMPLETED, reason)


def stop(turn: Turn, dag: Dag, status: MissionStatus, reason: str) -> None:
    """Take no more claims until someone resumes the mission."""
    if dag.mission.status is MissionStatus.ACTIVE:
        _move(turn, dag, status, reason)


def charge(dag: Dag, node: Node, cost_usd: float) -> None:
    node.cost_usd = dollars(node.cost_usd + cost_usd)
    dag.ledger.cost_used = dollars(dag.ledger.cost_used + cost_usd)
    dag.ledger.dearest_usd = max(dag.ledger.dearest_usd, node.cost_usd)


def lapse(turn: Turn, dag: Dag, node: Node, reason: str) -> None:
    """End a claim that has no result. Its holder may have spent all that it reserved."""
    claim = dag.ledger.claims.pop(node.id)
    expected = claim.reserved_usd if claim.promised else dag.ledger.dearest_usd
    cost_usd = min(claim.reserved_usd, expected)
    charge(dag, node, cost_usd)
    turn.state.put(node)
    if node.parents:
        node.status, node.lapsed = NodeStatus.FAILED, True
        node.error, node.finished = reason, turn.now
        dag.finish(node)
        file_report(turn, dag, node)
    summary = f"{claim.agent} lost {node.id}. {reason}."
    turn.emit("claim.ended", summary, node=node.id, agent=claim.agent, cost_usd=cost_usd)


def _resume(turn: Turn, dag: Dag, reason: str) -> None:
    mission = dag.mission
    mission.deadline += turn.now - (mission.stopped or turn.now)
    mission.status, mission.reason, mission.stopped = MissionStatus.ACTIVE, "", None
    dag.ledger.failures_in_a_row = 0
    turn.state.put(mission)
    _set_timers(turn, mission)
    turn.emit("mission.resumed", f"{reason}.", deadline=mission.deadline)


def _end(turn: Turn, dag: Dag, status: MissionStatus, reason: str) -> None:
    for id_ in list(dag.ledger.claims):
        lapse(turn, dag, dag.nodes[id_], f"The mission was {status}")
    _move(turn, dag, status, reason)
    _synthesize(turn, dag)
    if status is MissionStatus.COMPLETED:
        adoption.hand_over_best(turn, dag)


def _move(turn: Turn, dag: Dag, status: MissionStatus, reason: str) -> None:
    mission, ledger = dag.mission, dag.ledger
    mission.status, mission.reason = status, reason.rstrip(".")
    mission.stopped = mission.stopped or turn.now
    turn.state.put(mission)
    for timer in (_SWARM, _SYNTHESIS, _DEADLINE):
        turn.unschedule(timer)
    figures = {"experiments": ledger.experiments_used, "cost_usd": ledger.cost_used}
    turn.emit(f"mission.{status}", f"{mission.reason}.", best_metric=ledger.best_metric, **figures)


def _set_timers(turn: Turn, mission: Mission) -> None:
    turn.schedule(_DEADLINE, mission.deadline, TimeUp())
    turn.schedule(_SYNTHESIS, turn.now + SYNTHESIS_PERIOD, WriteSynthesis())
    start_swarm(turn, mission)


def _synthesize(turn: Turn, dag: Dag) -> None:
    synthesis = synthesize(dag.mission, dag.ledger, dag.nodes, turn.now)
    turn.state.put(synthesis)
    turn.emit("mission.synthesized", synthesis.summary, best=synthesis.best, final=synthesis.final)
