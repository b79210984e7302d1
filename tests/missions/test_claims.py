from datetime import timedelta

import pytest

from processors.missions.commands import Holder, Renew, Steer
from skillstream.errors import Forbidden, Refused
from skillstream.model.missions import MissionStatus, NodeStatus, Synthesis


def test_a_lease_lasts_15_minutes_from_its_last_heartbeat(lab):
    lab = lab()
    lease = lab.claim(cost_usd=0.5)
    assert lease.expires == lab.now + timedelta(minutes=15)
    lab.wait(minutes=14)
    lab.tell(Renew(lease.node))
    lab.wait(minutes=14)
    assert lab.ledger.running == 1
    lab.wait(minutes=1)
    assert (lab.ledger.running, lab.ledger.failed, lab.ledger.cost_used) == (0, 1, 0.5)
    with pytest.raises(Refused, match="has ended"):
        lab.tell(Renew(lease.node))


@pytest.mark.parametrize("swept", [True, False])
def test_a_late_result_is_not_applied_and_its_higher_cost_is_recorded_once(lab, swept):
    lab = lab()
    node = lab.claim(cost_usd=0.5).node
    lab.now += timedelta(minutes=16)
    if swept:
        lab.wait(minutes=0)
    for _ in range(2):
        assert not lab.complete(node, 0.9, cost_usd=0.8).applied
    assert (lab.ledger.best_metric, lab.ledger.failed, lab.ledger.cost_used) == (0.5, 1, 0.8)


def test_a_second_result_for_a_node_is_refused(lab):
    lab = lab()
    node = lab.add(0.6, cost_usd=0.01).node
    with pytest.raises(Refused, match="completed already"):
        lab.complete(node, 0.9, cost_usd=0.01)


@pytest.mark.parametrize("holder", [Holder("fleet/b"), Holder(fleet="other")])
def test_only_its_holder_may_renew_or_complete_a_claim(lab, holder):
    lab = lab()
    node = lab.claim(agent="fleet/a").node
    with pytest.raises(Forbidden):
        lab.tell(Renew(node, holder))
    with pytest.raises(Forbidden):
        lab.complete(node, 0.9, holder=holder)
    assert lab.complete(node, 0.9, holder=Holder(fleet="fleet")).best


def test_unclaimed_nodes_are_taken_first_and_then_each_up_to_its_limit(lab):
    lab = lab(max_children=2)
    second, best = lab.add(0.6, lab.root).node, lab.add(0.7, lab.root).node
    parents = [lab.claim().parents[0] for _ in range(6)]
    assert parents == [best, second, best, second, lab.root, lab.root]
    with pytest.raises(Refused, match="Every kept node has 2 children running"):
        lab.claim()
    with pytest.raises(Refused, match=f"{best} has 2 children running"):
        lab.claim(best)


def test_running_reverted_and_failed_experiments_count_and_the_root_does_not(lab):
    lab = lab(max_experiments=3)
    lab.add(0.1)
    lab.add(None)
    last = lab.claim()
    with pytest.raises(Refused, match="All 3 experiments"):
        lab.claim()
    assert lab.mission.status is MissionStatus.ACTIVE
    assert lab.complete(last.node, 0.9).mission_status is MissionStatus.COMPLETED
    assert lab.state.get(Synthesis, lab.key.name).final


def test_reservations_fill_the_budget_exactly_and_what_is_not_spent_is_freed(lab):
    lab = lab(max_cost_usd=0.3)
    leases = [lab.claim(cost_usd=0.1) for _ in range(3)]
    with pytest.raises(Refused, match=r"has \$0 of its budget free"):
        lab.claim(cost_usd=0.01)
    lab.complete(leases[0].node, 0.1, cost_usd=0.04)
    assert lab.claim(cost_usd=0.06)


def test_a_claim_that_names_no_cost_reserves_the_dearest_so_far(lab):
    lab = lab(max_cost_usd=1)
    lab.add(0.6, cost_usd=0.4)
    assert lab.claim().reserved_usd == 0.4
    with pytest.raises(Refused, match=r"would reserve \$0.4"):
        lab.claim()


def test_a_cost_over_its_reservation_is_recorded_and_stops_claims_until_a_resume(lab):
    lab = lab()
    assert lab.complete(lab.claim(cost_usd=0.1).node, 0.9, cost_usd=0.25).best
    assert lab.ledger.cost_used == 0.25
    with pytest.raises(Refused, match=r"cost \$0.25, over the \$0.1 reserved"):
        lab.claim(cost_usd=0)
    lab.tell(Steer("resume"))
    assert lab.claim()


def test_a_cost_over_the_whole_budget_ends_the_mission(lab):
    lab = lab(max_cost_usd=1)
    assert lab.add(0.9, cost_usd=3).mission_status is MissionStatus.COMPLETED
    assert lab.ledger.cost_used == 3


def test_a_result_that_took_too_many_minutes_fails(lab):
    assert lab().add(0.9, minutes=10.5).status is NodeStatus.FAILED


def test_the_hours_stand_still_while_paused_and_no_lease_outlasts_them(lab):
    lab = lab(time_budget_hours=1)
    lab.wait(minutes=30)
    lab.tell(Steer("pause"))
    lab.wait(hours=5)
    with pytest.raises(Refused, match="paused"):
        lab.claim()
    lab.tell(Steer("resume"))
    lab.wait(minutes=20)
    lease = lab.claim()
    lab.wait(minutes=9)
    assert lab.tell(Renew(lease.node)).expires == lease.expires == lab.mission.deadline
    lab.now += timedelta(minutes=1)
    with pytest.raises(Refused, match="hours are over"):
        lab.claim()
    assert not lab.complete(lease.node, 0.9).applied
    assert lab.mission.status is MissionStatus.COMPLETED


def test_cancelling_ends_the_claims_and_is_final(lab):
    lab = lab()
    node = lab.claim().node
    lab.tell(Steer("cancel"))
    assert not lab.complete(node, 0.9).applied
    with pytest.raises(Refused, match="is cancelled"):
        lab.tell(Steer("resume"))


@pytest.mark.parametrize(("scored", "failures"), [(False, 5), (True, 20)])
def test_a_harness_that_keeps_failing_stops_the_mission(lab, scored, failures):
    lab = lab()
    if scored:
        lab.add(0.1)
    statuses = [lab.add(None, error="No python").mission_status for _ in range(failures)]
    assert statuses[-2:] == [MissionStatus.ACTIVE, MissionStatus.FAILED]
    assert "No python" in lab.mission.reason


def test_a_synthesis_is_written_every_6_hours_that_brought_results(lab):
    lab = lab()
    lab.add(0.6, summary="Cache it", cost_usd=0.5)
    for metric in (0.5, 0.4):
        lab.add(metric, summary="Drop the index", cost_usd=0.25)
    lab.wait(hours=6)
    lab.wait(hours=6)
    written = lab.state.get(Synthesis, lab.key.name)
    assert [event.kind for event in lab.events].count("mission.synthesized") == 1
    assert [(f.summary, f.cost_usd) for f in written.helped] == [("Cache it", 0.5)]
    (harm,) = written.did_not_help
    assert (harm.summary, harm.count, harm.gain) == ("Drop the index", 2, pytest.approx(-0.15))
