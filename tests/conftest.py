import os
import socket
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from app_server.isolation import clean_environ
from app_server.simulation import Simulation

pytest_plugins = ["tests.fixtures.clickhouse", "tests.fixtures.demo", "tests.fixtures.kafka"]

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
# Hypothesis also draws from the literals in whichever of our modules have been imported so far, so
# a test's examples would depend on the tests that ran before it.
mock.patch.object(providers, "_get_local_constants", providers.Constants).start()


def pytest_addoption(parser):
    parser.addoption("--live", action="store_true", help="also run tests that call paid services")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--live"):
        live = [item for item in items if item.get_closest_marker("live")]
        config.hook.pytest_deselected(items=live)
        items[:] = [item for item in items if item not in live]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture
def environ(tmp_path):
    """A new user's environment, with a home of its own. Change it before asking for `world`."""
    return clean_environ(home=tmp_path / "home")


@pytest.fixture
def world(store_environ):
    """The whole pipeline, embedded, on a simulated clock."""
    with Simulation(store_environ) as simulation:
        yield simulation


@pytest.fixture
def client(world):
    with world.client() as client:
        yield client


@pytest.fixture
def unused_port():
    """A loopback port that this test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
