"""One execution of a command-line agent."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec

from skillstream import Client, Execution
from skillstream.agent import verdicts
from skillstream.agent.folder import Folder
from skillstream.agent.identity import agent_id
from skillstream.agent.placing import borrowed, place, usual_folder
from skillstream.agent.verdicts import Verdict
from skillstream.client.reports import Details
from skillstream.client.runtime import new_id
from skillstream.errors import Refused
from skillstream.records import Result
from skillstream.skills.bundle import SKILL_MD

RUNNING = "SKILLSTREAM_SKILL_NAME"
_PLACEHOLDER = "{skill}"
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_INTERRUPTED = verdicts.broken("The run was interrupted.")


@dataclass(frozen=True, kw_only=True)
class Job:
    """With `quiet`, the command's output goes to standard error."""

    name: str
    command: tuple[str, ...]
    agent: str | None = None
    into: Path | None = None
    check: str | None = None
    defer: bool = False
    quiet: bool = False
    details: Details = field(default_factory=Details)


class Ran(msgspec.Struct, frozen=True, kw_only=True):
    """It has no `result` if that is left to a later verdict on its `ticket`."""

    execution: str
    name: str
    version: str
    exit_status: int
    result: Result | None
    ticket: str


def run(client: Client, job: Job) -> Ran:
    if shutil.which(job.command[0]) is None:
        raise Refused(f"There is no command {job.command[0]}. Give one that can be run, after --.")
    runtime = client.runtime
    with tempfile.TemporaryDirectory(prefix="skillstream-") as scratch:
        folder = Folder((job.into or usual_folder(job.name) or Path(scratch, "skills")).absolute())
        runtime.choice(job.name)
        with (
            borrowed(client, folder, job.name) as choice,
            runtime.start(choice, new_id(), agent_id(client, job.agent), job.details) as execution,
        ):
            place(folder, execution.skill)
            status, verdict = _work(job, execution, folder.path / job.name, Path(scratch, "report"))
            return _end(job, execution, status, verdict)


def _work(job: Job, execution: Execution, skill: Path, report: Path) -> tuple[int, Verdict]:
    environ = os.environ | {
        RUNNING: job.name,
        "SKILLSTREAM_SKILL": str(skill / SKILL_MD),
        "SKILLSTREAM_SKILL_DIR": str(skill),
        "SKILLSTREAM_SKILL_VERSION": execution.skill.version,
        "SKILLSTREAM_REPORT": str(report),
    }
    command = [str(skill / SKILL_MD) if word == _PLACEHOLDER else word for word in job.command]
    output, started = sys.__stderr__ if job.quiet else None, time.monotonic()
    status, interrupted = _wait(lambda: subprocess.Popen(command, env=environ, stdout=output))
    timed = Verdict(None, {"duration_ms": (time.monotonic() - started) * 1000})
    if interrupted:
        return status, _INTERRUPTED.over(timed)
    said = verdicts.left_in(report).over(timed)
    if job.check is None:
        return status, said.over(verdicts.of_status(status))
    check_status, interrupted = _wait(partial(verdicts.start_check, job.check, environ))
    if interrupted:
        return check_status, _INTERRUPTED.over(said)
    checked = verdicts.of_check(check_status)
    return status or int(checked.result != "success"), checked.over(said)


def _wait(start: Callable[[], subprocess.Popen[bytes]]) -> tuple[int, bool]:
    """The child's exit status as a shell would give it, and whether it was interrupted."""
    children: list[subprocess.Popen[bytes]] = []
    with _passing_on_stops(children) as stops, start() as child:
        children.append(child)
        if stops:  # It came while the child was starting.
            child.send_signal(stops[-1])
        code = child.wait()
    status = code if code >= 0 else 128 - code
    if stops and (status or stops[-1] != signal.SIGINT):
        return status or 128 + stops[-1], True
    return status, False


def _end(job: Job, execution: Execution, status: int, verdict: Verdict) -> Ran:
    result = verdict.result or "error"
    # Work that has failed already may never reach whoever would judge it.
    deferred = job.defer and result == "success"
    if deferred:
        execution.defer(**verdict.details)
    else:
        execution.report(result, **verdict.details)
    return Ran(
        execution=execution.id,
        name=job.name,
        version=execution.skill.version,
        exit_status=status,
        result=None if deferred else result,
        ticket=execution.ticket,
    )


@contextmanager
def _passing_on_stops(children: list[subprocess.Popen[bytes]]) -> Iterator[list[int]]:
    """Outlive the child, so as to report on it and to put the folder back."""
    stops: list[int] = []

    def stop(number: int, _: object) -> None:
        # A terminal sends Ctrl-C to the child too, and an interactive agent may carry on after it.
        if number != signal.SIGINT or not os.isatty(0):
            for child in children:
                child.send_signal(number)
        stops.append(number)

    heeded = (number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN)
    before = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield stops
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
