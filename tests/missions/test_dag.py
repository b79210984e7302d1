from collections import Counter
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.missions_synthesis import line_of
from processors.missions.commands import Steer
from processors.missions.lines import Lines
from processors.missions.results import improves
from skillstream.errors import NotFound, Refused
from skillstream.model.missions import MissionType, Node, NodeStatus, Plan


@given(st.integers(-(10**7), 10**7), st.integers(0, 500), st.sampled_from(["maximize", "minimize"]))
def test_a_gain_of_exactly_the_threshold_is_kept_and_a_smaller_one_is_not(start, step, direction):
    parent, threshold = Decimal(start) / 1000, Decimal(step) / 1000
    sign = 1 if direction == "maximize" else -1
    plan = Plan(title="t", direction=direction, minimum_improvement_threshold=float(threshold))
    assert improves(plan, float(parent + sign * threshold), float(parent))
    assert not improves(plan, float(parent + sign * (threshold - Decimal("1e-9"))), float(parent))


def test_reverted_and_failed_nodes_stay_on_record_and_leave_their_parent_on_the_frontier(lab):
    lab = lab()
    kept = lab.add(0.6).node
    assert lab.add(0.605, kept).status is NodeStatus.REVERTED
    assert lab.add(None, kept).status is NodeStatus.FAILED
    assert (lab.ledger.frontier, lab.ledger.best_metric) == ([kept], 0.6)
    assert (len(lab.dag.nodes), lab.ledger.experiments_used) == (4, 3)


def test_a_merge_must_beat_its_best_parent_in_whatever_order_they_are_named(lab):
    lab = lab(direction="minimize")
    worse, better = lab.add(0.4, lab.root).node, lab.add(0.3, lab.root).node
    assert lab.add(0.35, worse, better).status is NodeStatus.REVERTED
    merge = lab.add(0.29, worse, better).node
    assert lab.dag.nodes[merge].parents == (better, worse)
    assert (lab.ledger.frontier, lab.ledger.subtrees) == ([merge], {better: 1})


def test_cycles_and_parents_that_are_unknown_foreign_or_not_kept_are_refused(lab):
    other, lab = lab("other-bbbbbb"), lab()
    reverted, running = lab.add(0.1).node, lab.claim().node
    with pytest.raises(Refused, match="cycle"):
        lab.claim(lab.root, "aaaaaa-3")
    for unknown in ("nonsense", other.root):
        with pytest.raises(NotFound, match="is not a node of test-aaaaaa"):
            lab.claim(unknown)
    for not_kept in (reverted, running):
        with pytest.raises(Refused, match="Name a node that was kept"):
            lab.claim(not_kept)
    with pytest.raises(Refused, match="named twice"):
        lab.claim(lab.root, lab.root)


def test_the_frontier_is_narrow_over_80_percent_and_not_at_it(lab):
    lab = lab()
    crowded, _ = lab.add(0.6, lab.root).node, lab.add(0.6, lab.root)
    for _ in range(4):
        lab.add(0.7, crowded)
    assert not lab.ledger.narrow
    lab.add(0.7, crowded)
    assert lab.ledger.narrow


def test_with_no_baseline_the_first_result_is_kept(lab):
    lab = lab(baseline=None)
    assert lab.add(-5.0).best
    assert lab.add(-6.0).status is NodeStatus.REVERTED


def test_measuring_the_root_costs_money_and_no_experiment(lab):
    lab = lab(baseline=None)
    lease = lab.claim(baseline=True)
    with pytest.raises(Refused, match="being measured"):
        lab.claim(baseline=True)
    lab.complete(lease.node, 0.4, cost_usd=0.02)
    assert (lease.node, lab.ledger.baseline, lab.ledger.best_metric) == (lab.root, 0.4, 0.4)
    assert (lab.ledger.experiments_used, lab.ledger.cost_used) == (0, 0.02)
    assert lab.claim(baseline=True).parents == (lab.root,)


@given(st.lists(st.sampled_from([1, 1, 1, 2, 7]), min_size=20, max_size=80), st.randoms())
def test_two_lines_meet_at_the_newest_node_that_is_on_both(steps_back, random):
    nodes = {}
    for number, back in enumerate([0, *steps_back]):
        parents = (str(max(number - back, 0)),) if number else ()
        fields = {"status": NodeStatus.COMPLETED, "agent": "a", "started": None}
        nodes[str(number)] = Node(id=str(number), number=number, parents=parents, **fields)
    lines, one = Lines(reversed(nodes.values())), random.choice([*nodes.values()])
    on_one = {node.id for node in line_of(nodes, one.id)}
    for other in nodes.values():
        shared = next(node for node in line_of(nodes, other.id) if node.id in on_one)
        assert lines.meeting(one, other) is lines.meeting(other, one) is shared


_PICK = st.integers(0, 50)
_STEPS = st.one_of(
    st.tuples(st.just("claim"), st.lists(_PICK, max_size=3), st.sampled_from([0, 0.1, 0.3])),
    st.tuples(st.just("complete"), _PICK, st.none() | st.floats(0, 2), st.floats(0, 1)),
    st.tuples(st.just("wait"), st.integers(1, 12)),
    st.tuples(st.just("steer"), st.sampled_from(["pause", "resume", "resume"])),
    st.tuples(st.just("restart")),
)


def _apply(lab, step, leases):
    match step:
        case "claim", picks, cost:
            kept = list(lab.dag.kept)
            parents = {kept[pick % len(kept)] for pick in picks}
            leases.append(lab.claim(*sorted(parents), cost_usd=cost, merges=True))
        case "complete", pick, metric, share if leases:
            lease = leases[-1 - pick % min(len(leases), 4)]
            lab.complete(lease.node, metric, cost_usd=share * lease.reserved_usd)
        case "wait", minutes:
            lab.wait(minutes=minutes)
        case "steer", action:
            lab.tell(Steer(action))
        case ("restart",):
            lab.restart()


@given(st.lists(_STEPS, min_size=30, max_size=90), st.sampled_from(MissionType))
def test_whatever_happens_the_ledger_is_the_sum_over_nodes_and_within_budget(lab, steps, kind):
    lab, leases = lab(type=kind, max_experiments=20, max_cost_usd=2, max_children=3), []
    for step in steps:
        try:
            _apply(lab, step, leases)
        except Refused:
            continue
        assert lab.ledger.cost_used + lab.ledger.cost_reserved <= 2 + 1e-8
        running = Counter(p for claim in lab.ledger.claims.values() for p in claim.parents)
        assert max(running.values(), default=0) <= 3
    lab.restart()
    ledger, nodes = lab.ledger, list(lab.dag.nodes.values())
    kept = [node for node in nodes if node.status is NodeStatus.COMPLETED]
    leaves = [n for n in kept if not any(n.id in child.parents for child in kept)]
    assert len({lease.node for lease in leases}) == len(leases) == len(nodes) - 1 <= 20
    assert Counter(node.status for node in nodes) == +Counter(
        {status: getattr(ledger, status) for status in NodeStatus}
    )
    assert ledger.claims.keys() == {n.id for n in nodes if n.status is NodeStatus.RUNNING}
    assert ledger.cost_used == pytest.approx(sum(node.cost_usd for node in nodes), abs=1e-7)
    assert sorted(ledger.frontier) == sorted(node.id for node in leaves)
    assert ledger.leaders == {i: lab.dag.nodes[i] for i in (*ledger.frontier, *ledger.shortlist)}
    assert ledger.subtrees == Counter(node.subtree for node in leaves if node.subtree)
    assert ledger.best_metric == max(node.metric for node in kept)
