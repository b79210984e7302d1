import json

import pytest
from click.testing import CliRunner
from kafka import KafkaProducer

from analytics import trust
from app_server.serve import serving
from skillstream import Client
from skillstream.cli import root
from skillstream.errors import Forbidden, Refused
from skillstream.kafka import KafkaSettings
from skillstream.settings import load

PATCH = {"type": "signal", "persona": "b", "kind": "patch", "applied": True}
SHIPPED = {"type": "signal", "persona": "b", "kind": "outcome", "value": "shipped"}


@pytest.fixture
def api(world):
    with serving(world) as address:
        yield address


def test_an_agent_judges_others_under_its_own_name_and_never_itself(api, client, world):
    with Client(api.url, client.create_token("a", "agent").token, environ={}) as agent:
        for judge in (
            lambda: agent.outcome("a", "shipped"),
            lambda: agent.rate("a", 5),
            lambda: agent.accept("a"),
        ):
            with pytest.raises(Refused, match="cannot confirm, rate or praise itself"):
                judge()
        assert agent.send([SHIPPED | {"persona": "a", "by": "boss"}, PATCH]).rejected == 2
        assert client.retry_rejected().accepted == 0
        agent.lesson("a", "I skipped the tests")
        agent.send([SHIPPED | {"by": "boss"}])
        with pytest.raises(Forbidden):
            agent.apply_patch("prompt-0")
    client.send([SHIPPED | {"persona": "c", "by": "boss"}, SHIPPED | {"persona": "d"}])
    stored = world.services.store.rows("SELECT persona, toString(judge) FROM signals ORDER BY 1")
    assert stored == [("a", "a"), ("b", "a"), ("c", "boss"), ("d", "operator")]


def test_an_agents_word_takes_a_peer_no_lower_than_developing(api, client, world):
    def standing():
        (score,) = client.scores("b")
        risky = trust.at_risk(world.services.store, "default", world.services.clock())
        return score.score, score.level, score.history[-1].score, risky

    missed = [SHIPPED | {"value": "missed", "ref": str(number)} for number in range(50)]
    client.send([SHIPPED | {"ref": str(number)} for number in range(5)])
    with Client(api.url, client.create_token("a", "agent").token, environ={}) as agent:
        agent.send(missed)
    assert standing() == (20, "Developing", 20, set())

    client.send(missed)
    assert standing() == (0, "At risk", 0, {"b"})


def test_a_fleets_token_cannot_judge_any_agent_of_the_fleet(api, client):
    with Client(api.url, client.create_token("ci", "agent", True).token, environ={}) as fleet:
        with pytest.raises(Refused, match="'ci/b' cannot confirm"):
            fleet.rate("ci/b", 5)
        assert fleet.rate("some-skill", 5).accepted == 1


@pytest.mark.kafka
def test_kafka_carries_outcomes_once_and_never_a_patch(kafka_world, kafka_environ):
    kafka = load(KafkaSettings, kafka_environ)
    producer = KafkaProducer(**kafka.connection())
    for record in (SHIPPED | {"id": "1"}, SHIPPED | {"id": "1"}, PATCH):
        producer.send(kafka.topic("signals", None), json.dumps(record).encode())
    producer.close()
    kafka_world.settle()
    client = kafka_world.client()
    assert [(score.outcomes, score.patches) for score in client.scores()] == [(1, 0)]
    assert "only a maintainer" in client.rejected()[0].reason


def test_the_commands_record_signals_and_explain_the_score(api):
    runner = CliRunner(env={"SKILLSTREAM_URL": api.url, "SKILLSTREAM_TOKEN": api.token})

    def run(line):
        return runner.invoke(root(), line)

    assert run("outcome --persona a --result shipped --id 1").output == "Recorded.\n"
    assert "counts once" in run("outcome --persona a --result shipped --id 1").output
    run("rate --persona a --rating 5")
    run("lesson --persona a 'Forgot the index'")
    run("accept --persona a --field Risk=low")
    assert "7 is not in the range" in run("rate --persona a --rating 7").output
    assert "Not ready: 2/5 lessons, 1/10 outcomes." in run("evolve ready").output
    shown = run("scores --persona a").output
    assert "Baseline (insufficient evidence)" in shown
    assert "rating 5" in shown
    (score,) = json.loads(run("scores --json").stdout)
    assert (score["score"], score["level"], score["sufficient_evidence"]) == (59, "Baseline", False)
    assert "No patch follows" in run("evolve extract").output
    assert run("evolve apply prompt-0").exit_code == 1
