"""Reading a skill's new suggestions, a bounded chunk at a time."""

from datetime import datetime

from msgspec.json import encode

from analytics.themes import suggestions_after
from analytics.trust import at_risk
from effects.claude import claude
from effects.consensus.confirm import confirm
from effects.consensus.reader import Saying, SharedReader
from effects.services import Services, Task
from processors.consensus.commands import Heard, Mention, Read
from processors.consensus.reading import Said
from skillstream import limits
from skillstream.model.themes import Cursor
from skillstream.model.trust import Weights

_ROWS = 2_000
_ROOM = limits.COMMAND_BYTES * 2 // 3
"""Bytes for suggestions. It also bounds how long the engine spends on one answer."""


class _Risks:
    """The agents at risk in each workspace. Jobs that fell due together share a query."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._known: dict[str, tuple[datetime, set[str]]] = {}

    def of(self, workspace: str, due: datetime) -> set[str]:
        services = self._services
        if workspace not in self._known or self._known[workspace][0] <= due:
            now = services.clock()
            found = at_risk(services.store, workspace, now, Weights.of(services.environ))
            self._known[workspace] = now, found
        return self._known[workspace][1]


def read(task: Task, work: Read) -> Heard:
    services, key = task.services, task.key
    rows = suggestions_after(services.store, key, work.after, _ROWS)
    chunk = Heard(
        after=work.after,
        through=work.after,
        more=len(rows) == _ROWS,
        said=[],
        mentions=[],
        claude=claude(services) is not None,
    )
    if not rows:
        return chunk
    reader = services.shared(SharedReader).get()
    risky = services.shared(_Risks).of(key.workspace, task.job.not_before)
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
