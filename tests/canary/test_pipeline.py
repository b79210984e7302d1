"""Real canaries. They share one world, each on a skill of its own."""

from datetime import timedelta
from itertools import count

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from analytics.canary import look, queries
from analytics.canary.trials import canaries, canary_executions
from app_server.simulation import Simulation
from benchmarks.canary.fleet import BASELINE, CANDIDATE, Fleet, report_on
from processors.canary.backtest import backtest
from skillstream.errors import NotFound, Unavailable
from skillstream.model.canary import Arm, Irregular, Verdict
from skillstream.model.core import Key

HOUR = timedelta(hours=1)
EVEN = {"canary_stages": [0.5]}
NUMBERS = count()


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with Simulation({"SKILLSTREAM_HOME": str(tmp_path_factory.mktemp("home"))}) as simulation:
        yield simulation


@pytest.fixture
def start(world):
    fleets = []

    def start(history=(), **settings):
        name = f"skill-{next(NUMBERS)}"
        fleet = Fleet(world, name, confidence_threshold=0, min_executions=10**6, **settings)
        if history:
            fleet.client.send({"skill_name": name, "skill_version": BASELINE} | r for r in history)
        fleet.propose()
        world.settle()
        fleets.append(fleet)
        return fleet

    yield start
    for fleet in fleets:
        if not fleet.canary.ended:
            fleet.client.reject(fleet.skill)


def send(fleet, records):
    fleet.client.send(records)
    fleet.world.settle()


def run(fleet, number, baseline, canary, agents=10):
    assignments = fleet.assignments(fleet.offer, number, agents)
    send(fleet, assignments + fleet.reports(assignments, baseline, canary))
    return assignments


def stable(fleet):
    return fleet.client.show_skill(fleet.skill).version


def on(version, assignments):
    return [a for a in assignments if a["skill_version"] == version]


def test_a_small_gain_goes_through_the_stages_and_wins_the_end_test(start, world):
    fleet, shares = start(), []
    for _ in range(3):
        shares.append(fleet.offer.share)
        assignments = fleet.assignments(fleet.offer, 1000)
        reports = [
            report_on(assignment, "fail" if n % period == 0 else "success")
            for version, period in ((BASELINE, 7), (CANDIDATE, 10))
            for n, assignment in enumerate(on(version, assignments), 1)
        ]
        fleet.client.send(assignments + reports)
        world.advance(24 * HOUR)
    status = fleet.client.canary(fleet.skill)
    assert shares == [0.05, 0.25, 0.5]
    assert status.canary.verdict is Verdict.PROMOTE
    assert "end test" in status.canary.finding.reason
    assert stable(fleet).id == CANDIDATE
    assert status.canary.evidence.irregular == Irregular()
    widths = [look.interval[1] - look.interval[0] for look in status.looks]
    assert len(widths) == 3
    assert widths == sorted(widths, reverse=True)

    rows = canary_executions(world.services.store, "default", fleet.skill)
    (again,) = backtest(rows.vstack(rows.tail(1).with_columns(pl.col("ts") + 24 * HOUR)))
    assert (again.verdict, again.executions) == (Verdict.PROMOTE, 3000)
    listed = canaries(world.services.store, "default").filter(skill=fleet.skill)
    assert listed.select("verdict", "executions").rows() == [("promote", 3000)]


def test_a_harmful_version_is_rolled_back_and_no_longer_offered(start):
    fleet = start()
    run(fleet, 600, 0.94, 0.3)
    assert fleet.canary.verdict is Verdict.ROLLBACK
    assert fleet.offer is None
    assert stable(fleet).id == BASELINE


def test_dropped_failure_reports_never_look_like_a_gain(start, world):
    fleet = start(**EVEN)
    assignments = fleet.assignments(fleet.offer, 1000)
    reports = fleet.reports(assignments, 0.8, 0.6)
    kept = [r for r in reports if r["skill_version"] == BASELINE or r["result"] == "success"]
    send(fleet, assignments + kept)
    waiting = fleet.canary
    assert (waiting.verdict, waiting.evidence.arms.canary.rate) == (Verdict.RUNNING, 1)
    world.advance(2 * HOUR)
    assert fleet.canary.verdict is Verdict.ROLLBACK
    assert fleet.canary.evidence.irregular.timed_out == (0, len(reports) - len(kept))


def test_a_canary_that_is_merely_slower_is_not_rolled_back(start):
    fleet = start(**EVEN)
    assignments = fleet.assignments(fleet.offer, 400)
    send(fleet, assignments + fleet.reports(on(BASELINE, assignments), 0.9, 0.9))
    assert fleet.canary.verdict is Verdict.RUNNING
    assert fleet.canary.evidence.open == len(on(CANDIDATE, assignments))


def test_the_time_out_stands_still_while_the_pipeline_is_down(start, world):
    fleet = start(**EVEN)
    prompt, late = fleet.assignments(fleet.offer, 2)
    send(fleet, [prompt, late])
    world.clock.now += 10 * HOUR
    world.settle()
    send(fleet, [report_on(prompt, "success")])
    assert fleet.canary.evidence.open == 1
    world.advance(2 * HOUR)
    send(fleet, [report_on(late, "success")])
    evidence = fleet.canary.evidence
    assert evidence.arms.baseline.successes + evidence.arms.canary.successes == 1
    assert (evidence.open, sum(evidence.irregular.timed_out), evidence.irregular.late) == (0, 1, 1)


def test_reports_may_come_before_their_assignments_and_twice(start):
    fleet = start(**EVEN)
    assignments = fleet.assignments(fleet.offer, 400)
    reports = fleet.reports(assignments, 0.5, 0.95)
    send(fleet, reports)
    assert fleet.canary.evidence.seen == 0
    send(fleet, assignments[::-1] + reports)
    assert (fleet.canary.verdict, fleet.canary.evidence.assigned) == (Verdict.PROMOTE, 400)


def test_only_the_assigned_agent_and_version_settle_an_assignment_and_the_worst_counts(start):
    fleet = start(**EVEN)
    stolen, swapped, retried, rerun, *_ = on(CANDIDATE, fleet.assignments(fleet.offer, 40))
    reports = [
        report_on(stolen, "success", agent_id="another"),
        report_on(swapped, "success", skill_version=BASELINE),
        *(report_on(retried, result, id=f"{n}") for n, result in enumerate(["success"] * 5)),
        report_on(retried, "partial"),
        report_on(rerun, "error"),
        report_on(rerun, "success", id="second"),
    ]
    send(fleet, [stolen, swapped, retried, rerun, *reports])
    evidence = fleet.canary.evidence
    assert (evidence.arms.canary, evidence.open) == (Arm(successes=1, failures=1), 2)
    assert evidence.irregular == Irregular(mismatched=2, overturned=1)


def test_where_ci_overturns_successes_a_promotion_waits_for_the_time_out(start, world):
    fleet = start(**EVEN)
    assignments = fleet.assignments(fleet.offer, 400)
    overturned = on(CANDIDATE, assignments)[0]
    verdicts = [report_on(overturned, result, id=result) for result in ("success", "fail")]
    send(fleet, assignments + fleet.reports(assignments, 0.5, 0.95) + verdicts)
    assert fleet.canary.verdict is Verdict.RUNNING
    world.advance(2 * HOUR)
    assert fleet.canary.verdict is Verdict.PROMOTE


def test_agents_that_choose_their_own_arm_cannot_promote(start):
    fleet = start(**EVEN)
    assignments = fleet.assignments(fleet.offer, 600)
    by_coin = len(on(CANDIDATE, assignments))
    for number, assignment in enumerate(assignments):
        assignment["skill_version"] = CANDIDATE if number % 2 else BASELINE
    send(fleet, assignments + fleet.reports(assignments, 0, 1))
    canary = fleet.canary
    assert (canary.verdict, canary.evidence.arms.canary.executions) == (Verdict.RUNNING, by_coin)
    assert canary.evidence.irregular.off_coin == canary.evidence.unassigned.arms.executions > 200


def test_a_look_that_reads_in_shards_finds_the_same(start, world, monkeypatch):
    fleet = start(**EVEN)
    assignments = fleet.assignments(fleet.offer, 100)
    for number, assignment in enumerate(assignments):
        assignment["platform"] = f"platform-{number % 25}"
    loose = [report_on(a, "fail") | {"id": None, "assignment": None} for a in assignments[:9]]
    send(fleet, assignments + fleet.reports(assignments, 0.8, 0.8) + loose)
    whole = fleet.canary
    monkeypatch.setattr(queries, "AT_ONCE", 60)
    world.advance(timedelta(minutes=6))
    again = fleet.canary
    assert again.looked > whole.looked
    assert again.evidence.arms == whole.evidence.arms
    assert again.evidence.scores.platforms == pytest.approx(whole.evidence.scores.platforms)
    assert (again.evidence.assigned, again.evidence.unassigned.arms.executions) == (100, 9)


@pytest.mark.parametrize("most", [40, 60, 1000])
def test_history_from_the_rows_in_hand_is_the_stores(start, world, monkeypatch, most):
    fleet = start([{"agent_id": "a", "result": "fail", "task": "old"}] * 30, **EVEN)
    run(fleet, 50, 1, 1)
    store, key, canary = world.services.store, Key.skill("default", fleet.skill), fleet.canary
    monkeypatch.setattr(queries, "HISTORY", most)
    unread = queries.Records(store, key, canary, [look.first_period(store, key, canary)], uptime=0)
    upto = unread.assigned["last_seq"].max()
    run(fleet, 5, 0, 0)
    (held,) = queries.fetched([unread])
    assert_frame_equal(
        held.history_upto(upto), queries.history(store, key, upto, most), check_row_order=False
    )


def test_a_look_that_keeps_failing_holds_up_no_other(start, world, monkeypatch):
    broken, sound = start(), start()
    first_period = look.first_period

    def failing(store, key, canary):
        if key.name == broken.skill:
            raise Unavailable("No such luck.")
        return first_period(store, key, canary)

    monkeypatch.setattr(look, "first_period", failing)
    for fleet in (broken, sound):
        fleet.client.send(fleet.assignments(fleet.offer, 5))
    world.advance(timedelta(seconds=20))
    assert (broken.canary.evidence.assigned, sound.canary.evidence.assigned) == (0, 5)


def test_assignments_of_another_canary_or_a_stage_to_come_are_no_evidence(start):
    fleet = start()
    assignments = fleet.assignments(fleet.offer, 30)
    labels = ["0123456789abcdef.1", fleet.canary.label(2), fleet.canary.id]
    for number, assignment in enumerate(assignments):
        assignment["canary"] = labels[number % 3]
    send(fleet, assignments + fleet.reports(assignments, 1, 1))
    assert fleet.canary.evidence.assigned == 10


def test_a_client_with_an_old_offer_counts_at_the_share_that_it_used(start, world):
    fleet = start()
    old = fleet.offer
    world.advance(48 * HOUR)
    assignments = fleet.assignments(old, 500)
    send(fleet, assignments + fleet.reports(assignments, 1, 1))
    canary = fleet.canary
    assert (canary.share, canary.verdict) == (0.5, Verdict.RUNNING)
    assert [arms.executions for arms in canary.evidence.stages] == [500, 0, 0]


def test_a_win_on_assignments_sent_after_the_fact_waits_for_a_person(start, world):
    fleet = start(**EVEN)
    began = {"ts": (world.clock.now - HOUR / 6).isoformat()}
    assignments = [assignment | began for assignment in fleet.assignments(fleet.offer, 400)]
    send(fleet, assignments + fleet.reports(assignments, 0.5, 0.95))
    assert fleet.canary.verdict is Verdict.HOLD
    assert stable(fleet).id == BASELINE


@pytest.mark.parametrize(("rate", "verdict"), [(0.3, Verdict.ROLLBACK), (1, Verdict.HOLD)])
def test_unassigned_reports_roll_back_but_never_promote(start, world, rate, verdict):
    fleet = start(**EVEN)
    reports = fleet.reports(fleet.assignments(fleet.offer, 400), 0.7, rate)
    fleet.client.send(report | {"assignment": None} for report in reports)
    world.advance(timedelta(minutes=5))
    assert (fleet.canary.verdict, stable(fleet).id) == (verdict, BASELINE)
    assert fleet.canary.evidence.unassigned.arms.executions == 400


def test_low_traffic_extends_the_last_stage_and_the_end_waits_for_open_assignments(start, world):
    fleet = start(canary_executions=200)
    run(fleet, 100, 1, 1)
    world.advance(72 * HOUR)
    status = fleet.client.canary(fleet.skill)
    assert status.finish - status.canary.started == 144 * HOUR
    assert "Traffic is low" in status.summary[-1]

    offer = fleet.offer
    assignments = fleet.assignments(offer, 100)
    send(fleet, assignments + fleet.reports(assignments[1:], 1, 1))
    assert (fleet.offer, fleet.canary.verdict) == (None, Verdict.RUNNING)
    world.advance(HOUR)
    send(fleet, [*fleet.assignments(offer, 50), report_on(assignments[0], "success")])
    canary = fleet.canary
    assert (canary.verdict, canary.evidence.assigned) == (Verdict.INCONCLUSIVE, 200)
    assert f"{canary.finding.needed:,}" in canary.finding.reason


def test_history_sharpens_the_bets_and_the_cost_guard_reads_reports(start):
    awkward = "it's {hard}; \\ ' OR 1 = 1 --\n" + "é" * 300
    history = [
        {"agent_id": "a", "task": task, "result": result, "cost_usd": 0.01}
        for task, result in [("easy", "success"), (awkward, "fail")] * 300
    ]
    fleet = start(history, max_cost_ratio=1.5, **EVEN)
    assignments = [a | {"task": awkward} for a in fleet.assignments(fleet.offer, 100)]
    cost = {BASELINE: 0.01, CANDIDATE: 0.02}
    reports = [report_on(a, "fail", cost_usd=cost[a["skill_version"]]) for a in assignments]
    send(fleet, assignments + reports)
    canary = fleet.canary
    assert (canary.verdict, canary.finding.guard) == (Verdict.ROLLBACK, "cost")
    assert canary.evidence.sharpened_by == "task"
    rows = canary_executions(fleet.world.services.store, "default", fleet.skill)
    assert set(rows["task"]) == {awkward[:200]}


def test_a_cancelled_canary_keeps_its_figures_and_is_private_to_its_workspace(start, world):
    fleet = start()
    offer = fleet.offer
    run(fleet, 50, 1, 1)
    fleet.client.reject(fleet.skill, reason="Wrong file.")
    send(fleet, fleet.assignments(offer, 50))
    assert (fleet.canary.verdict, fleet.canary.evidence.assigned) == (Verdict.CANCELLED, 50)
    with pytest.raises(NotFound, match="has had no canary"):
        world.client("another").canary(fleet.skill)
