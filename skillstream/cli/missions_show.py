"""Missions as people read them."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from skillstream.cli.output import cell, say, table
from skillstream.model.missions import Finding, Mission, Node, NodeStatus, Synthesis
from skillstream.model.missions_results import (
    Adoption,
    Allowance,
    Candidate,
    Factors,
    Frontier,
    Lease,
    Outcome,
    Stats,
    Step,
)

_COLOURS = {NodeStatus.COMPLETED: "green", NodeStatus.FAILED: "red", NodeStatus.RUNNING: "cyan"}
_WORDS = {NodeStatus.COMPLETED: "kept"}
_DEEPEST_INDENT = 60


class Tree(msgspec.Struct):
    best: str
    nodes: list[Node]


def mission(shown: Mission) -> None:
    say(f"{shown.id} is {shown.status}.")


def proposed(shown: Mission) -> None:
    say(f"Proposed {shown.id}. Its root is {shown.root}.")
    if shown.plan.harness is None:
        say(f"Next: skillstream research claim {shown.id} --agent NAME")
    elif shown.plan.harness.proposer is None:
        say(f"Next: skillstream research run {shown.id}")
    else:
        say(
            f"A server runs it every 30 minutes. To run it now: skillstream research run {shown.id}"
        )


def missions(found: list[Stats]) -> None:
    table(
        ("Mission", "Type", "Status", "Metric", "Best", "Experiments", "Cost"),
        (
            (
                s.id,
                s.plan.type,
                s.status,
                s.plan.metric,
                s.best_metric,
                s.experiments_used,
                _usd(s.cost_used),
            )
            for s in found
        ),
        empty="There are no missions. Start one with `skillstream research propose`.",
    )


def stats(shown: Stats) -> None:
    plan, depths = shown.plan, shown.path_depths
    say(f"{plan.title} ({shown.id})", bold=True)
    start = "" if shown.baseline is None else f", from {cell(shown.baseline)}"
    best = f"{cell(shown.best_metric)} at {shown.best_node}{start}"
    path = "… → " * (0 not in depths) + " → ".join(map(str, depths))
    narrow = ", over 80% in one subtree" if shown.narrow else ""
    for name, value in (
        ("Status", f"{shown.status}. {shown.reason}." if shown.reason else shown.status),
        ("Goal", f"{plan.direction} {plan.metric} ({plan.type})"),
        ("Best", "no result yet" if shown.best_metric is None else best),
        ("Path", f"depth {path}" if depths else "see `skillstream research best-path`"),
        (
            "Nodes",
            f"{shown.total_nodes:,}: {shown.completed:,} kept, {shown.reverted:,} reverted, "
            f"{shown.failed:,} failed, {shown.running:,} running",
        ),
        ("Frontier", f"{shown.frontier_size:,}{narrow}"),
        ("Depth", cell(shown.max_depth)),
        ("Agents", cell(shown.unique_agents)),
        ("Drafts", shown.adopted and f"{', '.join(shown.adopted)}, of {plan.skill}"),
        ("Waiting", shown.waiting),
    ):
        if value:
            say(f"{name:<10}{value}")
    say()
    table(("Budget", "Used", "Reserved", "Limit", "Runs out (UTC)"), map(_budget, shown.budgets))


def lease(shown: Lease) -> None:
    say(
        f"{shown.agent} holds {shown.node}, a child of {' and '.join(shown.parents)}, until "
        f"{cell(shown.expires)} UTC. {_usd(shown.reserved_usd)} is reserved for it."
    )


def outcome(shown: Outcome, err: bool = False) -> None:
    word = "best" if shown.best else _WORDS.get(shown.status, shown.status)
    say(f"{shown.node} {word}: {shown.reason}.", colour=_COLOURS.get(shown.status), err=err)


def exported(paths: list[str]) -> None:
    say("\n".join(paths))


def adoption(made: Adoption) -> None:
    say(f"{made.node} goes to the canary as a draft. See `skillstream evolve status {made.skill}`.")


def path(steps: list[Step]) -> None:
    rows = ((s.node, s.metric, s.gain, s.agent, s.summary) for s in steps)
    table(("Node", "Metric", "Gain", "Agent", "Change"), rows)


def frontier(shown: Frontier) -> None:
    table(
        ("Node", "Metric", "Depth", "Subtree", "Claimed by", "Change"),
        (
            (n.node, n.metric, n.depth, n.subtree, ", ".join(n.claimed_by) or None, n.summary)
            for n in shown.leaves
        ),
    )
    if shown.size > len(shown.leaves):
        say(f"These are the best {len(shown.leaves):,} of {shown.size:,} leaves.")
    if shown.subtrees:
        say()
        rows = ((each.node, each.leaves, f"{each.share:.0%}") for each in shown.subtrees)
        table(("Subtree", "Leaves", "Share"), rows)
    if shown.narrow:
        say("The search is narrow: over 80% of the frontier is in one subtree.", colour="yellow")


def candidates(found: list[Candidate]) -> None:
    def row(each: Candidate) -> tuple[object, ...]:
        parts = (f"{part:.3f}" for part in (each.score, *msgspec.structs.astuple(each.factors)))
        return each.node, each.metric, each.contender, *parts, each.summary

    names = (f"+{name}" for name in Factors.__struct_fields__)
    table(("Node", "Metric", "Contends", "Score", *names, "Change"), map(row, found))
    for each in found:
        if each.merge_with:
            say(f"{each.node} lacks the gains of {', '.join(each.merge_with)}: a merge may pay.")


def synthesis(shown: Synthesis) -> None:
    say(shown.summary, bold=True)
    for title, findings in (
        ("Led to the best node", shown.helped),
        ("Helped on other branches", shown.helped_elsewhere),
        ("Did not help", shown.did_not_help),
        ("Failed", shown.failures),
    ):
        if findings:
            say()
            table((title, "Times", "Mean gain", "Cost", "First at"), map(_finding, findings))


def tree(shown: Tree) -> None:
    """A node stands under its best parent."""
    known = {node.id for node in shown.nodes}
    children = defaultdict(list)
    for node in shown.nodes:
        parent = node.parents[0] if node.parents else None
        children[parent if parent in known else None].append(node)
    for line, node in _walk(children):
        merges = f" (with {', '.join(node.parents[1:])})" if len(node.parents) > 1 else ""
        state = "" if node.status is NodeStatus.COMPLETED else f" {node.status}"
        best = " ← best" if node.id == shown.best else ""
        text = f"{line}{node.id} {cell(node.metric)}{state}{merges} {node.error or node.summary}"
        say(text.rstrip() + best, bold=bool(best), colour=_COLOURS.get(node.status))


def _walk(children: dict[str | None, list[Node]]) -> Iterator[tuple[str, Node]]:
    stack = [("", "", node) for node in reversed(children[None])]
    while stack:
        line, under, node = stack.pop()
        yield line, node
        under = under if len(under) <= _DEEPEST_INDENT else f"…{under[4:]}"
        for position, child in enumerate(reversed(children[node.id])):
            branch, trunk = ("├─ ", "│  ") if position else ("└─ ", "   ")
            stack.append((under + branch, under + trunk, child))


def _budget(budget: Allowance) -> tuple[object, ...]:
    form = {"dollars": _usd, "hours": "{:,.1f}".format}.get(budget.name, "{:,.0f}".format)
    return (
        budget.name,
        form(budget.used),
        form(budget.reserved),
        form(budget.limit),
        budget.runs_out,
    )


def _finding(finding: Finding) -> tuple[object, ...]:
    return finding.summary, finding.count, finding.gain, _usd(finding.cost_usd), finding.nodes[0]


def _usd(amount: float) -> str:
    return f"${amount:,.2f}"
