"""python -m benchmarks.throughput: each contender in turn, on one broker."""

import shutil
import tempfile
from itertools import product
from pathlib import Path

import click
from kafka import KafkaAdminClient

from app_server.broker import Broker
from benchmarks.throughput.contender import Contender, Setting
from benchmarks.throughput.ours import Skillstream
from benchmarks.throughput.peers import FLOOR, PEERS
from benchmarks.throughput.trial import Result, Trial, TrialFailed
from benchmarks.throughput.workloads import WORKLOADS

CONTENDERS: dict[str, Contender] = {
    contender.name: contender for contender in (Skillstream(), *PEERS, FLOOR)
}

_HEADER = """\
| Workload | Contender | Reports | Per CPU-second | Until stored | Per second | Memory (MB) |
|---|---|--:|--:|--:|--:|--:|"""


def _figures(run: Result) -> str:
    rates = (run.per_cpu_second, run.reports / run.storing_cpu_seconds, run.per_second)
    return " | ".join(
        f"{figure:,.0f}" for figure in (run.reports, *rates, run.resident_bytes / 1e6)
    )


@click.command(context_settings={"show_default": True})
@click.option("--contender", "-c", "contenders", type=click.Choice(CONTENDERS), multiple=True)
@click.option("--workload", "-w", "workloads", type=click.Choice(WORKLOADS), multiple=True)
@click.option("--reports", type=click.IntRange(1), default=2_000_000, help="Size of the backlog.")
@click.option("--partitions", type=click.IntRange(1), default=4)
@click.option("--runs", type=click.IntRange(1), default=1, help="Rounds, seeded 0, 1, ...")
def main(
    contenders: tuple[str, ...],
    workloads: tuple[str, ...],
    reports: int,
    partitions: int,
    runs: int,
) -> None:
    """Print a Markdown table of rates. By default: every contender, on the usual workload."""
    scratch = Path(tempfile.mkdtemp(prefix="skillstream-throughput-"))
    failed = False
    with Broker(scratch / "kafka", properties={"log.segment.delete.delay.ms": "0"}) as broker:
        admin = KafkaAdminClient(bootstrap_servers=broker.bootstrap)

        def measure(name: str, workload: str, seed: int) -> Result:
            folder = scratch / f"{workload}-{name}-{seed}"
            setting = Setting(broker.bootstrap, admin, partitions, folder, WORKLOADS[workload])
            result = Trial(CONTENDERS[name], setting).run(reports, seed)
            shutil.rmtree(folder)
            return result

        click.echo(_HEADER)
        trials = product(workloads or ["usual"], range(runs), contenders or CONTENDERS)
        for workload, seed, name in trials:
            try:
                cells = _figures(measure(name, workload, seed))
            except TrialFailed as failure:
                cells, failed = f"FAILED, {failure}", True
            click.echo(f"| {workload} | {name} | {cells} |")
    if failed:
        raise click.ClickException(f"A trial failed; its files are kept in {scratch}")
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
