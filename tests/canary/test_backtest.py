import json
from datetime import UTC, datetime, timedelta
from itertools import cycle

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from analytics.canary.executions import Executions
from benchmarks.canary.fleet import CANDIDATE, Fleet, report_on
from benchmarks.canary.traffic import Traffic, as_rows
from processors.canary import chart
from processors.canary.backtest import looks
from processors.canary.replay import replay
from processors.state import State
from skillstream.cli import root
from skillstream.model.canary import Arm, Arms, Canary, CanaryLooks, CanarySettings, Evidence

START = datetime(2027, 1, 4, tzinfo=UTC)


def rows(baseline, canary, **changes):
    executions = Traffic(baseline, canary, 1000, **changes).draw(np.random.default_rng(3))
    return as_rows(executions, START)


def backtest(path, *options):
    return CliRunner().invoke(root(), ["canary", "backtest", str(path), *options])


def verdicts(path, *options):
    result = backtest(path, "--json", *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def runs():
    cut = rows(0.8, 0.8).filter(pl.col("ts") < START + timedelta(hours=70))
    each = {"a": rows(0.6, 0.9), "b": rows(0.9, 0.5), "c": rows(0.8, 0.8), "d": cut}
    return pl.concat(frame.with_columns(run=pl.lit(name)) for name, frame in each.items())


@pytest.mark.parametrize("write", ["write_csv", "write_ndjson", "write_parquet"])
def test_each_run_gets_its_verdict_whatever_the_format_and_order(runs, tmp_path, write):
    getattr(runs.sample(fraction=1, shuffle=True, seed=1), write)(tmp_path / "runs")
    found = {run["run"]: run for run in verdicts(tmp_path / "runs", "--start", "2027-01-04")}
    expected = {"a": "promote", "b": "rollback", "c": "inconclusive", "d": "running"}
    assert {name: run["verdict"] for name, run in found.items()} == expected
    for name, run in found.items():
        decided = datetime.fromisoformat(run["at"])
        seen = runs.filter(pl.col("ts").is_between(START, decided, "left"), run=name)
        assert run["executions"] == len(seen)
        assert run["canary_executions"] == len(seen.filter(arm="canary"))


def test_a_run_starts_at_its_first_row_and_takes_other_settings(tmp_path):
    settings = CanarySettings(canary_duration=24, canary_stages=(0.5,), canary_executions=0)
    rows(0.8, 0.8, settings=settings, history=False).write_csv(tmp_path / "a.csv")
    changes = ("canary_duration=24", "canary_stages=0.5", "canary_executions=0")
    (run,) = verdicts(tmp_path / "a.csv", *(f"--set={change}" for change in changes))
    assert (run["run"], run["verdict"]) == (None, "inconclusive")


def test_rows_that_are_all_history_are_still_running(tmp_path):
    rows(0.8, 0.8).write_csv(tmp_path / "a.csv")
    (run,) = verdicts(tmp_path / "a.csv", "--start", "2028-01-01")
    assert (run["verdict"], run["executions"]) == ("running", 0)


def test_the_platform_guard_weighs_platforms_as_the_pipeline_does(world):
    """Not by history, nor by the order of rows of one instant, nor before a platform appears."""
    fleet = Fleet(world, "lint", canary_stages=[0.5], confidence_threshold=0)
    old = {"skill_name": "lint", "skill_version": "1.0.0", "agent_id": "a", "result": "success"}
    history = [old | {"platform": platform} for platform in ("gone", "bsd", "mac", "linux")]
    fleet.client.send(history)
    table = [row | {"ts": world.clock.now - timedelta(hours=1)} for row in history]
    fleet.propose()
    world.settle()
    live = []
    for platforms in (("mac", "linux"), ("bsd",)):
        assignments = fleet.assignments(fleet.offer, 8)
        reports = [
            report_on(assignment, "success" if n % 3 else "fail", platform=platform)
            for n, (assignment, platform) in enumerate(zip(assignments, cycle(platforms)))
        ]
        fleet.client.send(assignments + reports)
        table += [report | {"ts": world.clock.now} for report in reports]
        world.advance(timedelta(minutes=10))
        live.append(fleet.canary.evidence)
    arms = pl.col("skill_version").replace({CANDIDATE: "canary"})
    executions = Executions.of(pl.DataFrame(table).with_columns(arm=arms))
    again = replay(executions, fleet.canary.started.timestamp(), fleet.canary.settings)
    assert [figures.platform for figures in again.evidence.platforms] == ["linux", "mac", "bsd"]
    assert again.course.outline.platforms == pytest.approx([e.scores.platforms for e in live])


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("2027-01-04,a,control,success", (), "line 3: arm: 'control' is not one of"),
        ("2027-01-04,a,canary,great", (), "line 3: result: 'great' is not one of"),
        ("soon,a,canary,fail", (), "line 3: ts: 'soon' is not a time"),
        (",a,canary,fail", (), "line 3: ts: a value is required"),
        ("2027-01-04,,canary,fail", (), "line 3: agent_id: a value is required"),
        ("", ("--start", "soon"), "--start 'soon' is not a time"),
        ("", ("--set", "canary_stages=2"), "canary_stages"),
    ],
)
def test_bad_input_is_refused_in_one_line(tmp_path, text, options, words):
    path = tmp_path / "a.csv"
    path.write_text(f"ts,agent_id,arm,result\n2027-01-04,a,baseline,success\n{text}\n")
    result = backtest(path, *options)
    assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert words in result.output


def test_the_interval_holds_the_true_difference_at_every_look_as_it_narrows():
    frame = looks(rows(0.7, 0.8), START, count=12)
    assert (frame["low"] < 0.1).all()
    assert (frame["high"] > 0.1).all()
    assert frame["high"][-1] - frame["low"][-1] < 0.15


def test_the_chart_stays_bounded_and_keeps_both_ends():
    state = State()
    names = dict.fromkeys(("id", "version", "baseline", "salt", "start_event"), "x")
    canary = Canary(settings=CanarySettings(), started=START, **names)
    for number in range(1, 1001):
        canary.evidence = Evidence(arms=Arms(Arm(number)))
        chart.add_look(state, canary, START + timedelta(minutes=number))
    kept = [look.executions for look in state.get(CanaryLooks, "x").looks]
    assert (len(kept), kept[0], kept[-1]) == (chart.KEPT, 1, 1000)
    assert max(np.diff(kept)) < 50
