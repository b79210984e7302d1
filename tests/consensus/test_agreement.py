"""What the local judge takes for agreement. None of these subjects is in the training set."""

import pytest

from processors.consensus.rehearsal import groups

SUBJECTS = ["the Nomad example", "rate cards", "a section on Zig", "OCR fallback", "the gantt view"]
ADDING = ["Add {}", "please include {}", "The skill is missing {}"]
REMOVING = ["Remove {}", "drop {}", "We don't need {}"]


@pytest.mark.parametrize("subject", SUBJECTS)
@pytest.mark.parametrize("frames", [ADDING, REMOVING])
def test_three_paraphrases_fire_as_one_theme(desk, subject, frames):
    desk.say(*(frame.format(subject) for frame in frames))
    assert [len(fired["agents"]) for fired in desk.fired] == [3]
    assert len(desk.themes) == 1


@pytest.mark.parametrize("subject", SUBJECTS)
@pytest.mark.parametrize("place", range(3))
def test_two_to_add_and_one_to_remove_never_fire(new_desk, subject, place):
    for second in ADDING:
        for against in REMOVING:
            frames = [ADDING[0], second]
            frames.insert(place, against)
            desk = new_desk()
            desk.say(*(frame.format(subject) for frame in frames))
            assert not desk.fired, frames


@pytest.mark.parametrize(
    ("one", "opposite"),
    [
        ("Increase the lease duration", "Decrease the lease duration"),
        ("The lease duration is too short", "The lease duration is too long"),
        ("Use Nomad instead of Swarm", "Use Swarm instead of Nomad"),
        ("Replace Nomad with Swarm", "Use Nomad rather than Swarm"),
        ("Always round the fares", "Never round the fares"),
        ("Enable the gantt view", "Don't enable the gantt view"),
        ("Remove rate cards", "Please do not remove the rate cards"),
        ("Always hide the gantt view", "It is useful. Never hide the gantt view"),
        ("Make the captions bigger", "Make the captions smaller"),
        ("Füge ein Beispiel für Nomad hinzu", "Entferne das Beispiel für Nomad"),
        ("添加单元测试的示例", "删除单元测试的示例"),
        ("Some context. " * 100 + "Add Nomad", "Some context. " * 100 + "Remove Nomad"),
    ],
    ids=lambda text: text[-30:],
)
def test_opposites_stay_apart_and_each_fires_on_its_own_three(desk, one, opposite):
    desk.say(one, opposite, one, opposite)
    assert not desk.fired
    desk.say(one, opposite)
    assert [len(fired["agents"]) for fired in desk.fired] == [3, 3]


def test_a_negation_does_not_part_texts_that_agree(desk):
    desk.say("Don't use Swarm", "Never use Swarm", "please do not use Swarm")
    assert len(desk.fired) == 1


def test_one_agent_never_fires_however_often_or_variously_it_speaks(desk):
    desk.say(*(("a", frame.format(SUBJECTS[0])) for frame in ADDING * 20))
    assert not desk.fired
    assert [(theme.agents, theme.mentions) for theme in desk.themes] == [(["a"], 60)]


@pytest.mark.parametrize("text", ["Add Nomad", "?", "👍", "x" * 8000, "'; DROP TABLE reports; --"])
def test_three_agents_with_the_same_text_fire(desk, text):
    desk.say(text, "Explain rate cards", text.upper(), f"  {text}.")
    assert [len(fired["agents"]) for fired in desk.fired] == [3]


def test_a_declared_action_separates_equal_texts(desk):
    text = "the Nomad section"
    desk.say(("a", text, "add"), ("b", text, "remove"), ("c", text, "add"))
    assert not desk.fired
    desk.say(("d", text, "add"))
    assert [fired["agents"] for fired in desk.fired] == [["a", "c", "d"]]
    assert [theme.action for theme in desk.themes] == ["add", "remove"]


def test_equal_texts_agree_when_only_some_declare_an_action(desk):
    desk.say(("a", "Add Nomad", "add"), ("b", "Add Nomad"), ("c", "Add Nomad", "change"))
    assert len(desk.fired) == 1


def test_unrelated_suggestions_do_not_fire(desk):
    desk.say(*(frame.format(subject) for frame in ADDING[:1] for subject in SUBJECTS))
    assert len(desk.themes) == len(SUBJECTS)


def test_texts_are_grouped_for_others_with_the_largest_group_first(reader):
    texts = ["Remove rate cards", "Add Nomad", "please include Nomad", "add nomad."]
    assert groups(reader.read([(text, None) for text in texts])) == [[1, 2, 3], [0]]


@pytest.mark.parametrize(
    "texts",
    [
        [
            "Deploy to all regions at once to save time",
            "To save time, deploy to all regions at once",
        ],
        ["Verify that the path aliases still resolve", "Check that path aliases still resolve"],
        [
            "In a monorepo, turn on strict in the shared base config first",
            "For a monorepo, enable strict in the shared base config first",
            "Turn on strict in the monorepo's shared base config first",
        ],
    ],
    ids=["reordered", "synonym", "both"],
)
def test_light_rewordings_make_one_theme_however_often_each_is_said(new_desk, texts):
    for stream in (texts * 4, sorted(texts * 4)):
        desk = new_desk()
        desk.say(*stream)
        assert (len(desk.themes), len(desk.fired)) == (1, 1)
