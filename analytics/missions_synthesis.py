"""What a mission found, from its nodes alone."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from statistics import fmean

from skillstream.model.missions import (
    Finding,
    Ledger,
    Mission,
    Node,
    NodeStatus,
    Synthesis,
    dollars,
)

_LISTED = 10


def line_of(nodes: Mapping[str, Node], id_: str) -> Iterator[Node]:
    """Back to the root, by way of best parents."""
    yield (node := nodes[id_])
    while node.parents:
        yield (node := nodes[node.parents[0]])


def best_path(nodes: Mapping[str, Node], best: str) -> list[Node]:
    return [*line_of(nodes, best)][::-1]


def synthesize(
    mission: Mission, ledger: Ledger, nodes: Mapping[str, Node], now: datetime
) -> Synthesis:
    path = best_path(nodes, ledger.best)[1:]
    on_path = {node.id for node in path}
    others: dict[NodeStatus, list[Node]] = {status: [] for status in NodeStatus}
    for node in sorted(nodes.values(), key=lambda node: node.number)[1:]:
        if node.id not in on_path:
            others[node.status].append(node)
    return Synthesis(
        id=mission.id,
        at=now,
        final=mission.ended,
        summary=_summary(mission, ledger, len(path)),
        best=ledger.best,
        baseline=ledger.baseline,
        best_metric=ledger.best_metric,
        experiments=ledger.experiments_used,
        cost_usd=ledger.cost_used,
        helped=_findings(path, _largest_gain),
        helped_elsewhere=_findings(others[NodeStatus.COMPLETED], _largest_gain),
        did_not_help=_findings(others[NodeStatus.REVERTED], _most_often),
        failures=_findings(others[NodeStatus.FAILED], _most_often),
    )


def _summary(mission: Mission, ledger: Ledger, steps: int) -> str:
    metric = mission.plan.metric
    found = f"Nothing improved {metric}."
    if steps and ledger.best_metric is not None:
        start = "" if ledger.baseline is None else f" from {ledger.baseline:.6g}"
        way = "one step" if steps == 1 else f"{steps:,} steps"
        found = f"{metric} went{start} to {ledger.best_metric:.6g} in {way}."
    return (
        f"{found} Experiments: {ledger.completed - 1:,} kept, {ledger.reverted:,} reverted and "
        f"{ledger.failed:,} failed, for ${ledger.cost_used:,.2f}."
    )


def _findings(nodes: Iterable[Node], weight: Callable[[Finding], float]) -> list[Finding]:
    alike = defaultdict(list)
    for node in nodes:
        alike[node.error or node.summary or node.id].append(node)
    findings = []
    for summary, group in alike.items():
        gains = [node.gain for node in group if node.gain is not None]
        findings.append(
            Finding(
                summary=summary,
                nodes=[node.id for node in group[:_LISTED]],
                count=len(group),
                gain=fmean(gains) if gains else None,
                cost_usd=dollars(sum(node.cost_usd for node in group)),
            )
        )
    return sorted(findings, key=lambda finding: (-weight(finding), finding.gain or 0))[:_LISTED]


def _largest_gain(finding: Finding) -> float:
    return (finding.gain or 0) * finding.count


def _most_often(finding: Finding) -> float:
    return finding.count
