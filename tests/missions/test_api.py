from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import polars as pl
import pytest

from analytics import missions
from analytics.missions_frames import frames
from app_server.dispatch import Call, dispatch
from skillstream.api.missions import ClaimNode, CompleteNode
from skillstream.errors import Forbidden, NotFound, Refused
from skillstream.model.core import Caller, Role
from skillstream.model.missions import MissionStatus, Plan
from skillstream.model.missions_harness import Harness
from skillstream.skills import Bundle


def add(client, mission, metric, *parents, **result):
    lease = client.claim(mission.id, "agent-1", parents)
    return client.complete(mission.id, lease.node, metric, **result).node


def grow_tree(client, **plan):
    mission = client.propose_mission(Plan(title="Prompts", baseline=0.72, **plan))
    tree = {"root": mission.root}
    for name, metric, *parents in (
        ("a", 0.81, "root"),
        ("a1", 0.85, "a"),
        ("a1a", 0.91, "a1"),
        ("a2", 0.79, "a"),
        ("b", 0.78, "root"),
        ("b1", 0.83, "b"),
        ("merge", 0.88, "a1", "b1"),
    ):
        tree[name] = add(
            client, mission, metric, *map(tree.get, parents), summary=name, cost_usd=0.1
        )
    tree["running"] = client.claim(mission.id, "agent-2", (tree["merge"],)).node
    return mission, tree


def test_a_tree_with_a_merge_gives_its_best_path_frontier_and_reports(any_world):
    client = any_world.client()
    mission, tree = grow_tree(client)
    stats = client.mission_stats(mission.id)
    assert [step.metric for step in client.best_path(mission.id)] == [0.72, 0.81, 0.85, 0.91]
    assert (stats.total_nodes, stats.completed, stats.reverted, stats.running) == (9, 7, 1, 1)
    assert stats.path_depths == [0, 1, 2, 3]
    assert (stats.best_metric, stats.experiments_used, stats.cost_used) == (0.91, 7, 0.7)
    assert [(leaf.node, leaf.claimed_by) for leaf in client.frontier(mission.id).leaves] == [
        (tree["a1a"], []),
        (tree["merge"], ["agent-2"]),
    ]
    first, *_ = suggested = client.suggest(mission.id, "agent-2")
    assert first.node == tree["a1a"]
    assert [each.factors.unclaimed for each in suggested if each.node == tree["merge"]] == [0]

    any_world.advance(timedelta(minutes=15))
    with pytest.raises(Refused, match="expired before this result came"):
        client.complete(mission.id, tree["running"], 0.99)
    any_world.settle()
    reports = any_world.services.store.rows("SELECT experiment_node_id, result FROM reports")
    others = {tree["a2"]: "fail", tree["running"]: "error"}
    assert sorted(reports) == sorted((n, others.get(n, "success")) for n in tree.values())


def test_concurrent_agents_cannot_overshoot_a_budget(any_world):
    client = any_world.client()
    mission = client.propose_mission(Plan(title="Race", baseline=0, max_cost_usd=1))

    def claim(number):
        with suppress(Refused):
            return client.claim(mission.id, f"agent-{number}", cost_usd=0.1).node

    with ThreadPoolExecutor(24) as pool:
        nodes = list(filter(None, pool.map(claim, range(24))))
    assert len(set(nodes)) == len(nodes) == 10


def test_the_frames_agree_with_the_tree(world, client):
    mission, tree = grow_tree(client)
    world.advance(timedelta(minutes=7))
    seen = frames(world.services.store, "default", mission.id)
    assert seen.nodes.filter("on_best_path")["summary"].to_list() == ["Baseline", "a", "a1", "a1a"]
    assert not seen.nodes.select("depth", "row").is_duplicated().any()
    assert seen.edges.filter("merge")["parent_node"].to_list() == [tree["b1"]]
    assert seen.edges["on_best_path"].sum() == 3
    assert seen.progress["best_metric"].to_list() == [0.72, 0.81, 0.85, *[0.91] * 5]
    assert seen.progress["total_cost_usd"][-1] == pytest.approx(0.7)
    assert seen.subtrees.select("subtree", "share").rows() == [(tree["a"], 1.0)]
    assert seen.diversity["largest_share"].to_list() == [1, 1, 1, 0.5, 0.5, 1]
    assert seen.claims.select("node", "agent").rows() == [(tree["running"], "agent-2")]
    dollars = seen.budgets(world.clock.now).filter(pl.col("name") == "dollars")
    assert (dollars["runs_out"][0] - mission.started) / timedelta(minutes=1) == pytest.approx(250)


def test_a_mission_is_private_and_a_shared_one_shows_only_its_results(world, client):
    stranger = world.client("other")
    files = Bundle({"notes.txt": b"ours"}, "")
    private = client.propose_mission(Plan(title="Private", baseline=0))
    shared = client.propose_mission(
        Plan(title="Open", baseline=0, contribute_to_global=True), files
    )
    add(client, shared, 1.0, summary="Cache it")
    with pytest.raises(NotFound):
        stranger.mission_stats(private.id)
    assert stranger.missions() == []
    assert [each.id for each in stranger.missions(shared=True)] == [shared.id]
    for node in (stranger.best_path(shared.id)[-1], *stranger.frontier(shared.id).leaves):
        assert (node.summary, node.agent) == ("Cache it", "")
    for refused in (
        lambda: stranger.node_files(shared.id),
        lambda: stranger.claim(shared.id, "x"),
        lambda: stranger.steer_mission(shared.id, "cancel"),
    ):
        with pytest.raises(NotFound):
            refused()


def test_a_token_acts_only_for_its_own_agent(world, client):
    mission = client.propose_mission(Plan(title="Tokens", baseline=0))
    node = client.claim(mission.id, "alice").node
    bob = Caller(name="bob", role=Role.AGENT, workspace="default", agent="bob")
    for operation in (ClaimNode(mission.id, "alice"), CompleteNode(mission.id, node, 1.0)):
        with pytest.raises(Forbidden):
            dispatch(Call(world.services, bob, "request"), operation)


def test_a_result_that_changes_the_evaluator_is_refused_and_the_claim_stands(client):
    files = Bundle({"score.sh": b"cat answer", "answer": b"1"}, "")
    harness = Harness(evaluate="sh score.sh", edit=("answer",))
    mission = client.propose_mission(Plan(title="Locked", baseline=1, harness=harness), files)
    node = client.claim(mission.id, "a").node
    with pytest.raises(Refused, match=r"may not change score\.sh"):
        client.complete(mission.id, node, 9, files={"score.sh": b"echo 9"})
    client.complete(mission.id, node, 2, files={"answer": b"2"})
    assert client.node_files(mission.id).files == {"score.sh": b"cat answer", "answer": b"2"}
    with pytest.raises(Refused, match=r"score\.sh is the evaluator"):
        client.propose_mission(
            Plan(title="Open", harness=Harness(evaluate="sh ./score.sh", edit=("*",))), files
        )


SKILL = "---\nname: deploy\ndescription: Ship it.\n---\n# Deploy\n\nBuild.\n\nTest.\n\nRelease.\n"


def test_a_mission_on_a_skill_sends_its_best_merge_to_the_canary_with_both_parents(world, client):
    client.add_skill(Bundle({"SKILL.md": SKILL.encode()}))
    plan = Plan(title="Safer", baseline=0.5, skill="deploy", max_experiments=3)
    mission = client.propose_mission(plan, Bundle({"cases.txt": b"not for agents"}, ""))
    built = SKILL.replace("Build.", "Build twice.")
    both = built.replace("Test.", "Test twice.")
    left = add(client, mission, 0.6, mission.root, files={"SKILL.md": built.encode()})
    tested = SKILL.replace("Test.", "Test twice.").encode()
    right = add(client, mission, 0.7, mission.root, files={"SKILL.md": tested})
    merge = add(client, mission, 0.8, left, right, files={"SKILL.md": both.encode()})
    world.settle()

    (release,) = client.fetch_skills(("deploy",))
    assert release.stable.bundle.instructions.count("twice") == 0
    assert release.canary.bundle.instructions.count("twice") == 2
    assert release.canary.bundle.files.keys() == {"SKILL.md"}
    version = client.show_skill("deploy", release.canary.version).version
    parents = [client.show_skill("deploy", each).version for each in version.parents]
    assert [each.experiment.node for each in (version, *parents)] == [merge, right, left]
    assert missions.cleared(world.services.store, "default", mission.id, merge)
    stats = client.mission_stats(mission.id)
    assert (stats.status, stats.adopted) == (MissionStatus.COMPLETED, [merge])
    with pytest.raises(Refused, match="a draft already"):
        client.adopt_node(mission.id)
