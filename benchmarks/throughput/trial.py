"""One contender on one workload: warm it up, restart it, time it on a backlog, check its totals."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from benchmarks import rig
from benchmarks.throughput.contender import SETTLE_SECONDS, TOPIC, Contender, Setting
from benchmarks.throughput.processes import ProcessTree
from benchmarks.throughput.workloads import Expected, Totals, count

WARM_UP_LINES = 10_000
POLL_SECONDS = 0.2
STALL_SECONDS = 180


class TrialFailed(Exception):
    """The contender has no figure: it stopped, stalled or miscounted."""


@dataclass(frozen=True)
class Result:
    reports: int
    cpu_seconds: float
    storing_cpu_seconds: float
    """The part that had been spent when the last report was stored."""
    wall_seconds: float
    resident_bytes: int

    @property
    def per_cpu_second(self) -> float:
        return self.reports / self.cpu_seconds

    @property
    def per_second(self) -> float:
        return self.reports / self.wall_seconds


@dataclass(frozen=True)
class Trial:
    contender: Contender
    setting: Setting

    def run(self, reports: int, seed: int) -> Result:
        self.setting.folder.mkdir(parents=True)
        _reset_broker(self.setting, [TOPIC, *self.contender.topics])
        size = round(reports * self.contender.backlog_share) + 2 * WARM_UP_LINES
        with self._launched() as tree:
            offers = self.contender.start_canaries(self.setting)
            lines = self.setting.workload.lines(size, offers, datetime.now(UTC), seed)
            self._send(lines[:WARM_UP_LINES])
            self._await(tree, count(lines[:WARM_UP_LINES]))
            time.sleep(SETTLE_SECONDS)
        warm, expected = count(lines[: 2 * WARM_UP_LINES]), count(lines)
        # Later lines repeat earlier ones, so the totals are right only if state survived this.
        with self._launched() as tree:
            self._send(lines[WARM_UP_LINES : 2 * WARM_UP_LINES])
            self._await(tree, warm)
            self.contender.settle(self.setting, warm)
            result = self._time(tree, lines[2 * WARM_UP_LINES :], warm, expected)
        self._check(expected.totals)
        return result

    @contextmanager
    def _launched(self) -> Iterator[ProcessTree]:
        commands = self.contender.commands(self.setting)
        with closing(ProcessTree(commands, self.setting.folder / "output.log")) as tree:
            yield tree

    def _time(
        self, tree: ProcessTree, backlog: list[bytes], before: Expected, after: Expected
    ) -> Result:
        with tree.frozen():
            self._send(backlog)
            cpu_before = tree.cpu_seconds()
        started = time.monotonic()
        resident_bytes = self._await(tree, after)
        wall_seconds, storing = time.monotonic() - started, tree.cpu_seconds() - cpu_before
        self.contender.settle(self.setting, after)
        reports = after.totals.total() - before.totals.total()
        cpu_seconds = tree.cpu_seconds() - cpu_before
        return Result(reports, cpu_seconds, storing, wall_seconds, resident_bytes)

    def _send(self, lines: list[bytes]) -> None:
        sender = rig.producer(self.setting.bootstrap)
        sender.list_topics(TOPIC)
        step = self.setting.workload.lines_per_record
        for start in range(0, len(lines), step):
            sender.produce(TOPIC, b"\n".join(lines[start : start + step]))
        sender.flush()

    def _await(self, tree: ProcessTree, expected: Expected) -> int:
        """Returns the most memory that was seen in use."""
        last, changed, peak = 0, time.monotonic(), 0
        while (behind := self.contender.behind(self.setting, expected)) > 0:
            if behind != last:
                last, changed = behind, time.monotonic()
            if not tree.running() or time.monotonic() - changed > STALL_SECONDS:
                raise TrialFailed(f"stopped {behind:,} short: see {tree.log}")
            peak = max(peak, tree.resident_bytes())
            time.sleep(POLL_SECONDS)
        return peak

    def _check(self, expected: Totals) -> None:
        totals = self.contender.totals(self.setting)
        if totals != expected:
            lost, extra = (expected - totals).total(), (totals - expected).total()
            raise TrialFailed(f"wrong totals: {lost:,} reports lost, {extra:,} counted twice")


def _reset_broker(setting: Setting, topics: list[str]) -> None:
    """Deleting a topic also deletes the offsets that were committed on it."""
    admin = setting.admin
    if used := [name for name in admin.list_topics() if not name.startswith("__")]:
        admin.delete_topics(used)
    new = {name: {"num_partitions": setting.partitions} for name in topics}
    admin.create_topics(new, wait_for_metadata=True)
