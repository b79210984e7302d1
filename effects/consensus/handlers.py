"""Reading a skill's new suggestions, a bounded chunk at a time."""

from msgspec.json import encode

from effects.claude import claude
from effects.consensus.confirm import confirm
from effects.consensus.inbox import ROWS, Inbox
from effects.consensus.reader import Saying, SharedReader
from effects.services import Task
from processors.consensus.commands import Heard, Mention, Read
from processors.consensus.reading import Said
from skillstream import limits
from skillstream.model.themes import Cursor

_ROOM = limits.COMMAND_BYTES * 2 // 3
"""Bytes for suggestions. It also bounds how long the engine spends on one answer."""


def read(task: Task, work: Read) -> Heard:
    services = task.services
    rows, risky = services.shared(Inbox).take(task)
    chunk = Heard(
        after=work.after,
        through=work.after,
        more=len(rows) == ROWS,
        said=[],
        mentions=[],
        claude=claude(services) is not None,
    )
    if not rows:
        return chunk
    reader = services.shared(SharedReader).get()
    chunk.at_risk = frozenset(sorted(risky)[: limits.THEME_AGENTS])
    places: dict[Saying, int] = {}
    size = len(encode(chunk.at_risk))
    for row in rows:
        if size > _ROOM and chunk.mentions:
            chunk.more = True
            break
        chunk.through = Cursor(row.seq, row.row, row.report)
        if row.agent in risky:
            continue
        suggestion = row.text, row.action
        if suggestion not in places:
            places[suggestion] = len(places)
            size += len(encode(Said.of(*suggestion)))
        chunk.mentions.append(Mention(places[suggestion], row.agent, row.report))
        size += len(encode(chunk.mentions[-1]))
    chunk.said = reader.read(list(places))
    return chunk


HANDLERS = (read, confirm)
