"""Records by HTTP or from a file, and the rejected ones."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path, PurePath

import msgspec
import polars as pl

from analytics import rejected
from analytics.retention import oldest_kept
from app_server.dispatch import Call
from skillstream.api.base import MAINTAINERS
from skillstream.api.intake import Ingest, ListRejected, RetryRejected
from skillstream.errors import Refused
from skillstream.model.core import Role
from skillstream.model.intake import Receipt, Rejection
from streams.intake.admit import Intake
from streams.intake.files.read import read
from streams.intake.resend import resend
from streams.intake.rows import Source
from streams.intake.validate import Checked, validate

_REQUIRED = ("skill_name", "skill_version", "agent_id", "result")
_MANY_ROWS = 100_000


def source_for(call: Call, name: str) -> Source:
    """What this caller's records may say. Their ids, if they have none, come from this request."""
    caller = call.caller
    return Source(
        name=name,
        identity=call.new_id(),
        workspace=call.workspace,
        confined=caller.role is not Role.OPERATOR,
        agent=caller.agent,
        fleet=caller.fleet,
        judge=caller.name,
        trusted=caller.role in MAINTAINERS,
        oldest=oldest_kept(call.services.store),
    )


def ingest(call: Call, upload: Ingest) -> Receipt:
    source = source_for(call, upload.name or "input")
    if upload.name is not None:
        file = PurePath(upload.name)
        source = replace(source, identity=file.name, folder=str(file.parent), rereadable=True)
    intake = Intake(call.services.store, call.services.log)
    receipt = Receipt()
    storing: Future[Receipt] | None = None
    # One lot is decoded while the one before it is stored.
    with ThreadPoolExecutor(1) as writer:
        for checked in _lots(call, upload, source):
            receipt += storing.result() if storing else Receipt()
            storing = writer.submit(intake.admit, checked, source, call.services.clock())
        return receipt + (storing.result() if storing else Receipt())


def _lots(call: Call, upload: Ingest, source: Source) -> Iterator[Checked]:
    """A commit has a fixed cost, so two pieces share one unless they have many rows."""
    held: list[Checked] = []
    try:
        for piece in read(Path(upload.path), source.name, upload.options, needs=_REQUIRED):
            held.append(validate(piece.rows, source, call.services.clock()))
            call.progress(piece.done)
            if len(held) == 2 or len(piece.rows) > _MANY_ROWS:
                yield _joined(held)
                held = []
    except Refused:
        yield from held
        raise
    yield from held


def _joined(parts: list[Checked]) -> Checked:
    return Checked(*(pl.concat(frames, how="diagonal") for frames in zip(*parts, strict=True)))


def list_rejected(call: Call, query: ListRejected) -> list[Rejection]:
    rows = rejected.newest(call.services.store, call.workspace, query.limit)
    return msgspec.convert(rows.to_dicts(), list[Rejection])


def retry_rejected(call: Call, retry: RetryRejected) -> Receipt:
    intake = Intake(call.services.store, call.services.log)
    return resend(intake, call.workspace, retry.ids, retry.fields, call.services.clock())


HANDLERS = (ingest, list_rejected, retry_rejected)
