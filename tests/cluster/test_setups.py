"""What the commit protocol needs of ClickHouse."""

import socket
import threading
from contextlib import closing, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import polars as pl
import pytest
from msgspec.structs import replace

from analytics.setups import require_safe, setup_of
from analytics.store import Store
from app_server.pipeline import Pipeline
from app_server.sql import serving_sql
from skillstream.errors import Refused, Unavailable


@pytest.fixture
def dsn(tmp_path):
    with serving_sql(tmp_path, writable=True) as dsn:
        yield dsn


@pytest.fixture
def store(dsn):
    with closing(Store.remote(dsn)) as store:
        yield store


def test_set_ups_on_which_a_read_can_miss_a_write_are_refused(store):
    safe = setup_of(store)
    require_safe(safe)
    for change, cause in [
        ({"version": "25.8.1.1"}, "too old"),
        ({"database_engine": "Replicated"}, "engine Replicated"),
        ({"table_engines": ["View", "ReplicatedMergeTree"]}, "engine ReplicatedMergeTree"),
        ({"table_engines": ["SharedMergeTree"]}, "engine SharedMergeTree"),
        ({"switched_on": ["cloud_mode"]}, "ClickHouse Cloud"),
        ({"switched_on": ["use_query_cache"]}, "use_query_cache"),
    ]:
        with pytest.raises(Refused, match=cause):
            require_safe(replace(safe, **change))


def test_a_refused_database_is_left_untouched(store, dsn, environ):
    store.execute("CREATE DATABASE passing ENGINE = Memory")
    with pytest.raises(Refused, match="engine Memory"):
        Pipeline(environ | {"SKILLSTREAM_CLICKHOUSE": dsn.replace("/skillstream", "/passing")})
    assert store.rows("SELECT name FROM system.tables WHERE database = 'passing'") == []


@pytest.mark.kafka
def test_a_clusters_database_refuses_a_process_with_no_kafka(store, dsn, kafka_environ):
    cluster = kafka_environ | {"SKILLSTREAM_CLICKHOUSE": dsn}
    alone = {name: value for name, value in cluster.items() if name != "SKILLSTREAM_KAFKA"}
    with Pipeline(cluster, consume=False) as api:
        api.driver.check()
    with pytest.raises(Refused, match="belongs to a cluster"):
        Pipeline(alone)
    store.execute("DROP VIEW identity")
    with Pipeline(alone) as pipeline:
        pipeline.settle()


def test_an_insert_whose_answer_is_lost_is_not_sent_again(store, dsn):
    class Relay(BaseRequestHandler):
        """Passes requests on, and hangs up in place of the answer to an insert."""

        def handle(self):
            self.inserting = False
            with socket.create_connection(("127.0.0.1", urlsplit(dsn).port)) as server:
                threading.Thread(target=self.forward, args=[server], daemon=True).start()
                while (answer := server.recv(65536)) and not self.inserting:
                    self.request.sendall(answer)

        def forward(self, server):
            with suppress(OSError):
                while data := self.request.recv(65536):
                    self.inserting |= b"INSERT" in data
                    server.sendall(data)

    store.execute("CREATE TABLE t (n Int64) ENGINE = MergeTree ORDER BY n")
    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        relayed = dsn.replace(f":{urlsplit(dsn).port}/", f":{relay.server_address[1]}/")
        with pytest.raises(Unavailable):
            Store.remote(relayed).insert("t", pl.DataFrame({"n": [1]}))
        relay.shutdown()
    assert store.rows("SELECT n FROM t") == [(1,)]
