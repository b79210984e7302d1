"""Reading themes, and the suggestions that they are made from."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import msgspec

from analytics import documents
from analytics.store import Store
from skillstream.model.core import Job, Key
from skillstream.model.themes import Cursor, Theme, ThemeList, ThemeSummary
from skillstream.records import Action

READING_JOB = "consensus-read"
CONFIRMING_JOB = "consensus-confirm"


class Suggestion(NamedTuple):
    report: str
    agent: str
    text: str
    action: Action | None
    seq: int
    row: int


def ranked(themes: Iterable[Theme], limit: int | None = None) -> list[ThemeSummary]:
    """Those with the most agents first."""
    ordered = sorted(themes, key=lambda t: (-len(t.voices), -t.mentions, t.first_seen, t.id))
    return [
        ThemeSummary(
            id=theme.id,
            text=theme.text,
            status=theme.status,
            agents=len(theme.voices),
            mentions=theme.mentions,
            examples=theme.examples,
            first_seen=theme.first_seen,
            last_seen=theme.last_seen,
        )
        for theme in ordered[:limit]
    ]


def of_skill(store: Store, workspace: str, name: str, limit: int | None = None) -> ThemeList:
    found = documents.read(store, Key.skill(workspace, name), Theme, Job)
    jobs = found.all(Job)
    reasons = (jobs[id_].waiting for id_ in (READING_JOB, CONFIRMING_JOB) if id_ in jobs)
    return ThemeList(ranked(found.all(Theme).values(), limit), next(filter(None, reasons), None))


def suggestions_after(
    store: Store, workspace: str, cursors: Mapping[str, Cursor], limit: int
) -> dict[str, list[Suggestion]]:
    """Each skill's next suggestions, up to `limit`, in the order in which they came."""
    found: dict[str, list[Suggestion]] = {}
    while names := sorted(cursors.keys() - found):
        rows = _first_after(store, workspace, {name: cursors[name] for name in names}, limit)
        if len(rows) == limit:  # The last skill may be cut short, unless it had all the room.
            names = names[: max(names.index(rows[-1][0]), 1)]
        found |= {name: [Suggestion(*row[1:]) for row in rows if row[0] == name] for name in names}
    return found


def _first_after(
    store: Store, workspace: str, cursors: Mapping[str, Cursor], limit: int
) -> list[tuple[Any, ...]]:
    """By skill, and `limit` in all: the skill's name, then the fields of a `Suggestion`."""
    names = list(cursors)
    # The index can use these, and not the exact places.
    since = " OR ".join(
        f"skill_name = {{name{n}:String}} AND seq >= {cursors[name].seq:d}"
        for n, name in enumerate(names)
    )
    return store.rows(
        "SELECT skill_name, id, agent_id, improvement, nullIf(toString(improvement_action), ''),"
        f" seq, row FROM suggestions WHERE workspace = {{workspace:String}} AND ({since})"
        " AND (seq, row, id) > {places:Array(Tuple(UInt64, UInt32, String))}"
        "[indexOf({names:Array(String)}, skill_name)]"
        " ORDER BY skill_name, seq, row, id LIMIT {limit:UInt32}",
        workspace=workspace,
        names=names,
        places=[msgspec.structs.astuple(cursors[name]) for name in names],
        limit=limit,
        **{f"name{n}": name for n, name in enumerate(names)},
    )
