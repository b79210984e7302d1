"""The API in the caller's own process, for when no server is running."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from typing import TypeVar

import msgspec

from app_server.dispatch import Call, dispatch, operator
from app_server.pipeline import Pipeline
from effects.runner import THREADS
from skillstream.api.base import Operation
from skillstream.client.transport import Progress
from skillstream.errors import Refused
from skillstream.home import Address, Home

R = TypeVar("R")

_SHORT_STAY_SECONDS = 2
_POLL_SECONDS = 0.1


class InProcess:
    """A transport that calls the routes directly, as the operator."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    def call(
        self, operation: Operation[R], workspace: str | None, request_id: str, progress: Progress
    ) -> R:
        try:
            checked = msgspec.json.decode(msgspec.json.encode(operation), type=type(operation))
        except msgspec.ValidationError as error:
            raise Refused(f"The request is not valid: {error}.") from None
        call = Call(self.pipeline.services, operator(workspace), request_id, progress)
        return dispatch(call, checked)

    def close(self) -> None:
        """The pipeline belongs to whoever made it."""


class Mount(InProcess):
    """Owns the home until it is closed, and finishes what a change sets off before returning.

    Other processes wait for a short stay. During a longer one, this serves those that knock.
    """

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._opened = ExitStack()
        # Experiments take hours, so only a process that was started for them runs them.
        lanes = THREADS.keys() - {"experiments"}
        super().__init__(self._opened.enter_context(Pipeline(environ, lanes=lanes, consume=False)))
        self._address: Address | None = None
        self._sharing = threading.Lock()
        self._closing = threading.Event()
        self._staying = threading.Thread(target=self._stay, daemon=True)
        self._staying.start()

    def call(
        self, operation: Operation[R], workspace: str | None, request_id: str, progress: Progress
    ) -> R:
        result = super().call(operation, workspace, request_id, progress)
        if operation.route.method == "POST":
            self.pipeline.settle()
        return result

    def share(self) -> Address:
        from app_server.serve import serving

        with self._sharing:
            if self._address is None:
                self._address = self._opened.enter_context(serving(self.pipeline))
            return self._address

    def close(self) -> None:
        self._closing.set()
        self._staying.join()
        self._opened.close()

    def _stay(self) -> None:
        if self._closing.wait(_SHORT_STAY_SECONDS):
            return
        self.pipeline.start()
        home = Home(self.pipeline.settings)
        while not home.knocked():
            if self._closing.wait(_POLL_SECONDS):
                return
        self.share()
