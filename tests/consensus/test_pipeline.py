"""Suggestions from reports to drafts, through the store, the effects and Claude's real SDK."""

import json
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import huggingface_hub
import pytest

from app_server.simulation import Simulation
from effects.consensus.encoder import REPOSITORY
from skillstream.skills import Bundle
from tests.fakes.anthropic import FakeAnthropic, failure, message, reported

ADD = ["Add a Nomad example", "please include an example for Nomad", "A Nomad example is missing"]
SKILL = Bundle({"SKILL.md": b"---\nname: s\ndescription: Deploy things.\n---\n# S\n\nDeploy.\n"})


def reports(texts, first=0, skill="s"):
    return [
        {
            "id": f"r{number}",
            "skill_name": skill,
            "skill_version": "1.0.0",
            "agent_id": f"a{number}",
            "result": "success",
            "improvement": text,
        }
        for number, text in enumerate(texts, first)
    ]


def standing(client):
    return [(theme.status, theme.agents) for theme in client.themes("s").themes]


def cli(environ, *arguments):
    program = Path(sys.executable).with_name("skillstream")
    return subprocess.run([program, *arguments], env=environ, capture_output=True, text=True)


def write(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return str(path)


def test_three_agents_get_a_draft_and_later_ones_add_their_support(any_world):
    client = any_world.client()
    client.add_skill(SKILL)
    client.send(reports([*ADD, "Remove the Nomad example", None]))
    any_world.settle()
    assert standing(client) == [("fired", 3), ("open", 1)]
    assert any_world.client("other").themes("s").themes == []

    client.send(reports(ADD, first=10) * 2)
    any_world.settle()
    assert standing(client) == [("fired", 6), ("open", 1)]
    (draft,) = client.drafts("s")
    assert (draft.origin, draft.agents) == ("consensus", 6)

    any_world.advance(timedelta(days=31))
    assert [agents for _, agents in standing(client)] == [6]


def test_a_backlog_of_many_chunks_is_counted_once_and_in_order(world, client):
    rows = reports([f"添加 {number % 450}" for number in range(2700)])
    client.send(rows)
    world.settle()
    themes = client.themes("s", limit=10_000).themes
    assert {(theme.agents, theme.mentions) for theme in themes} == {(6, 6)}
    fired = client.events("s", "theme.fired", limit=10_000)
    assert [event.evidence["reports"] for event in fired] == [
        [f"r{number + 450 * turn}" for turn in range(3)] for number in range(450)
    ]


def test_skills_that_share_a_query_each_get_their_own_suggestions_once(world):
    sizes = {"a": 5, "b": 2100, "c": 1, "d": 1999, "e": 2}
    clients = [world.client(), world.client("other")]
    for turn in range(2):
        for skill, size in sizes.items():
            rows = reports([skill] * (size if turn == 0 else 3), first=turn * size, skill=skill)
            clients[0].send([row | {"id": f"{row['id']}'),\\\"é"} for row in rows])
        clients[1].send(reports(["theirs"], first=turn, skill="c"))
        world.settle()
    for skill, size in sizes.items():
        assert [(t.text, t.mentions) for t in clients[0].themes(skill).themes] == [
            (skill, size + 3)
        ]
    assert [(t.text, t.mentions) for t in clients[1].themes("c").themes] == [("theirs", 2)]


def test_an_agent_at_risk_does_not_count(world, client):
    missed = {"type": "signal", "kind": "outcome", "value": "missed", "persona": "a0"}
    client.send([missed] * 5 + reports(ADD))
    world.settle()
    assert standing(client) == [("open", 2)]


def test_suggestions_wait_for_a_missing_model_while_counts_go_on(environ, tmp_path, reader):
    folder = tmp_path / "model"
    with Simulation(environ | {"SKILLSTREAM_EMBEDDING_MODEL": str(folder)}) as world:
        client = world.client()
        client.send(reports(ADD))
        world.settle()
        assert client.status("s").versions[0].executions == 3
        assert "SKILLSTREAM_EMBEDDING_MODEL" in client.themes("s").waiting

        folder.symlink_to(
            Path(huggingface_hub.try_to_load_from_cache(REPOSITORY, "tokenizer.json")).parent
        )
        client.send(reports(ADD, first=3))
        world.advance(timedelta(minutes=1))
        assert (standing(client), client.themes("s").waiting) == ([("fired", 6)], None)


def test_an_unreachable_hub_gives_one_line_and_loses_nothing(environ, tmp_path, unused_port):
    file = write(tmp_path / "r.jsonl", reports(ADD) + reports(ADD, skill="t"))
    offline = {"HF_ENDPOINT": f"http://127.0.0.1:{unused_port}", "HF_HUB_CACHE": str(tmp_path)}
    done = cli(environ | offline, "ingest", file, "--json")
    assert json.loads(done.stdout)["accepted"] == 6
    (line,) = done.stderr.splitlines()
    assert "could not be downloaded" in line

    with Simulation(environ) as world:
        world.clock.now = world.clock.now.replace(year=2098)
        world.settle()
        assert standing(world.client()) == [("fired", 3)]


def test_preview_finds_what_the_pipeline_does_and_stores_nothing(environ, tmp_path):
    rows = reports(["Remove the Nomad example", ADD[0], None, *ADD[1:], ADD[0]])
    file = write(tmp_path / "r.jsonl", [*rows[:2], rows[1], {"skill_name": "s"}, *rows[2:]])
    done = cli(environ, "themes", "preview", file, "--json")
    preview = json.loads(done.stdout)
    assert (done.returncode, preview["rejected"]) == (1, 1)
    assert [one["id"] for one in preview["suggestions"]] == ["r0", "r1", "r3", "r4", "r5"]
    assert len({one["theme"] for one in preview["suggestions"]}) == 2
    (trigger,) = preview["triggers"]
    assert (trigger["at"], sorted(trigger["members"])) == ("r4", ["r1", "r3", "r4"])
    assert not Path(environ["SKILLSTREAM_HOME"]).exists()

    with Simulation(environ) as world:
        world.client().ingest(file)
        world.settle()
        (fired,) = world.client().events("s", "theme.fired")
    assert fired.evidence["reports"] == trigger["members"]


def agreeing_unless(word):
    def answer(request):
        groups = [
            {
                "group": group["group"],
                "agreeing": [s["number"] for s in group["suggestions"] if word not in s["text"]],
            }
            for group in reported(request)
        ]
        return message({"groups": groups})

    return answer


@pytest.fixture
def claude(environ):
    with FakeAnthropic(agreeing_unless("please")) as fake:
        environ |= fake.environ
        yield fake


def test_claude_confirms_in_one_batch_and_equal_texts_need_no_call(claude, world, client):
    cards = ["Explain rate cards", "rate cards aren't covered", "Add a section on rate cards"]
    gantt = ["Remove the gantt view", "drop the gantt view", "The gantt view is not needed"]
    client.send(reports([*cards, *gantt, *["Add OCR fallback"] * 3]))
    world.settle()
    assert standing(client) == [("fired", 3)] * 3
    assert [len(reported(request)) for request in claude.requests] == [2]
    judges = [event.evidence["judge"] for event in client.events("s", "theme.fired")]
    assert judges == ["local", "claude-sonnet-5-6", "claude-sonnet-5-6"]


def test_a_wording_that_claude_sets_apart_is_not_asked_about_again(claude, world, client):
    client.send(reports(ADD))
    world.settle()
    assert standing(client) == [("open", 2), ("open", 1)]
    client.send(reports([ADD[1]], first=3))
    world.settle()
    assert (standing(client), len(claude.requests)) == ([("open", 2), ("open", 2)], 1)
    client.send(reports([ADD[0]], first=4))
    world.settle()
    assert (standing(client), len(claude.requests)) == ([("fired", 3), ("open", 2)], 1)


def test_nothing_fires_unconfirmed_through_an_outage_or_a_refusal(claude, world, client):
    claude.script.extend([failure(529), message("No.", stop_reason="refusal")])
    client.send(reports([ADD[0], ADD[2], ADD[0]]))
    world.settle()
    assert standing(client) == [("confirming", 3)]
    assert "529" in client.themes("s").waiting
    world.advance(timedelta(days=2), timedelta(days=1))
    assert (standing(client), len(claude.requests)) == ([("open", 3)], 2)
    client.send(reports([ADD[2]], first=3))
    world.settle()
    assert standing(client) == [("fired", 4)]


def test_a_spent_budget_holds_a_theme_back(claude, environ):
    with Simulation(environ | {"SKILLSTREAM_CLAUDE_DAILY_USD": "0.001"}) as world:
        client = world.client()
        client.send(reports(ADD))
        world.settle()
        assert (standing(client), claude.requests) == ([("confirming", 3)], [])
        assert "SKILLSTREAM_CLAUDE_DAILY_USD" in client.themes("s").waiting
