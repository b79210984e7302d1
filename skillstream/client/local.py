"""Reaching the embedded store: through its owner if it has one, or else by becoming the owner."""

import atexit
import os
import threading
import time
from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Protocol, TypeVar

from skillstream.api.base import Operation
from skillstream.client.transport import Progress, Transport
from skillstream.errors import Unavailable
from skillstream.home import Address, Home
from skillstream.settings import Settings, load

R = TypeVar("R")

SERVER_ENTRY_POINTS = "skillstream.server"
_WAIT_SECONDS = 120


class Mounted(Transport, Protocol):
    def share(self) -> Address:
        """Start serving other processes, if that has not begun."""


class Local:
    """A transport that follows the home from one owner to the next."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._home = Home(load(Settings, environ))
        self._mounted: Mounted | None = None
        self._remote: tuple[Address, Transport] | None = None
        self._finding = threading.Lock()

    def call(
        self, operation: Operation[R], workspace: str | None, request_id: str, progress: Progress
    ) -> R:
        while True:
            owner = self._owner()
            try:
                return self._transport(owner).call(operation, workspace, request_id, progress)
            except Unavailable:
                if not isinstance(owner, Address) or self._owner() == owner:
                    raise

    def address(self) -> Address:
        """Where the owner listens, even if that is this process."""
        owner = self._owner()
        return owner if isinstance(owner, Address) else owner.share()

    def close(self) -> None:
        with self._finding:
            if self._remote:
                self._remote[1].close()
            if self._mounted:
                self._mounted.close()
                self._home.release()
                atexit.unregister(self.close)
            self._mounted = self._remote = None

    def _owner(self) -> Mounted | Address:
        deadline = time.monotonic() + _WAIT_SECONDS
        with self._finding:
            while self._mounted is None:
                if self._home.take():
                    self._mounted = self._mount()
                elif address := self._home.address():
                    return address
                elif time.monotonic() > deadline:
                    raise Unavailable(
                        f"Another process has {self._home.path} open and does not answer. Stop it."
                    )
                else:
                    self._home.knock()
                    time.sleep(0.05)
            return self._mounted

    def _mount(self) -> Mounted:
        try:
            for entry in entry_points(group=SERVER_ENTRY_POINTS, name="mount"):
                # With no server, nothing would consume from Kafka, so go straight to the store.
                environ = {**self._environ}
                if not environ.get("SKILLSTREAM_CLICKHOUSE"):
                    environ.pop("SKILLSTREAM_KAFKA", None)
                mounted: Mounted = entry.load()(environ)
                atexit.register(self.close)
                # A child would wait for ever on locks that its parent's threads held at the fork.
                os.register_at_fork(after_in_child=lambda: atexit.unregister(self.close))
                return mounted
            raise Unavailable(
                "No server is running here. Set SKILLSTREAM_URL and SKILLSTREAM_TOKEN."
            )
        except BaseException:
            self._home.release()
            raise

    def _transport(self, owner: Mounted | Address) -> Transport:
        if not isinstance(owner, Address):
            return owner
        if self._remote is None or self._remote[0] != owner:
            from skillstream.client.http import Http

            self._remote = owner, Http(owner.url, owner.token)
        return self._remote[1]
