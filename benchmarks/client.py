"""What the client costs an agent: time for each execution, and the wheel's size and import time.

python -m benchmarks.client
"""

import asyncio
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.rig import SKILLSTREAM, clean_environ, start_canaries, until
from skillstream import AsyncClient, Client
from skillstream.cli.output import table
from skillstream.home import Home
from skillstream.settings import Settings

NAME = "bench"
EXECUTIONS = 20_000
CLIENT = Path(__file__).parents[1] / "packaging" / "client"


@contextmanager
def server(folder: Path) -> Iterator[tuple[subprocess.Popen[bytes], dict[str, str]]]:
    """`skillstream up` with a canary running, and the environment of an agent that uses it."""
    command = [SKILLSTREAM, "up", "--no-dashboard", "--port", "0"]
    environ = clean_environ(home=folder / "server")
    with subprocess.Popen(command, env=environ, stdout=subprocess.DEVNULL) as up:
        try:
            address = until(Home(Settings(home=str(folder / "server"))).address)
            with Client(address.url, address.token, environ=environ) as operator:
                start_canaries(operator, [NAME], "1.0.0", "1.1.0")
                token = operator.create_token("bench", "agent", fleet=True).token
            yield up, clean_environ(home=folder / "agent", url=address.url, token=token)
        finally:
            up.send_signal(signal.SIGCONT)
            up.terminate()


def timed(client: Client, executions: int, work_seconds: float = 0) -> list[float]:
    seconds = []
    for _ in range(executions):
        started = time.perf_counter()
        with client.execution(NAME, "a1", task="lint", platform="cli") as run:
            run.report("success" if run.skill.text else "fail", cost_usd=0.01)
        seconds.append(time.perf_counter() - started)
        if work_seconds:
            time.sleep(work_seconds)
    return seconds


async def timed_async(environ: dict[str, str]) -> list[float]:
    seconds = []
    async with AsyncClient(environ=environ) as client:
        for _ in range(1 + EXECUTIONS):
            started = time.perf_counter()
            async with client.execution(NAME, "a1", task="lint", platform="cli") as run:
                run.report("success" if run.skill.text else "fail", cost_usd=0.01)
            seconds.append(time.perf_counter() - started)
    return seconds[1:]


def row(case: str, seconds: list[float]) -> tuple[object, ...]:
    cuts = statistics.quantiles(seconds, n=100)
    figures = (statistics.fmean(seconds), cuts[49], cuts[98], max(seconds))
    return case, len(seconds), *(round(figure * 1e6) for figure in figures)


def executions(folder: Path) -> None:
    with server(folder) as (up, environ):
        with Client(environ=environ) as client:
            timed(client, 1)
            cpu = time.process_time()
            rows = [row("Back to back", timed(client, EXECUTIONS))]
            client.flush()
            cpu = time.process_time() - cpu
            rows.append(row("Between waits of 5 ms", timed(client, 1_000, 0.005)))
            up.send_signal(signal.SIGSTOP)
            rows.append(row("The same, server frozen", timed(client, 3_000, 0.005)))
            up.send_signal(signal.SIGCONT)
        rows.append(row("Async, back to back", asyncio.run(timed_async(environ))))
        with Client(environ=environ) as client:
            counted = sum(version.executions for version in client.status(NAME).versions)
    table(("In a canary", "Executions", "Mean µs", "Median µs", "99th µs", "Worst µs"), rows)
    print(f"CPU for each, with sending: {cpu / EXECUTIONS * 1e6:.0f} µs.")
    print(f"The server counted {counted:,} of {2 * EXECUTIONS + 4_002:,} reports.\n")


def milliseconds(command: Sequence[object], folder: Path) -> tuple[int, int]:
    """The median wall time and CPU time of a new process."""

    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    runs = []
    for _ in range(11):
        started, used = time.perf_counter(), cpu()
        run(command, folder)
        runs.append((time.perf_counter() - started, cpu() - used))
    wall, busy = (round(statistics.median(each) * 1000) for each in zip(*runs, strict=True))
    return wall, busy


def run(command: Sequence[object], folder: Path) -> None:
    subprocess.run([*map(str, command)], check=True, cwd=folder, stdout=subprocess.DEVNULL)


def wheel(folder: Path) -> None:
    venv = folder / "venv"
    python = venv / "bin" / "python"
    run((sys.executable, "-m", "venv", "--without-pip", venv), folder)
    run((sys.executable, "-m", "pip", "--python", python, "install", "--quiet", CLIENT), folder)
    size = sum(path.stat().st_size for path in (venv / "lib").rglob("*") if path.is_file())
    commands = {
        "python -c pass": (python, "-c", "pass"),
        "from skillstream import Client": (python, "-c", "from skillstream import Client"),
        "skillstream --help": (venv / "bin" / "skillstream", "--help"),
    }
    rows = [(name, *milliseconds(command, folder)) for name, command in commands.items()]
    table(("With skillstream-client alone", "Wall ms", "CPU ms"), rows)
    print(f"Installed, with its dependencies and bytecode: {size / 1e6:.1f} MB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        executions(Path(scratch))
        wheel(Path(scratch))
