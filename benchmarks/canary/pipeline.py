"""python -m benchmarks.canary.pipeline: canaries that drop their failure reports, end to end.

Both versions succeed equally often. Each run is a skill in one embedded pipeline, with a look
after every batch of traffic, so also while the dropped reports have not yet timed out.
"""

import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import click

from app_server.isolation import clean_environ
from app_server.simulation import Simulation
from benchmarks.canary.fleet import CANDIDATE, Fleet
from skillstream.cli.output import table

RATE = 0.94
PER_STAGE = 1000
AT_ONCE = 50


def verdicts(seeds: range) -> Counter[str]:

    with (
        tempfile.TemporaryDirectory() as home,
        Simulation(clean_environ(home=home)) as world,
    ):
        with ThreadPoolExecutor(AT_ONCE) as together:
            fleets = list(together.map(partial(_proposed, world), seeds))
        world.settle()
        client = world.client()
        for _ in range(3):
            offers = {release.name: release.offer for release in client.fetch_skills(files=False)}
            records = []
            for fleet in fleets:
                if offer := offers[fleet.skill]:
                    assignments = fleet.assignments(offer, PER_STAGE)
                    records += assignments
                    records += filter(_survives, fleet.reports(assignments, RATE, RATE))
            client.send(records)
            world.advance(timedelta(hours=24))
        return Counter(fleet.canary.verdict.value for fleet in fleets)


def _proposed(world: Simulation, seed: int) -> Fleet:
    fleet = Fleet(world, f"skill-{seed}", seed, confidence_threshold=0)
    fleet.propose()
    return fleet


def _survives(report: dict[str, str]) -> bool:
    return report["skill_version"] != CANDIDATE or report["result"] == "success"


@click.command()
@click.option("--runs", default=2000, show_default=True)
def main(runs: int) -> None:
    total: Counter[str] = Counter()
    for first in range(0, runs, AT_ONCE):
        total += verdicts(range(runs)[first : first + AT_ONCE])
        click.echo(f"After {total.total():,} runs: {dict(total)}", err=True)
    table(("Verdict", "Runs", "Share"), ((v, n, f"{n / runs:.1%}") for v, n in total.most_common()))


if __name__ == "__main__":
    main()
