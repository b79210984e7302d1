"""What others write to the topics, and what they can read there."""

import gzip
import json
import shutil
import subprocess

import pytest
from confluent_kafka.admin import AdminClient, NewTopic
from kafka import KafkaProducer

from app_server.simulation import Simulation
from benchmarks.rig import until
from skillstream.errors import Refused
from streams.cluster import wire as log_format
from tests.cluster.traffic import SKILL, executions, line, report

pytestmark = pytest.mark.kafka

CODECS = ("none", "gzip", "snappy", "lz4", "zstd")
GARBAGE = (b"\xff\xfe\x00binary", b'{"skill_name": "cut', b"[1, 2]", gzip.compress(b"{}", mtime=0))


def test_every_producer_and_codec_gives_the_right_totals_among_garbage(kafka_world, wire, broker):
    def lines(name):
        return [line(n, skill_name=name) for n in range(200)]

    for codec in CODECS:
        values = [*lines(f"rd-{codec}"), None, *GARBAGE, *lines(f"rd-{codec}")[:50]]
        wire.produce(values, **{"compression.type": codec})
        java = broker.java(
            "org.apache.kafka.tools.ConsoleProducer",
            *("--bootstrap-server", broker.bootstrap, "--topic", wire.topic("reports")),
            *("--compression-codec", codec),
        )
        subprocess.run(
            java, input=b"\n".join(lines(f"java-{codec}")), check=True, capture_output=True
        )
        python = KafkaProducer(
            bootstrap_servers=broker.bootstrap, compression_type=codec.replace("none", "") or None
        )
        for value in lines(f"py-{codec}"):
            python.send(wire.topic("reports"), value, key=value[-12:])
        python.close()
    kafka_world.settle()
    expected = {f"{maker}-{codec}": 200 for maker in ("rd", "java", "py") for codec in CODECS}
    assert executions(kafka_world) == expected
    assert len(kafka_world.client().rejected(limit=1000)) == len(GARBAGE) * len(CODECS)


def test_only_committed_transactions_count_and_an_open_one_holds_up_no_tick(kafka_world, wire):
    producer = wire.producer(**{"transactional.id": wire.prefix})
    producer.init_transactions()
    for name in ("kept", "aborted", "kept-too", "aborted-last", "open"):
        producer.begin_transaction()
        for n in range(30):
            producer.produce(wire.topic("reports"), line(n, skill_name=name), partition=n % 2)
        producer.flush()
        if name.startswith("kept"):
            producer.commit_transaction()
        elif name.startswith("aborted"):
            producer.abort_transaction()
    kafka_world.settle()
    assert executions(kafka_world) == {"kept": 30, "kept-too": 30}


def test_a_record_may_be_lines_or_one_object_and_a_bad_line_is_named_by_its_place(
    kafka_world, wire
):
    packed = b"\n".join([line(1), line(2, result="maybe"), b"", line(3)]) + b"\n"
    pretty = json.dumps(report(4), indent=2).encode()
    wire.produce([line(0), packed, pretty, line(), line()], partition=1)
    signal = {"type": "signal", "persona": "a", "kind": "rating", "value": 5}
    wire.produce([json.dumps(signal).encode()], to="signals")
    kafka_world.settle()
    assert executions(kafka_world) == {"s": 6}
    assert kafka_world.services.store.rows("SELECT persona FROM signals") == [("a",)]
    (listed,) = kafka_world.client().rejected()
    assert listed.origin == f"{wire.prefix}.reports, partition 1, offset 1, line 2"
    (published,) = wire.read("rejected")
    assert (published["id"], published["reason"]) == (listed.id, listed.reason)


def test_a_restored_store_regains_its_reports_and_counts_none_twice_though_they_have_no_id(
    kafka_environ, wire, tmp_path
):
    kafka_environ.pop("SKILLSTREAM_CLICKHOUSE", None)
    restored = kafka_environ | {"SKILLSTREAM_HOME": str(tmp_path / "backup")}
    for backed_up in (True, False):
        with Simulation(kafka_environ) as world:
            wire.produce([line()] * 40)
            world.settle()
            assert world.driver.vitals.duplicates == 0
        if backed_up:
            shutil.copytree(kafka_environ["SKILLSTREAM_HOME"], tmp_path / "backup", symlinks=True)
    with Simulation(restored) as world:
        world.settle()
        assert world.driver.vitals.duplicates == 40
        assert executions(world) == {"s": 80}


def test_a_bound_workspace_takes_records_from_its_own_topic_alone(kafka_environ, wire):
    with Simulation(kafka_environ | {"SKILLSTREAM_KAFKA_WORKSPACES": "red"}) as world:
        wire.produce([line(1), line(2, workspace="red"), line(3, workspace="blue")], "reports.red")
        wire.produce([line(4, workspace=" red "), line(5, workspace="blue"), line(6)])
        world.client("red").add_skill(SKILL)
        world.settle()
        counted = {name: executions(world, name)["s"] for name in ("red", "blue", "default")}
        assert counted == {"red": 2, "blue": 1, "default": 1}
        assert [json.loads(row.raw)["id"] for row in world.client("red").rejected()] == ["3"]
        assert [json.loads(row["raw"])["id"] for row in wire.read("rejected")] == ["4"]
    assert {event["key"]["workspace"] for event in wire.read("events.red")} == {"red"}
    assert wire.read("events") == []


def test_decisions_are_published_even_if_made_while_no_worker_ran(kafka_environ, wire):
    embedded = {name: value for name, value in kafka_environ.items() if "KAFKA" not in name}
    with Simulation(embedded) as world:
        world.client("early").add_skill(SKILL)
    for workspace in ("late", "later"):
        with Simulation(kafka_environ) as world:
            world.client(workspace).add_skill(SKILL)
            world.settle()
            stored = world.services.store.rows("SELECT id, kind, summary FROM events")
    published = [(event["id"], event["kind"], event["summary"]) for event in wire.read("events")]
    assert sorted(published) == sorted(stored) != []


def test_a_record_of_a_newer_format_stops_the_worker_and_stays_unread(kafka_environ, wire):
    with Simulation(kafka_environ) as world:
        log = world.driver.topics.log.removeprefix(f"{wire.prefix}.")
        wire.produce([bytes([log_format.FORMAT + 1]) + b"{}\n"], log)
        with pytest.raises(Refused, match="Upgrade this worker"):
            world.settle()
        assert world.driver.backlog()["internal"] == 1


def test_an_internal_topic_that_is_made_anew_is_read_from_its_start(kafka_environ, wire):
    def partitions():
        """The controller answers a change before the broker knows of it."""
        topic = admin.list_topics().topics.get(log)
        return len(topic.partitions) if topic else 0

    admin = AdminClient({"bootstrap.servers": wire.bootstrap})
    with Simulation(kafka_environ) as world:
        world.client().send([report(1)])
        log = world.driver.topics.log
    admin.delete_topics([log])[log].result()
    admin.create_topics([NewTopic(log, 5)])[log].result()
    until(lambda: partitions() == 5)
    with pytest.raises(Refused, match="has 5 partitions"):
        Simulation(kafka_environ)
    admin.delete_topics([log])[log].result()
    until(lambda: not partitions())
    with Simulation(kafka_environ) as world:
        assert world.client().send([report(1), report(2)]).accepted == 1
