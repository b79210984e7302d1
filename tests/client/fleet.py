"""What the tests of the client and of the agents' doors share."""

import secrets
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from app_server.broker import free_port
from app_server.serve import serving
from app_server.simulation import Simulation
from benchmarks.rig import clean_environ
from skillstream import Client
from skillstream.skills import Bundle

NAME = "tidy"
STABLE = "# Tidy\n\nSort the imports.\n"
CANARY = f"{STABLE}Then run the formatter.\n"


def bundle(text=STABLE, name=NAME, **files):
    header = f"---\nname: {name}\ndescription: Tidy a module.\n---\n"
    return Bundle({"SKILL.md": f"{header}{text}".encode(), **files})


def script(environ, body):
    prelude = f"""
        import os, threading, time, multiprocessing
        from skillstream import Client
        client = Client()
        def work(_=None):
            with client.execution({NAME!r}, "a1") as run:
                run.report("success")
    """
    code = textwrap.dedent(prelude) + textwrap.dedent(body)
    return subprocess.run([sys.executable, "-c", code], env=environ, capture_output=True, text=True)


class Server:
    """A new workspace with one skill, and an API on loopback that can go down and come back."""

    def __init__(self, world, agent_home):
        self._world = world
        self._up = ExitStack()
        self._port = free_port()
        self.workspace = secrets.token_hex(4)
        self.operator = world.client(self.workspace)
        self.operator.add_skill(bundle())
        self.start()
        self.home = agent_home
        self.token = self.operator.create_token("lab", "agent", fleet=True).token

    def start(self):
        self.url = self._up.enter_context(serving(self._world, port=self._port)).url

    def stop(self):
        self._up.close()

    @property
    def environ(self):
        """An agent's, on another machine."""
        return self._world.services.environ | {
            "HOME": str(self.home),
            "CLAUDE_CONFIG_DIR": "",
            "CLAUDE_PROJECT_DIR": "",
            "SKILLSTREAM_HOME": str(self.home / "skillstream"),
            "SKILLSTREAM_URL": self.url,
            "SKILLSTREAM_TOKEN": self.token,
        }

    def client(self, **options):
        return Client(**{"environ": self.environ, "background": False, **options})

    def start_canary(self, content=None, share=0.5):
        """Returns the version in the canary."""
        self.operator.configure_skill(NAME, {"canary_stages": [share]})
        self.operator.propose(NAME, content or bundle(CANARY))
        self._world.settle()
        (release,) = self.operator.fetch_skills((NAME,))
        return release.canary.version

    def promote(self):
        return self.operator.promote(NAME, self.start_canary()).id

    def stored(self, kind="report"):
        sql = "SELECT * FROM records WHERE workspace = {workspace:String} ORDER BY seq, ts"
        rows = self._world.services.store.frame(sql, workspace=self.workspace).to_dicts()
        return [row for row in rows if row["type"] == kind]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Starts at the real time, which is what agents in other processes put on their records."""
    environ = clean_environ(home=tmp_path_factory.mktemp("home"))
    with Simulation(environ, start=datetime.now(UTC)) as simulation:
        yield simulation


@pytest.fixture
def server(world, tmp_path):
    server = Server(world, tmp_path / "agent")
    yield server
    server.stop()
    server.operator.close()
