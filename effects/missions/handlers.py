"""The work that missions ask for."""

from contextlib import suppress

import msgspec

from analytics import bundles, documents, missions, missions_snapshots
from analytics.fleet import MISSION_PREFIX
from analytics.spending import BILL
from effects.claude import OverBudget, claude
from effects.missions.desk import PipelineDesk
from effects.services import Services, Task
from processors.missions.commands import (
    FileReports,
    Package,
    Packaged,
    RunExperiment,
    Unaffordable,
)
from skillstream.errors import Refused, Unavailable
from skillstream.model.drafting import Spending
from skillstream.model.missions import Mission, MissionStatus, Node, NodeStatus
from skillstream.model.missions_harness import difference
from skillstream.records import Report, Result
from skillstream.settings import load
from skillstream.skills import Bundle
from streams.intake import json_lines
from streams.intake.admit import Intake
from streams.intake.rows import Source
from streams.intake.validate import validate

_RESULTS: dict[NodeStatus, Result] = {
    NodeStatus.COMPLETED: "success",
    NodeStatus.REVERTED: "fail",
    NodeStatus.FAILED: "error",
}


def run_experiment(task: Task, work: RunExperiment) -> Unaffordable | None:
    """It takes its own claim, so a job that a crash repeats is paid for from a new reservation."""
    from effects.missions.runner import Runner

    services = task.services
    desk = PipelineDesk(services, task.key)
    stats = desk.stats()
    if stats.status is not MissionStatus.ACTIVE:
        return None
    runner = Runner(desk, services.environ, claude(services))
    cost_usd = runner.reservation()
    if runner.calls_claude and 0 < (cost_usd or 0) <= stats.plan.max_cost_usd - stats.cost_used:
        _check_ceiling(services, cost_usd or 0)
    try:
        lease = desk.claim(work.agent, cost_usd)
    except Refused:
        return Unaffordable(cost_usd or 0)
    # The node records an outage. To try again at once would only spend more experiments on it.
    with suppress(Unavailable):
        runner.run(lease)
    return None


def file_reports(task: Task, work: FileReports) -> None:
    services, workspace = task.services, task.key.workspace
    mission, nodes = missions.with_nodes(services.store, task.key, work.nodes)
    reports = [_report(mission, node) for node in nodes]
    rows = json_lines.decode(json_lines.split(msgspec.json.Encoder().encode_lines(reports)))
    source, now = Source(name=mission.id, workspace=workspace), services.clock()
    Intake(services.store, services.log).admit(validate(rows, source, now), source, now)


def package(task: Task, work: Package) -> Packaged:
    store, workspace = task.services.store, task.key.workspace
    view = missions.own(store, workspace, task.key.name)
    skill = bundles.get(store, workspace, view.mission.skill_digest or "")
    nodes = view.nodes([view.mission.root, work.node, *work.branches])
    root = missions_snapshots.get(store, workspace, nodes[view.mission.root].snapshot)
    scaffolding = root.files.keys() - skill.files.keys()

    def as_skill(node: str) -> Bundle:
        snapshot = missions_snapshots.get(store, workspace, nodes[node].snapshot)
        files = {path: snapshot.files[path] for path in snapshot.files.keys() - scaffolding}
        return Bundle(files, skill.entry, snapshot.executable - scaffolding)

    try:
        made, *branches = map(as_skill, (work.node, *work.branches))
    except Refused as refusal:
        return Packaged(node=work.node, problem=str(refusal))
    if not difference(skill.files, made.files):
        return Packaged(node=work.node, problem="it changed none of the skill's files.")
    digest, *digests = (bundles.put(store, workspace, each) for each in (made, *branches))
    return Packaged(node=work.node, digest=digest, branches=tuple(digests))


def _check_ceiling(services: Services, cost_usd: float) -> None:
    """Wait for room under the daily ceiling, rather than claim an experiment that would hit it."""
    from effects.claude.gateway import ClaudeSettings

    ceiling, today = (
        load(ClaudeSettings, services.environ).claude_daily_usd,
        services.clock().date(),
    )
    accounts = documents.read(services.store, BILL, Spending).all(Spending).values()
    if sum(sum(each.usd.values()) for each in accounts if each.day == today) + cost_usd > ceiling:
        raise OverBudget(
            f"Claude's ceiling of ${ceiling:g} a day has no room for an experiment of up to "
            f"${cost_usd:.2f}. Wait for midnight UTC, or raise SKILLSTREAM_CLAUDE_DAILY_USD."
        )


def _report(mission: Mission, node: Node) -> Report:
    """It is filed under the mission, so that experiments never move a skill's own figures."""
    finished = node.finished or node.started
    return Report(
        id=node.id,
        ts=finished,
        skill_name=MISSION_PREFIX + mission.id,
        skill_version="experiment" if node.parents else "baseline",
        agent_id=node.agent,
        result=_RESULTS[node.status],
        project=mission.plan.hub,
        duration_ms=(finished - node.started).total_seconds() * 1000,
        cost_usd=node.cost_usd,
        error=node.error or None,
        note=node.summary or None,
        experiment_node_id=node.id,
    )


HANDLERS = (run_experiment, file_reports, package)
