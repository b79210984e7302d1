from datetime import timedelta
from pathlib import Path
from random import Random

from app_server.simulation import id_in_arm
from skillstream.client.runtime import new_id
from skillstream.skills import folders

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_scripted_agent_takes_a_skill_from_suggestion_to_promotion_and_sync_delivers_it(
    world, server, cli, monkeypatch
):
    def seeded_id():
        return id_in_arm(offer, coin.random() < offer.share) if offer else new_id()

    coin = Random(0)
    monkeypatch.setattr("skillstream.agent.run.new_id", seeded_id)
    name = server.operator.add_skill(folders.read(EXAMPLES / "skills/conventional-commits")).name
    server.operator.configure_skill(name, {"canary_stages": [0.5]})
    delivered = Path(".claude/skills", name, "SKILL.md")
    cli("sync", ".claude/skills")
    first = delivered.read_text()

    for _ in range(30):
        offer = server.operator.fetch_skills((name,), files=False)[0].offer
        for agent in range(6):
            cli("run", name, "--agent", f"a{agent}", "--", EXAMPLES / "agents/scripted.sh")
        world.advance(timedelta(minutes=10), timedelta(minutes=5))
        status = server.operator.status(name)
        if status.current.origin == "consensus":
            break
        assert delivered.read_text() == first

    assert (status.current.origin, status.current.unproven) == ("consensus", False)
    assert cli("sync", ".claude/skills").exit_code == 0
    assert "monorepo" in delivered.read_text()
    assert "monorepo" not in first
