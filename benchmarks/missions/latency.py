"""How fast claims and reads are over HTTP: embedded on a large mission, and through Kafka."""

import gc
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from random import Random
from typing import TypeVar

import click
import numpy as np

from app_server.broker import Broker
from app_server.simulation import Simulation
from benchmarks.stack import Stack
from processors.messages import Envelope, pack
from processors.missions.commands import Complete, Take
from skillstream import Client
from skillstream.cli.output import say
from skillstream.clock import wall_clock
from skillstream.model.core import DEFAULT_WORKSPACE, Key
from skillstream.model.missions import Mission, Plan, node_id

T = TypeVar("T")

_PLAN = Plan(title="Latency", baseline=0, max_experiments=100_000)
_COMMANDS_AT_ONCE = 10_000
_ROW = "{:<10}{:<10}" + "{:>11}" * 5


def history(mission: Mission, nodes: int) -> Iterator[Take | Complete]:
    """Each extends a kept node at random and 40% are kept, which gives a very wide frontier."""
    random, kept = Random(0), [(mission.root, 0.0)]
    for number in range(1, nodes):
        (parent, metric), node = random.choice(kept), node_id(mission.id, number)
        if random.random() < 0.4:
            metric += random.uniform(0.02, 1)
            kept.append((node, metric))
        yield Take(agent=f"agent-{number % 200}", nodes=(parent,))
        yield Complete(
            node=node, metric=metric, summary=f"Change {number % 97}", config={"x": number}
        )


def grow(environ: Mapping[str, str], nodes: int) -> str:
    """Through the engine, many commands to a commit. Every node has its events and its report."""
    gc.set_threshold(200_000)
    with Simulation(environ, wall_clock()) as world:
        mission = world.client().propose_mission(_PLAN)
        key, now = Key.mission(DEFAULT_WORKSPACE, mission.id), world.clock()
        envelopes = (
            Envelope(id=f"{mission.id} {number}", key=key, at=now, command=pack(command))
            for number, command in enumerate(history(mission, nodes))
        )
        while batch := list(islice(envelopes, _COMMANDS_AT_ONCE)):
            world.driver.send(batch)
        world.settle()
    return mission.id


def measure(driver: str, stack: Stack, mission: str | None, runs: int) -> None:
    """One agent claims and completes. Then it reads, beside the server's ticks and reports."""
    samples: defaultdict[str, list[float]] = defaultdict(list)

    def timed(name: str, call: Callable[..., T], *arguments: object) -> T:
        started = time.perf_counter()
        result = call(*arguments)
        samples[name].append(1000 * (time.perf_counter() - started))
        return result

    def report() -> None:
        for name, (first, *later) in samples.items():
            figures = *np.percentile(later, [50, 99]), max(later), first
            say(_ROW.format(driver, name, f"{nodes:,}", *(f"{ms:.0f}" for ms in figures)))
        samples.clear()

    with Client(stack.api.address, stack.token(DEFAULT_WORKSPACE), environ={}) as client:
        grown, mission, random = mission, mission or client.propose_mission(_PLAN).id, Random(0)
        for _ in range(1 + runs):
            lease = timed("claim", client.claim, mission, "agent-1")
            metric = (lease.to_beat or 0) + random.uniform(-1, 0.5)
            timed("complete", client.complete, mission, lease.node, metric)
        nodes = client.mission_stats(mission).total_nodes
        report()
        for _ in range(1 + runs if grown else 0):
            timed("frontier", client.frontier, mission)
            timed("suggest", client.suggest, mission, "agent-1")
            timed("stats", client.mission_stats, mission)
        report()


@click.command(help=__doc__)
@click.option("--nodes", default=50_000, show_default=True)
@click.option("--runs", default=200, show_default=True)
@click.option("--kafka/--no-kafka", default=True, show_default=True)
def main(nodes: int, runs: int, kafka: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        embedded, started = Stack(Path(scratch, "embedded"), None), time.process_time()
        mission = grow(embedded.environ, nodes)
        say(f"Grew {nodes:,} nodes in {time.process_time() - started:.0f} s of CPU.")
        say(_ROW.format("Driver", "Call", "Nodes", "Median ms", "p99 ms", "Most ms", "First ms"))
        with embedded:
            measure("embedded", embedded, mission, runs)
        if kafka:
            with (
                Broker(Path(scratch, "kafka")) as broker,
                Stack(Path(scratch, "cluster"), broker.bootstrap) as cluster,
            ):
                measure("Kafka", cluster, None, runs)


if __name__ == "__main__":
    main()
