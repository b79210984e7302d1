"""The bounds on agents' word, held against workspaces in which those agents said nothing."""

from random import Random

from analytics import trust

AGENTS = ("a", "c", "d")
PERSONAS = [f"p{number}" for number in range(60)]


def records(random):
    """Outcomes that replace one another, and the personas' own."""
    for persona in PERSONAS:
        leanings = {by: random.choice(("shipped", "missed")) for by in (*AGENTS, "boss", None)}
        for number in range(random.randrange(4, 25)):
            by, ref = random.choice(list(leanings)), f"{persona}-{random.randrange(15)}"
            value = random.choice((leanings[by], leanings[by], "blocked_correctly"))
            if by is None:
                report = {"skill_name": "s", "skill_version": "1", "result": "success"}
                yield report | {"id": ref, "agent_id": persona, "outcome": value}
            else:
                signal = {"type": "signal", "kind": "outcome", "value": value, "by": by}
                ts = f"2027-01-0{1 + number // 9}T0{number % 9}:00:00Z"
                yield signal | {"persona": persona, "ref": ref, "ts": ts}


def test_a_score_is_bounded_by_what_it_would_be_without_each_agent_and_without_all(fresh):
    sent = list(records(Random(1)))

    def scores(client, without=()):
        client.send([record for record in sent if record.get("by") not in without])
        return dict.fromkeys(PERSONAS, 50) | {s.persona: s.score for s in client.scores()}

    team = fresh()
    for name in AGENTS:
        team.create_token(name, "agent")
    plain, no_agent = scores(fresh()), scores(fresh(), AGENTS)
    each = [scores(fresh(), (name,)) for name in AGENTS]
    expected = {}
    for persona, score in plain.items():
        lowest = min(without[persona] for without in each)
        score = score if lowest >= 80 else min(score, lowest // 20 * 20 + 19)
        expected[persona] = min(score, 19) if no_agent[persona] < 20 else max(score, 20)
    assert sum(expected[persona] < plain[persona] for persona in PERSONAS) > 10
    assert scores(team) == expected


def test_a_history_rises_on_the_day_that_a_second_agent_agrees(team, shared_world):
    for name, day in (("a", 1), ("a", 2), ("c", 3)):
        team.create_token(name, "agent")
        shipped = {"type": "signal", "kind": "outcome", "value": "shipped", "by": name}
        praised = ("b", "e") if name == "a" else ("b",)
        team.send([shipped | {"persona": p, "ts": f"2027-01-0{day}"} for p in praised] * 5)
    history = trust.history(shared_world.services.store, trust.Scope(team.workspace))
    assert history.select("persona", "score").rows() == [
        *[("b", 59), ("b", 59), ("b", 100)],
        *[("e", 59), ("e", 59)],
    ]
