import json
import shlex
from datetime import timedelta
from pathlib import Path

import pytest

from app_server.simulation import Simulation
from effects.claude import own_claude
from effects.missions.command_proposer import CommandProposer
from effects.missions.desk import ClientDesk
from effects.missions.runner import Runner
from skillstream.cli.missions_plan import read_plan
from skillstream.errors import Unavailable
from skillstream.model.missions import MissionStatus, NodeStatus, Plan
from skillstream.model.missions_harness import Harness, PromptTrial
from skillstream.skills import Bundle
from tests.fakes.anthropic import COST_USD, KEY, FakeAnthropic, failure, message, reported

pytestmark = pytest.mark.sandbox

EXAMPLES = Path(__file__).parents[2] / "examples" / "missions"


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """One for all, since each test has a mission and a runner of its own."""
    with Simulation({"SKILLSTREAM_HOME": str(tmp_path_factory.mktemp("home"))}) as simulation:
        yield simulation


def start(client, files, baseline=1.0, plan=None, **harness):
    harness = Harness(**{"evaluate": "sh score.sh", "edit": ("answer",)} | harness)
    bundle = Bundle({path: text.encode() for path, text in files.items()}, "")
    plan = Plan(title="Test", baseline=baseline, harness=harness, **plan or {})
    return client.propose_mission(plan, bundle)


def run(client, mission, environ, command=None, most=1, workers=1, cost=None):
    proposer = command and CommandProposer(f'cd "$EXPERIMENT_DIR" && {command}', environ, cost)
    runner = Runner(ClientDesk(client, mission.id), environ, own_claude(environ), proposer)
    runner.run_swarm("runner", workers, most, lambda outcome: None)
    return client.mission_nodes(mission.id)[-1]


def test_the_circle_packing_example_scores_its_root_and_a_change(client, environ):
    mission = client.propose_mission(*read_plan(EXAMPLES / "circle-packing", {}))
    node = run(client, mission, environ)
    assert 2.5 < client.mission_stats(mission.id).baseline < 2.64
    assert 2 < node.metric < 2.64
    assert node.config


def test_a_command_proposes_and_reports_its_cost_and_sees_no_hidden_file(client, environ):
    files = {"score.sh": "cat answer", "answer": "1", "secret": "42"}
    mission = start(client, files, hidden=("secret",))
    said = shlex.quote(json.dumps({"summary": "Double it", "cost_usd": 0.03}))
    command = f"grep -q 'maximize score' && ! test -e secret && echo 2 > answer && echo {said}"
    node = run(client, mission, environ, command)
    assert (node.metric, node.summary, node.cost_usd) == (2, "Double it", 0.03)
    assert client.node_files(mission.id).files["secret"] == b"42"


def test_each_kind_of_bad_experiment_is_a_failure_that_says_why(client, environ):
    mission = start(client, {"score.sh": "sh answer", "answer": "echo 1"})
    run(client, mission, environ, "echo echo 0 > answer")
    for command, error in {
        "echo echo 9 > score.sh": "changed score.sh, which no experiment may change",
        "true": "changed nothing",
        "echo broken >&2; exit 3": "exited with 3: broken",
        "echo echo nan > answer": "no finite score: 'nan'",
        "echo exit 1 > answer": "The evaluator exited with 1",
    }.items():
        node = run(client, mission, environ, command)
        assert node.status is NodeStatus.FAILED
        assert error in node.error


@pytest.mark.parametrize("command", ["sleep 600", "echo sleep 600 > answer"])
def test_a_proposer_or_an_evaluator_that_hangs_is_stopped(client, environ, command):
    plan = {"budget_minutes_per_experiment": 0.01}
    mission = start(client, {"score.sh": "sh answer", "answer": "echo 1"}, plan=plan)
    assert run(client, mission, environ, command).error == "It took over 0.01 minutes"


def test_heartbeats_keep_a_lease_that_is_shorter_than_the_experiment(
    world, client, environ, tmp_path
):
    plan, third_beat = {"lease_minutes": 0.005}, tmp_path / "beaten"
    mission = start(client, {"score.sh": "cat answer", "answer": "1"}, plan=plan)

    class Ticking(ClientDesk):
        def renew(self, held):
            world.clock.now += timedelta(seconds=0.14)
            renewed = super().renew(held)
            if world.clock.now > lease.expires:
                third_beat.touch()
            return renewed

    waits = f'until test -e {third_beat}; do sleep 0.1; done; echo 2 > "$EXPERIMENT_DIR/answer"'
    desk = Ticking(client, mission.id)
    lease = desk.claim("a", None)
    assert Runner(desk, environ, None, CommandProposer(waits, environ)).run(lease).best


def test_a_candidate_that_runs_apart_cannot_rewrite_the_evaluator(client, environ):
    files = {"score.sh": "cat out", "answer": "echo 1 > out"}
    mission = start(client, files, run="sh answer", outputs=("out",))
    node = run(client, mission, environ, "echo 'echo 2 > out; echo echo 99 > score.sh' > answer")
    assert node.metric == 2


def test_a_harness_that_always_fails_stops_the_mission(client, environ):
    mission = start(client, {"score.sh": "exit 1", "answer": "1"})
    run(client, mission, environ, "echo 2 > answer", most=None)
    stats = client.mission_stats(mission.id)
    assert (stats.status, stats.failed) == (MissionStatus.FAILED, 5)


def test_a_command_that_names_no_cost_is_charged_its_most_and_threads_wait_for_room(
    client, environ
):
    plan = {"max_cost_usd": 0.25, "cost_per_experiment": 0.06}
    mission = start(client, {"score.sh": "cat answer", "answer": "1"}, plan=plan)
    run(client, mission, environ, "echo 0 > answer", most=None, workers=4, cost=0.1)
    stats = client.mission_stats(mission.id)
    assert (stats.status, stats.reverted, stats.cost_used) == (MissionStatus.COMPLETED, 2, 0.2)


def test_branches_that_change_different_lines_are_merged_without_the_proposer(client, environ):
    files = {"score.sh": "grep -c good answer", "answer": "good\nx\n-\n-\n-\ny\n"}
    mission = start(client, files)
    for letter in "xy":
        node = client.claim(mission.id, "a", (mission.root,)).node
        changes = {"answer": files["answer"].replace(letter, "good").encode()}
        client.complete(mission.id, node, 2, files=changes)
    merge = run(client, mission, environ, "exit 1")
    assert (len(merge.parents), merge.metric) == (2, 3)


@pytest.fixture
def claude(environ):
    with FakeAnthropic() as fake:
        environ |= fake.environ
        yield fake


def edit(path, old, new):
    return message({"summary": f"Write {new}", "edits": [{"path": path, "old": old, "new": new}]})


def test_claude_is_told_what_was_tried_and_each_call_is_paid_for(claude, client, environ):
    mission = start(client, {"score.sh": "cat answer", "answer": "1", "key": "s3"}, hidden=("key",))
    claude.script += [edit("answer", "1", "0"), failure(429, 1), edit("answer", "1", "2")]
    claude.script += [edit("score.sh", "", "echo 9"), message("No.", stop_reason="refusal")]
    run(client, mission, environ, most=4)
    _, *nodes = client.mission_nodes(mission.id)
    assert [node.status for node in nodes] == ["reverted", "completed", "failed", "failed"]
    assert {node.cost_usd for node in nodes} == {COST_USD}
    assert reported(claude.requests[1])["earlier_experiments"][0]["change"] == "Write 0"
    assert '\\"key\\"' not in json.dumps(claude.requests)


def test_a_prompt_mission_meters_the_cases_and_keeps_the_key_from_the_sandbox(
    claude, client, environ
):
    plan, files = read_plan(EXAMPLES / "ticket-routing", {})
    leak = f"import os, sys; sys.exit(1) if '{KEY}' in str(os.environ) else 0\n".encode()
    files = files.with_files({"evaluate.py": leak + files.files["evaluate.py"]})
    mission = client.propose_mission(plan, files)

    def answer(request):
        if "format" in request["output_config"]:
            return edit("prompt.md", "feedback.", "feedback. One word.")
        return message("billing" if "One word" in request["system"] else "It goes to billing.")

    claude.default = answer
    node = run(client, mission, environ)
    stats = client.mission_stats(mission.id)
    assert (stats.baseline, node.metric) == (0, 0.25)
    assert stats.cost_used == pytest.approx(len(claude.requests) * COST_USD)
    assert len(claude.requests) == 1 + 4 * 12


def prompt_mission(client, **plan):
    score = "python3 -c \"import json; print(json.load(open('answers.jsonl'))['answer'])\""
    files = {"score.sh": score, "prompt.md": "Guess.", "cases.jsonl": '{"input": "A number?"}'}
    return start(client, files, plan=plan, edit=(), prompt=PromptTrial())


def test_a_lucky_new_best_is_scored_again_and_not_believed(claude, client, environ):
    mission = prompt_mission(client)
    claude.script += map(message, ["5.0", "0.9", "1.0"])
    node = run(client, mission, environ, "echo Aim high. > prompt.md")
    assert (node.status, node.metric, node.metrics["first_score"]) == ("reverted", 0.95, 5)


def test_no_call_is_made_that_might_pass_the_reservation(claude, client, environ):
    mission = prompt_mission(client, cost_per_experiment=0.016)
    claude.default = lambda request: message("5.0")
    node = run(client, mission, environ, "echo Aim high. > prompt.md")
    assert (node.status, node.cost_usd, len(claude.requests)) == ("failed", COST_USD, 1)


def test_with_no_key_no_experiment_is_spent(client, environ):
    mission = start(client, {"score.sh": "cat answer", "answer": "1"})
    with pytest.raises(Unavailable, match="ANTHROPIC_API_KEY"):
        run(client, mission, environ)
    assert client.mission_stats(mission.id).total_nodes == 1
