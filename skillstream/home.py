"""The data folder, which one process owns at a time. The others reach it through that one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import filelock
import msgspec

from skillstream.errors import Unavailable
from skillstream.settings import Settings

_HANDOVER_SECONDS = 15


class Address(msgspec.Struct, frozen=True):
    """Where a home's owner listens, and the operator's token for it."""

    url: str
    token: str
    sql: str | None = None
    """The DSN at which the embedded store can be read."""
    pid: int = msgspec.field(default_factory=os.getpid)


class Home:
    def __init__(self, settings: Settings) -> None:
        self.path = settings.private_home()
        self._lock = filelock.FileLock(self.path / "owner.lock", thread_local=False)
        self._address = self.path / "owner.json"
        self._knock = self.path / "owner.knock"

    def take(self) -> bool:
        """Become the owner, if there is none. The system lets go for a process that dies."""
        try:
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            return False
        self._address.unlink(missing_ok=True)
        self._knock.unlink(missing_ok=True)
        return True

    def knock(self) -> None:
        """Ask an owner that has no address yet to serve others."""
        self._knock.touch()

    def knocked(self) -> bool:
        return self._knock.exists()

    def release(self) -> None:
        self._lock.release()

    @contextmanager
    def owning(self) -> Iterator[None]:
        """Be the owner during the block, once a short-lived one has finished."""
        try:
            self._lock.acquire(timeout=_HANDOVER_SECONDS)
        except filelock.Timeout:
            owner = self.address()
            raise Unavailable(
                f"{f'Process {owner.pid}' if owner else 'Another process'} has {self.path} open. "
                "Stop it, or set another SKILLSTREAM_HOME."
            ) from None
        try:
            self._address.unlink(missing_ok=True)
            yield
        finally:
            self.release()

    def address(self) -> Address | None:
        """What the owner has advertised. Trust it only while someone holds the lock."""
        try:
            return msgspec.json.decode(self._address.read_bytes(), type=Address)
        except FileNotFoundError:
            return None

    @contextmanager
    def advertising(self, address: Address) -> Iterator[None]:
        draft = self._address.with_suffix(".new")
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        draft.write_bytes(msgspec.json.encode(address))
        draft.replace(self._address)
        try:
            yield
        finally:
            # A forked child comes here too as it ends, while its parent goes on serving.
            if address.pid == os.getpid():
                self._address.unlink(missing_ok=True)
