"""32 experiments at once on two workers, with `kill -9` among them. Exits 1 if a promise is broken.

One mission is run by two `research run` processes, and one by the workers' own schedule.
"""

import shlex
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import click
from filelock import FileLock

from app_server.broker import Broker
from benchmarks import rig
from benchmarks.stack import Process, Stack
from skillstream import Client
from skillstream.cli.output import say
from skillstream.errors import Unavailable
from skillstream.model.core import DEFAULT_WORKSPACE
from skillstream.model.missions import MissionStatus, NodeStatus, Plan, dollars
from skillstream.model.missions_harness import PARAMETERS, Harness, Parameter
from skillstream.model.missions_results import Stats
from skillstream.skills import Bundle

_AT_ONCE = 32
_RUNNER_THREADS = 20
"""In each of two runners. At any time some are between one experiment and the next."""
_PATIENCE_SECONDS = 300
_plan = partial(Plan, baseline=0.0, lease_minutes=0.75, max_children=2 * _AT_ONCE)
_BY_RUNNERS = _plan(
    title="By runners",
    max_cost_usd=6,
    cost_per_experiment=0.05,
    harness=Harness(evaluate="sh score.sh", edit=("answer",)),
)
_BY_SCHEDULE = _plan(
    title="By the schedule",
    max_experiments=48,
    harness=Harness(
        evaluate=f"sleep 15; tr -dc 0-9. < {PARAMETERS}",
        parameters={"x": Parameter()},
        proposer="parameters",
        swarm=_AT_ONCE,
    ),
)
_PROPOSER = (
    'echo "$EXPERIMENT_NODE" >> {log}; flock --shared {gate} true;'
    ' od -An -N2 -tu2 /dev/urandom >> "$EXPERIMENT_DIR/answer";'
    """ echo '{{"cost_usd": 0.03}}'"""
)


class Check(NamedTuple):
    name: str
    found: object
    holds: bool


class Watch:
    """Keeps every reading of a mission's stats."""

    def __init__(self, client: Client, plan: Plan, files: dict[str, bytes]) -> None:
        self.client, self.plan = client, plan
        say(plan.title, bold=True)
        self.id = client.propose_mission(plan, Bundle(files, "")).id
        self.seen: list[Stats] = []

    def read(self) -> Stats:
        with suppress(Unavailable):
            self.seen.append(self.client.mission_stats(self.id))
        return self.seen[-1]

    def until(self, condition: Callable[[Stats], bool] = lambda _: False) -> Stats:
        """Or until the mission is no longer active."""

        def reached() -> bool:
            stats = self.read()
            return stats.status is not MissionStatus.ACTIVE or condition(stats)

        rig.until(reached, _PATIENCE_SECONDS, pause=1)
        return self.seen[-1]

    def at_the_end(self) -> Iterator[Check]:
        stats, plan = self.until(), self.plan
        nodes = self.client.mission_nodes(self.id)
        events = self.client.events(self.id, limit=100_000)
        claims = Counter(e.evidence["node"] for e in events if e.kind == "node.claimed")
        endings = ("node.kept", "node.reverted", "node.failed", "claim.ended")
        results = Counter(e.evidence["node"] for e in events if e.kind in endings)
        once = Counter(node.id for node in nodes[1:])
        usd = max(dollars(each.cost_used + each.cost_reserved) for each in self.seen)
        statuses = Counter(node.status for node in nodes)
        cost = dollars(sum(node.cost_usd for node in nodes))
        summed = len(nodes), cost, *(statuses[status] for status in NodeStatus)
        counted = stats.total_nodes, stats.cost_used, *(getattr(stats, s) for s in NodeStatus)
        lost, most = sum(node.lapsed for node in nodes), plan.max_experiments
        yield Check("Why it ended", stats.reason, stats.status is MissionStatus.COMPLETED)
        yield Check("Leases lost to a kill", lost, lost > 0)
        yield Check("Nodes with one claim and one ending", len(once), claims == results == once)
        yield Check(f"Experiments, of {most}", len(once), len(once) <= most)
        yield Check(f"Most dollars held, of {plan.max_cost_usd:g}", usd, usd <= plan.max_cost_usd)
        yield Check("Nodes, cost, running, kept, reverted, failed", counted, counted == summed)


def by_runners(stack: Stack, client: Client, token: str) -> Iterator[Check]:
    """Proposers wait at a gate, so that enough run at once on a machine of any speed."""
    watch = Watch(client, _BY_RUNNERS, {"score.sh": b"tail -n 1 answer", "answer": b"0\n"})
    log, gate = stack.folder / "proposals", stack.folder / "gate"
    command = _PROPOSER.format(log=shlex.quote(str(log)), gate=shlex.quote(str(gate)))
    run = (rig.SKILLSTREAM, "research", "run", watch.id, f"--workers={_RUNNER_THREADS}")
    environ = rig.clean_environ(url=stack.api.address, token=token)
    runners = [
        Process((*run, "--command", command), environ, stack.folder / f"runner-{n}.log")
        for n in range(2)
    ]
    stack.processes += runners
    for victim in (*stack.workers, runners[0]):
        with FileLock(gate):
            stats = watch.until(lambda now: now.running >= _AT_ONCE)
        victim.kill()
        victim.start()
        running = stats.running
        yield Check(f"Running at kill -9 of {victim.log.stem}", running, running >= _AT_ONCE)
        watch.until(partial(_went_on, stats))
    yield from watch.at_the_end()
    twice = sum(times > 1 for times in Counter(log.read_text().split()).values())
    yield Check("Nodes that two agents ran", twice, not twice)


def by_schedule(stack: Stack, client: Client) -> Iterator[Check]:
    watch = Watch(client, _BY_SCHEDULE, {PARAMETERS: b'{"x": 0.5}'})
    running = watch.until(lambda stats: stats.total_nodes > _AT_ONCE).running
    for worker in stack.workers:
        worker.kill()
        worker.start()
    yield Check("Running at kill -9 of both workers", running, running >= _AT_ONCE)
    yield from watch.at_the_end()


def _went_on(before: Stats, now: Stats) -> bool:
    return now.total_nodes >= before.total_nodes + _RUNNER_THREADS


@click.command(help=__doc__)
def main() -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        Broker(Path(scratch, "kafka")) as broker,
        Stack(Path(scratch, "stack"), broker.bootstrap) as stack,
    ):
        rig.until(stack.add_worker().is_ready, pause=0.5)
        token, broken = stack.token(DEFAULT_WORKSPACE), False
        with Client(stack.api.address, token, environ={}) as client:
            for check in chain(by_schedule(stack, client), by_runners(stack, client, token)):
                say(f"{'holds' if check.holds else 'BROKEN':<8}{check.name:<48}{check.found}")
                broken |= not check.holds
    raise SystemExit(broken)


if __name__ == "__main__":
    main()
