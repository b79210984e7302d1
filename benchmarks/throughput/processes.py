"""A contender's processes and all their descendants, as one thing to run and to measure."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks import rig
from benchmarks.throughput.contender import Command

STOP_SECONDS = 60


class ProcessTree:
    def __init__(self, commands: list[Command], log: Path) -> None:
        self.log = log
        with log.open("ab") as output:
            self._roots = [
                psutil.Popen(
                    command.arguments,
                    env={**rig.clean_environ(), **command.environment},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                )
                for command in commands
            ]

    def running(self) -> bool:
        return all(root.poll() is None for root in self._roots)

    def cpu_seconds(self) -> float:
        """User and system time of every thread, with that of children that have ended."""
        times = [member.cpu_times() for member in self._members()]
        return sum(t.user + t.system + t.children_user + t.children_system for t in times)

    def resident_bytes(self) -> int:
        """Of the commands alone: looking for their children is too slow to do while timing."""
        return sum(root.memory_info().rss for root in self._roots)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        members = self._members()
        for member in members:
            member.suspend()
        try:
            yield
        finally:
            for member in members:
                member.resume()

    def close(self) -> None:
        """Stop the last command first, since it may depend on the earlier ones."""
        members = self._members()
        for root in reversed(self._roots):
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                root.terminate()
                root.wait(STOP_SECONDS)
        for member in members:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        psutil.wait_procs(members, STOP_SECONDS)

    def _members(self) -> list[psutil.Process]:
        roots = [root for root in self._roots if root.poll() is None]
        return [member for root in roots for member in (root, *root.children(recursive=True))]
