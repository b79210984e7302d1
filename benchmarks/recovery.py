"""python -m benchmarks.recovery: a worker's memory and restart time as its history grows."""

import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import click
import psutil

from app_server.broker import Broker
from benchmarks import rig
from benchmarks.stack import Stack
from benchmarks.throughput.contender import TOPIC
from benchmarks.throughput.workloads import WORKLOADS
from streams.engine.engine import FEW_RECORDS

_AT_ONCE = 500_000


def _produce(broker: Broker, reports: int, seed: int) -> None:
    sender = rig.producer(broker.bootstrap)
    for start in range(0, reports, _AT_ONCE):
        count = min(_AT_ONCE, reports - start)
        for line in WORKLOADS["usual"].lines(count, {}, datetime.now(UTC), seed + start):
            sender.produce(TOPIC, line)
        sender.flush()


def _catch_up(stack: Stack) -> tuple[float, float]:
    """Start the worker. Returns the seconds until nothing waits, and its most memory in MB."""
    (worker,), started, peak = stack.workers, time.monotonic(), 0
    worker.start()
    process = psutil.Process(worker.handle.pid)
    while stack.backlog():
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.2)
    seconds, peak = time.monotonic() - started, max(peak, process.memory_info().rss)
    _stop(stack)
    return seconds, peak / 1e6


def _stop(stack: Stack) -> None:
    stack.workers[0].handle.terminate()
    stack.workers[0].handle.wait()


@click.command(context_settings={"show_default": True})
@click.option("--reports", type=click.IntRange(1), default=1_200_000, help="The first history.")
def main(reports: int) -> None:
    """A restart is timed from the command to the commit of the reports that waited for it."""
    click.echo("| History | Backlog | Seconds | Memory (MB) | Restart (s) | Memory after (MB) |")
    click.echo("|--:|--:|--:|--:|--:|--:|")
    with (
        tempfile.TemporaryDirectory() as scratch,
        Broker(Path(scratch, "kafka")) as broker,
        Stack(Path(scratch), broker.bootstrap, partitions=4) as stack,
    ):
        _stop(stack)
        sent = 0
        for backlog in (reports, 9 * reports):
            figures = []
            for count in (backlog, 10 * FEW_RECORDS):
                _produce(broker, count, seed=sent)
                sent += count
                figures += _catch_up(stack)
            with stack.reader() as store:
                ((counted,),) = store.rows(
                    "SELECT sum(executions) FROM tallies WHERE facet = 'platform'"
                )
            if counted != sent:
                raise click.ClickException(f"{sent:,} reports were sent, and {counted:,} counted")
            click.echo(
                "| {:,} | {:,} | {:.1f} | {:,.0f} | {:.1f} | {:,.0f} |".format(
                    sent, backlog, *figures
                )
            )


if __name__ == "__main__":
    main()
