"""The long-running processes."""

import gc
import os
import secrets
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, TypeVar

import click

from skillstream.cli.output import say
from skillstream.cli.tuning import keep_freed_memory
from skillstream.errors import Refused
from skillstream.home import Home
from skillstream.settings import Settings, load

if TYPE_CHECKING:
    from app_server.pipeline import Pipeline

F = TypeVar("F", bound=Callable[..., None])

API_PORT = 8750
DASHBOARD_PORT = 8751


def listens(what: str, port: int) -> Callable[[F], F]:
    host = click.option("--host", default="127.0.0.1", show_default=True, help=f"Where {what}.")
    number = click.option(
        "--port", type=click.IntRange(0, 65535), default=port, show_default=True, help="0 for any."
    )
    return lambda command: host(number(command))


@click.command()
@listens("the API listens", API_PORT)
@click.option(
    "--dashboard-port",
    type=click.IntRange(0, 65535),
    help=f"Default: {DASHBOARD_PORT} or, if that is taken, any.",
)
@click.option("--no-dashboard", is_flag=True, help="Leave out the dashboard.")
def up(host: str, port: int, dashboard_port: int | None, no_dashboard: bool) -> None:
    """Run the engine, the effects, the API and the dashboard."""
    keep_freed_memory()
    from app_server import dashboard, health
    from app_server.serve import serving

    with (
        Home(load(Settings)).owning(),
        _running(consume=True) as (pipeline, wait),
        serving(pipeline, host, port, health.routes(pipeline)) as address,
        nullcontext() if no_dashboard else dashboard.beside(host, dashboard_port, DASHBOARD_PORT),
    ):
        say(f"API: {address.url}", err=True)
        wait()


@click.command()
@listens("health and metrics are served", 0)
def worker(host: str, port: int) -> None:
    """Run intake, the engine and the effects for a share of Kafka's partitions."""
    keep_freed_memory()
    from starlette.applications import Starlette

    from app_server import health
    from app_server.listen import listening

    _require_cluster("worker")
    with (
        _running(consume=True) as (pipeline, wait),
        listening(Starlette(routes=health.routes(pipeline)), host, port) as url,
    ):
        say(f"Health and metrics: {url}")
        wait()


@click.command()
@listens("the API listens", API_PORT)
def api(host: str, port: int) -> None:
    """Serve the HTTP API in front of the workers."""
    from app_server import health
    from app_server.gate import Gate
    from app_server.http import application
    from app_server.listen import listening

    _require_cluster("api")
    with _running(consume=False) as (pipeline, wait):
        # Nobody is told the operator's token: an operator uses the CLI with the cluster's settings.
        gate = Gate(pipeline.services, secrets.token_urlsafe(32))
        with listening(
            application(pipeline.services, gate, health.routes(pipeline)), host, port
        ) as url:
            say(f"API: {url}")
            wait()


def _require_cluster(role: str) -> None:
    settings = load(Settings)
    if not (settings.kafka and settings.clickhouse):
        raise Refused(
            f"`{role}` is one of several processes that share Kafka and a ClickHouse server. "
            "Set SKILLSTREAM_KAFKA and SKILLSTREAM_CLICKHOUSE, or run `skillstream up`."
        )


@contextmanager
def _running(consume: bool) -> Iterator[tuple["Pipeline", Callable[[], None]]]:
    """A started pipeline, and a function that returns at a signal or raises what stopped it."""
    from app_server.pipeline import Pipeline

    stop = threading.Event()

    def on_signal(number: int, _: object) -> None:
        """Running jobs may take long to finish, so a second signal ends the process at once."""
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    def wait() -> None:
        stop.wait()
        if pipeline.driver.ended.done():
            pipeline.driver.ended.result()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    with Pipeline(os.environ, consume=consume) as pipeline:
        # Batches hold many objects and no cycles, and what is loaded by now stays.
        gc.freeze()
        gc.set_threshold(200_000)
        pipeline.driver.ended.add_done_callback(lambda _: stop.set())
        if consume:
            pipeline.start(upkeep=True)
        yield pipeline, wait


COMMANDS = (up, worker, api)
