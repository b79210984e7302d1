"""Themes over time: ids, firing once, settling, expiry, limits and restarts."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from processors.consensus.commands import Heard, Settle, Sweep
from processors.consensus.memory import Wording
from processors.consensus.reading import Said
from skillstream import limits
from skillstream.model.skills import SkillSettings
from skillstream.model.themes import Cursor

ADD = ["Add a Nomad example", "please include an example for Nomad", "A Nomad example is missing"]
TEXTS = [
    *ADD,
    "Add a Swarm example",
    "Remove the Nomad example",
    "drop the example for Nomad",
    "Explain rate cards",
    "rate cards aren't covered",
    "Nomad",
]
STREAMS = st.lists(
    st.tuples(
        st.sampled_from("abcde"),
        st.sampled_from(TEXTS),
        st.sampled_from([None, None, None, None, "add", "remove"]),
    ),
    max_size=40,
)


def test_a_theme_keeps_its_id_and_fires_once(desk):
    desk.say(ADD[0])
    (first,) = desk.themes
    desk.say(*ADD * 4)
    assert [fired["theme"] for fired in desk.fired] == [first.id]
    assert [(theme.id, len(theme.agents)) for theme in desk.themes] == [(first.id, 13)]


@pytest.mark.parametrize("outcome", ["adopted", "rejected"])
def test_a_settled_theme_is_remembered_and_does_not_fire_again(desk, outcome):
    desk.say(*ADD)
    desk.run(Settle((desk.themes[0].id, "unknown"), outcome))
    desk.wait(days=200)
    desk.run(Sweep())
    desk.say(*ADD * 3, *["needs a Nomad example"] * 3)
    assert len(desk.fired) == 1
    assert [theme.status for theme in desk.themes] == [outcome]


def test_a_theme_rejected_before_it_fired_does_not_fire(desk):
    desk.say(ADD[0])
    desk.run(Settle((desk.themes[0].id,), "rejected"))
    desk.say(*ADD * 3)
    assert not desk.fired


def test_a_released_theme_fires_again_only_for_a_new_agent(desk):
    desk.say(*((agent, ADD[0]) for agent in "abc"))
    desk.run(Settle((desk.themes[0].id,), "released"))
    desk.say(("a", ADD[1]))
    desk.run(Sweep())
    assert len(desk.fired) == 1
    desk.say(("d", ADD[0]))
    assert [len(fired["agents"]) for fired in desk.fired] == [3, 4]


def test_a_stale_theme_expires_and_its_agents_no_longer_count(desk):
    desk.say(ADD[0], ADD[0])
    desk.wait(days=29)
    desk.say("Explain rate cards")
    desk.wait(days=1)
    desk.run(Sweep())
    assert [theme.text for theme in desk.themes] == ["Explain rate cards"]
    desk.say(ADD[0])
    assert not desk.fired


@pytest.mark.parametrize("threshold", [1, 2, 5, 40])
def test_a_theme_fires_at_the_threshold_of_its_skill(desk, threshold):
    desk.state.put(SkillSettings(suggestion_threshold=threshold))
    desk.say(*(ADD * 20)[: threshold - 1])
    assert not desk.fired
    desk.say(ADD[0])
    assert [len(fired["agents"]) for fired in desk.fired] == [threshold]


@pytest.mark.parametrize("agents", [2, 4])
def test_the_daily_check_fires_what_a_lowered_threshold_lets_through(desk, agents):
    desk.state.put(SkillSettings(suggestion_threshold=5))
    desk.say(*[ADD[0]] * agents)
    desk.state.put(SkillSettings(suggestion_threshold=2))
    desk.run(Sweep())
    assert len(desk.fired) == 1


def test_an_agent_that_falls_at_risk_loses_its_earlier_support(desk):
    desk.say(("a", ADD[0]), ("bad", ADD[1]), ("bad", "Explain rate cards"))
    desk.say(("c", ADD[0]), at_risk=frozenset({"bad"}))
    assert not desk.fired
    assert [theme.agents for theme in desk.themes] == [["a", "c"]]


def test_a_chunk_that_starts_at_another_cursor_is_not_counted(desk):
    desk.say(ADD[0])
    before = desk.snapshot()
    desk.run(Heard(after=Cursor(), through=Cursor(), more=False, said=[], mentions=[]))
    desk.say()
    assert desk.snapshot() == before


def test_a_flood_from_one_agent_stays_bounded_and_pushes_out_nobody_else(desk):
    desk.say(ADD[0], ADD[0], *["Explain rate cards"] * 3)
    desk.say(*(("flood", f"添加 {number}") for number in range(limits.SKILL_WORDINGS + 200)))
    assert len(desk.state.all(Wording)) <= limits.SKILL_WORDINGS
    desk.say(ADD[0], *["Explain rate cards"] * 3)
    assert [fired["examples"][0] for fired in desk.fired] == ["Explain rate cards", ADD[0]]


def test_a_popular_theme_keeps_few_wordings_and_counts_every_agent(desk):
    openings = ["Add", "Include", "Please add", "We need", "Show", "Provide", "It lacks", "Give"]
    nouns = ["a Nomad example", "an example for Nomad", "Nomad examples", "an example of Nomad"]
    desk.say(*(f"{opening} {noun}" for opening in openings for noun in nouns))
    assert [(len(theme.agents), theme.mentions) for theme in desk.themes] == [(32, 32)]
    assert len(desk.state.all(Wording)) == limits.THEME_WORDINGS


@given(STREAMS, st.integers(1, 4))
def test_counts_stay_true_and_equal_texts_end_in_a_fired_theme(new_desk, stream, threshold):
    desk = new_desk()
    desk.state.put(SkillSettings(suggestion_threshold=threshold))
    desk.say(*stream)
    themes = {theme.id: theme for theme in desk.themes}
    wordings = desk.state.all(Wording)
    assert {wording.theme for wording in wordings.values()} == set(themes)
    assert sum(theme.mentions for theme in themes.values()) == len(stream)
    assert all(len(set(fired["agents"])) >= threshold for fired in desk.fired)
    assert max(Counter(fired["theme"] for fired in desk.fired).values(), default=1) == 1
    for theme in themes.values():
        actions = {one.said.action for one in wordings.values() if one.theme == theme.id}
        assert not {"add", "remove"} <= actions
    for _, text, action in stream:
        agents = {one[0] for one in stream if one[1:] == (text, action)}
        theme = themes[wordings[Said.of(text, action).id].theme]
        assert len(agents) < threshold or theme.status == "fired"


@given(STREAMS)
def test_restarts_change_nothing(new_desk, stream):
    steady, restarted = new_desk(), new_desk()
    for suggestion in stream[:20]:
        steady.say(suggestion)
        restarted.say(suggestion)
        restarted.restart()
    assert restarted.snapshot() == steady.snapshot()
