"""Putting a store, a driver, effects and a clock together, as the settings ask."""

import logging
import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from typing import Self

from analytics.migrate import migrate
from analytics.retention import Retention, keep_up
from analytics.setups import require_safe, setup_of
from analytics.store import Store
from effects.runner import THREADS, Runner
from effects.services import Services
from skillstream.clock import Clock, wall_clock
from skillstream.errors import SkillstreamError
from skillstream.kafka import KafkaSettings
from skillstream.settings import Settings, load
from streams.embedded import EmbeddedDriver
from streams.log import Driver

logger = logging.getLogger(__name__)

TICK = timedelta(seconds=15)
_UPKEEP = timedelta(minutes=2), timedelta(hours=1)
"""How long after the start, and then how often, to see whether a purge is due."""


def open_store(settings: Settings) -> Store:
    """The migrated store. For the embedded one, the caller must hold the home's lock."""
    if settings.clickhouse:
        store = Store.remote(settings.clickhouse)
    else:
        store = Store.embedded(settings.private_home() / "store")
    try:
        if settings.clickhouse:
            require_safe(setup_of(store))
        migrate(store, settings.partitions)
    except BaseException:
        store.close()
        raise
    return store


class Pipeline:
    """The engine and its effects in this process. No tick or job runs unasked until `start`.

    With Kafka set, a process that does not `consume` leaves the engine to the workers.
    """

    def __init__(
        self,
        environ: Mapping[str, str],
        clock: Clock = wall_clock,
        lanes: Collection[str] = THREADS,
        consume: bool = True,
    ) -> None:
        self.settings = load(Settings, environ)
        self._retention = load(Retention, environ)
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        with ExitStack() as opened:
            store = open_store(self.settings)
            opened.callback(store.close)
            self.driver = self._driver(store, environ, clock, consume)
            opened.callback(self.driver.close)
            self._opened = opened.pop_all()
        self.services = Services(store, self.driver, clock, environ)
        self.runner = Runner(self.services, self.driver, lanes)

    def start(self, upkeep: bool = False) -> None:
        """In the background, tick and do jobs as they fall due; with `upkeep`, purge daily too."""
        ticking = partial(self._repeat, self._tick, timedelta(), TICK)
        targets: list[Callable[[], None]] = [self.runner.run, ticking]
        if upkeep:
            targets.append(partial(self._repeat, self._keep_up, *_UPKEEP))
        for target in targets:
            self._threads.append(threading.Thread(target=target, daemon=True))
            self._threads[-1].start()

    def settle(self, period: timedelta = TICK) -> None:
        """Tick once, and return when all that follows from it and from earlier inputs is done."""
        self.driver.drain()
        self.driver.tick(self.services.clock(), period)
        self.runner.settle()

    def close(self) -> None:
        self._stopping.set()
        self.runner.stop()
        for thread in self._threads:
            thread.join()
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _driver(
        self, store: Store, environ: Mapping[str, str], clock: Clock, consume: bool
    ) -> Driver:
        partitions = self.settings.partitions
        if not self.settings.kafka:
            if self.settings.clickhouse:
                from streams.cluster.pairing import require_unpaired

                require_unpaired(store)
            return EmbeddedDriver(store, partitions)
        if not consume:
            from streams.cluster.gateway import Gateway

            return Gateway(store, load(KafkaSettings, environ), partitions)
        from streams.cluster.driver import ClusterDriver, WorkerSettings

        settings = load(WorkerSettings, environ)
        return ClusterDriver(store, settings, partitions, clock, self._stopping)

    def _tick(self) -> None:
        self.driver.tick(self.services.clock(), TICK)

    def _keep_up(self) -> None:
        keep_up(self.services.store, self._retention, self.services.clock())

    def _repeat(self, chore: Callable[[], None], first: timedelta, pause: timedelta) -> None:
        while not self._stopping.wait(first.total_seconds()):
            first = pause
            try:
                chore()
            except SkillstreamError as error:
                if not self._stopping.is_set():
                    logger.warning("%s", error)
            except Exception:
                logger.exception("%s failed", chore.__name__)
