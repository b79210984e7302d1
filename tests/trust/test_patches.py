from datetime import timedelta
from random import Random

import pytest

from app_server.demo import trust as demo
from app_server.simulation import id_in_arm
from skillstream.errors import NotFound, Refused
from skillstream.skills import Bundle

FILES = {
    "SKILL.md": b"---\nname: s\ndescription: Review migrations.\n---\n# Review\n\nRead it all.\n",
    "rules.csv": b"No,Statement,Advice\n1,DROP TABLE,Keep a copy\n",
}
LESSONS = (
    "Forgot to check that the migration has a rollback script",
    "The summary was written in the wrong language",
    "Forgot to check whether the migration has a rollback script",
    "Forgot to check that the migration has a rollback script",
)


@pytest.fixture
def taught(team):
    team.add_skill(Bundle(FILES))
    for lesson in LESSONS:
        team.lesson("s", lesson)
    team.accept("s", "Statement: TRUNCATE\nAdvice: Ask ana@example.com first")
    return team


def draft_of(client, patch):
    return next(draft for draft in client.drafts(patch.persona) if draft.id == patch.draft)


def test_a_dry_run_shows_the_diffs_and_changes_nothing(taught, shared_world):
    before = taught.scores("s"), taught.events()
    prompt, row = sorted(taught.find_patches().patches, key=lambda patch: patch.kind)
    assert f"+- {LESSONS[0]}\n" in prompt.diff
    assert "+2,TRUNCATE,Ask [email] first\n" in row.diff
    assert taught.apply_patch(prompt.id, dry_run=True).patch == prompt
    shared_world.settle()
    assert (taught.scores("s"), taught.events()) == before


def test_proposing_and_applying_twice_give_one_draft_and_one_signal(taught, shared_world):
    taught.propose_patches()
    patch = taught.propose_patches().patches[0]
    first, second = taught.apply_patch(patch.id), taught.apply_patch(patch.id)
    assert (first.changed, second.changed, second.patch) == (True, False, first.patch)
    shared_world.settle()
    assert len(taught.drafts("s")) == 1
    parts = {part.signal: part.count for part in taught.scores("s")[0].parts}
    assert (parts["patch proposed"], parts["patch applied"]) == (1, 1)
    assert patch.id not in [other.id for other in taught.find_patches().patches]


def test_applying_is_no_approval_and_serves_nothing(taught, shared_world):
    taught.configure_skill("s", {"manual_approval": True})
    patch = taught.apply_patch(taught.find_patches().patches[0].id).patch
    shared_world.settle()
    assert draft_of(taught, patch).status == "awaiting_approval"
    assert taught.skill_content("s").bundle.files["rules.csv"] == FILES["rules.csv"]


def test_two_rows_applied_together_both_reach_the_skill(taught, shared_world):
    taught.accept("s", "Statement: VACUUM FULL\nAdvice: Run it at night")
    rows = [patch for patch in taught.find_patches().patches if patch.kind == "reference"]
    for patch in [taught.apply_patch(row.id).patch for row in rows]:
        shared_world.settle()
        if draft_of(taught, patch).status == "awaiting_approval":
            taught.approve("s", patch.draft, digest=draft_of(taught, patch).digest)
            shared_world.settle()
        taught.promote("s", draft_of(taught, patch).version)
    table = taught.skill_content("s").bundle.files["rules.csv"].decode()
    added = [line.rpartition(",")[0] for line in table.splitlines()[2:]]
    assert added == ["2,TRUNCATE", "3,VACUUM FULL"]


def test_a_router_patch_is_shown_and_never_applied(team):
    row = {"type": "signal", "kind": "outcome", "task": "review"}
    team.send([row | {"persona": "good", "value": "shipped"}] * 10)
    team.send([row | {"persona": "poor", "value": "revised"}] * 12)
    (patch,) = team.find_patches().patches
    assert team.apply_patch(patch.id, dry_run=True).patch.content == {"review": "good"}
    with pytest.raises(Refused, match="manual review"):
        team.apply_patch(patch.id)


def test_lessons_of_an_agent_or_another_workspace_make_no_patch(taught, fresh):
    other = fresh()
    for _ in range(2):
        other.lesson("s", LESSONS[0])
    found = other.find_patches()
    assert found.patches == []
    assert "Only a skill" in found.notes[0]
    with pytest.raises(NotFound):
        other.apply_patch(taught.find_patches().patches[0].id)


def run_traffic(client, name, executions, random):
    """The canary's version succeeds nine times in ten, and the stable one six."""
    (release,) = client.fetch_skills((name,), files=False)
    records = []
    for _ in range(executions):
        new = random.random() < release.offer.share
        id_ = id_in_arm(release.offer, new)
        version = (release.canary if new else release.stable).version
        run = {"skill_name": name, "skill_version": version, "agent_id": f"a{random.randrange(40)}"}
        result = "success" if random.random() < (0.9 if new else 0.6) else "fail"
        records.append(run | {"type": "assignment", "id": id_, "canary": release.offer.canary})
        records.append(run | {"assignment": id_, "result": result})
    client.send(records)


def test_the_demos_lessons_become_a_version_that_wins_its_canary(team, shared_world):
    client, world = team, shared_world
    said = []
    demo.judge_personas(client, said.append, world.clock())
    assert len({score.label for score in client.scores()}) == 6
    patch = demo.patch_from_lessons(client, said.append)
    assert patch.id in said[-1]
    world.settle()
    if draft_of(client, patch).status == "awaiting_approval":
        client.approve(demo.SKILL, patch.draft)
        world.settle()
    random = Random(0)
    while draft_of(client, patch).status == "canary":
        run_traffic(client, demo.SKILL, 1000, random)
        world.advance(timedelta(hours=12))
    assert draft_of(client, patch).status == "promoted"
    assert "CONCURRENTLY" in client.skill_content(demo.SKILL).text
    assert not client.apply_patch(patch.id).changed
    assert [other.kind for other in client.find_patches(demo.SKILL).patches] == ["reference"]
