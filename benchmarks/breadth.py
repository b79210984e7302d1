"""Every feature through every interface, on a small store and on one ten times the usual size."""

import io
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import click
import polars as pl
import psutil

from app_server.broker import Broker
from benchmarks import rig
from benchmarks.reports import fleet_reports
from benchmarks.stack import Process
from skillstream import Client
from skillstream.cli import root
from skillstream.cli.output import say, table
from skillstream.model.missions import Plan
from skillstream.skills import Bundle


class Size(NamedTuple):
    reports: int
    skills: int
    registered: int
    signals: int
    nodes: int


SIZES = {"small": Size(1_000, 5, 5, 100, 10), "large": Size(1_000_000, 2_000, 100, 100_000, 200)}
FEATURES = """\
--help
report skill-0 --version 1.0.0 --agent a --result success
ingest {folder}/more-{n}.csv
rejected list
events
skill add {folder}/SKILL.md --name new-{n}
skill list
skill show skill-0
skill diff skill-0
skill export skill-0 {folder}/export-{n}
skill settings skill-1 min_executions=10{n}
evolve status skill-0
evolve history skill-0
evolve trigger skill-1 --suggestion 'Check case {n} first'
canary status skill-0
themes list skill-0
learn lineage skill-0
learn leaves
network updates
network holders skill-0
sync {folder}/synced
run skill-0 -- true
scores
scores --persona agent-1
rate --persona agent-1 --rating 4
evolve ready
evolve extract
research propose --title m{n} --baseline 0
research claim {mission} --agent a{n}
research stats {mission}
research frontier {mission}
research suggest {mission}
research best-path {mission}
research tree {mission}
research synthesize {mission}
token create t{n} --role analyst
""".splitlines()

Environ = Mapping[str, str]
_numbers = count(1)


def _text(version: str, body: str) -> bytes:
    return f"---\ndescription: d\nmetadata:\n  version: {version}\n---\n{body}\n".encode()


def _fill(client: Client, size: Size, folder: Path) -> str:
    """Returns the mission's id."""
    (folder / "SKILL.md").write_bytes(_text("1.0.0", "Do the task."))
    first = Bundle({"SKILL.md": _text("1.0.0", "Do the task.")})
    _together(lambda rank: client.add_skill(first, f"skill-{rank}"), size.registered)
    reports = fleet_reports(size.reports, size.skills)
    wish = pl.format("Add an example for {} on {}", "task", "platform")
    # Two agents are no consensus, so no canaries start and take the server's time unasked.
    suggests = pl.col("agent_id").is_in(["agent-0", "agent-1"]) & (pl.row_index() % 10 == 0)
    reports = reports.with_columns(improvement=pl.when(suggests).then(wish))
    signals = reports.head(size.signals).select(
        "id", "ts", "task", persona="agent_id", kind=pl.lit("outcome"), value=pl.lit("shipped")
    )
    client.propose("skill-0", Bundle({"SKILL.md": _text("1.0.1", "Do this task.")}))
    for rows in (reports, signals):
        rows.write_parquet(folder / "rows.parquet")
        client.ingest(folder / "rows.parquet")
    mission = client.propose_mission(Plan(title="m", baseline=0, max_cost_usd=1e6)).id

    def experiment(number: int) -> None:
        client.complete(mission, client.claim(mission, f"a{number}").node, metric=number * 7 % 50)

    _together(experiment, size.nodes)
    return mission


def _together(call: Callable[[int], object], times: int) -> None:
    """Calls that wait together share a commit."""
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(call, range(times)))


def _in_new_process(arguments: list[str], environ: Environ) -> None:
    subprocess.run([rig.SKILLSTREAM, *arguments], env=environ, check=True, capture_output=True)


def _in_this_process(arguments: list[str], environ: Environ) -> None:
    """A new `Client`, its calls, and the printing of their result."""
    unseen = io.TextIOWrapper(io.BytesIO())
    with (
        mock.patch.dict(os.environ, environ, clear=True),
        redirect_stdout(unseen),
        redirect_stderr(unseen),
    ):
        try:
            _CLI.main(arguments, standalone_mode=False)
        except SystemExit as ending:
            if ending.code:
                raise


def _timings(
    interface: str, call: Callable[[list[str], Environ], None], environ: Environ, **names: object
) -> Iterator[int]:
    """The median milliseconds of each feature, each printed as soon as it is known."""
    for feature in FEATURES:
        times, cpu_times = [], []
        for _ in range(3 if call is _in_this_process else 1):
            number = next(_numbers)
            arguments = shlex.split(feature.format(n=number, **names))
            if arguments[0] == "ingest":
                fleet_reports(1000, 5, number).write_csv(arguments[1])
            cpu_before, started = _cpu_seconds(), time.perf_counter()
            call(arguments, environ)
            times.append(time.perf_counter() - started)
            cpu_times.append(_cpu_seconds() - cpu_before)
        wall, cpu = (round(statistics.median(each) * 1000) for each in (times, cpu_times))
        say(f"{interface:16}{_label(feature):30}{wall:6,} ms {cpu:6,} ms of CPU", err=True)
        yield wall


def _cpu_seconds() -> float:
    """Of this process, the commands that it has run, and the servers that are running."""
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (own, *own.children()))


def _is_idle() -> bool:
    before = _cpu_seconds()
    time.sleep(1)
    return _cpu_seconds() - before < 0.1


def _label(feature: str) -> str:
    return feature.partition(" {")[0][:28]


@contextmanager
def _serving(environ: Environ, log: Path) -> Iterator[None]:
    server = Process([rig.SKILLSTREAM, "up", "--port=0", "--no-dashboard"], environ, log)
    try:
        rig.until(server.is_ready)
        rig.until(_is_idle)
        yield
    finally:
        server.handle.terminate()
        server.handle.wait()


def _measure(size: Size, folder: Path) -> dict[str, list[int]]:
    environ = rig.clean_environ(home=folder / "home")
    columns = {}

    def column(interface: str, call: Callable[[list[str], Environ], None]) -> None:
        columns[interface] = [*_timings(interface, call, environ, folder=folder, mission=mission)]

    with _serving(environ, folder / "log"):
        with Client(environ=environ) as client:
            mission = _fill(client, size, folder)
            rig.until(lambda: client.status("skill-0").canary)
        rig.until(_is_idle)
        column("Client", _in_this_process)
        column("CLI", _in_new_process)
    with (
        Broker(folder / "broker") as broker,
        _serving(environ | {"SKILLSTREAM_KAFKA": broker.bootstrap}, folder / "log"),
    ):
        column("Client, Kafka", _in_this_process)
    column("CLI, no server", _in_new_process)
    return columns


@click.command()
@click.argument("sizes", nargs=-1, type=click.Choice(list(SIZES)))
def main(sizes: tuple[str, ...]) -> None:
    """Each timing goes to standard error as it is taken, and the tables to standard output."""
    for name in sizes or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            columns = _measure(SIZES[name], Path(folder))
        say(f"\nMilliseconds, with {SIZES[name]}")
        table(("Feature", *columns), zip(map(_label, FEATURES), *columns.values(), strict=True))


_CLI = root()

if __name__ == "__main__":
    main()
