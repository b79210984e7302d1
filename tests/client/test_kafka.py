import shutil
import subprocess
from pathlib import Path

import pytest
from kafka import KafkaProducer

from skillstream import arms
from tests.client.fleet import NAME, Server

EXAMPLE = Path(__file__).parents[2] / "examples" / "agents" / "kafka_agent.mjs"


@pytest.fixture
def kafka_server(kafka_world, tmp_path):
    server = Server(kafka_world, tmp_path / "agent")
    server.start_canary()
    yield server
    server.stop()


@pytest.mark.kafka
def test_records_through_kafka_get_the_tokens_workspace_and_fleet(kafka_world, kafka_server):
    with kafka_server.client() as agent:
        for _ in range(200):
            with agent.execution(NAME, "a1") as run:
                run.report("success", note="x" * 8000)
        kafka_server.stop()
        agent.flush()
    kafka_world.settle()

    records = kafka_server.stored() + kafka_server.stored("assignment")
    assert [r["agent_id"] for r in records] == ["lab/a1"] * 400


@pytest.mark.kafka
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_javascript_example_flips_the_same_coin(kafka_world, kafka_server):
    environ = kafka_server.environ | {"SKILLSTREAM_WORKSPACE": kafka_server.workspace}
    (release,) = kafka_server.operator.fetch_skills()
    command = ["node", EXAMPLE, NAME, "js-1"]
    producer = KafkaProducer(bootstrap_servers=environ["SKILLSTREAM_KAFKA"])
    for _ in range(12):
        lines = subprocess.check_output(command, env=environ)
        producer.send(f"{environ['SKILLSTREAM_KAFKA_PREFIX']}.reports", lines)
    producer.close()
    kafka_world.settle()

    assigned = {a["id"]: a["skill_version"] for a in kafka_server.stored("assignment")}
    assert len(assigned) == 12
    assert assigned == {r["assignment"]: r["skill_version"] for r in kafka_server.stored()}
    for id_, version in assigned.items():
        assert (version == release.canary.version) == arms.in_canary(release.offer, id_)
