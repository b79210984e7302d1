"""Fetching what reading jobs need. A query costs as much as reading a dozen suggestions."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from analytics.themes import Suggestion, suggestions_after
from analytics.trust import at_risk
from effects.services import Group, Services, Task
from processors.consensus.commands import Read
from skillstream.model.core import Key
from skillstream.model.trust import Weights

ROWS = 2_000


class Unread(NamedTuple):
    """A skill's next suggestions. If they are fewer than `ROWS`, they are all that there were."""

    rows: list[Suggestion]
    at_risk: set[str]


class Inbox:
    """For `Services.shared`. One fetch serves a group; a later suggestion requests another job."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._risks: dict[str, tuple[datetime, set[str]]] = {}

    def take(self, task: Task) -> Unread:
        return task.group.shared(self._fetch)[task.key]

    def _fetch(self, group: Group) -> dict[Key, Unread]:
        workspaces: defaultdict[str, dict[str, Read]] = defaultdict(dict)
        for key, work in group.asking_for(Read):
            workspaces[key.workspace][key.name] = work
        due, unread = max(job.not_before for _, job in group.jobs), {}
        for workspace, wanted in workspaces.items():
            cursors = {name: work.after for name, work in wanted.items()}
            found = suggestions_after(self._services.store, workspace, cursors, ROWS)
            risky = self._at_risk(workspace, due) if any(found.values()) else set()
            for name, rows in found.items():
                unread[Key.skill(workspace, name)] = Unread(rows, risky)
        return unread

    def _at_risk(self, workspace: str, due: datetime) -> set[str]:
        """Jobs that fell due together share a query, whichever group they are in."""
        services = self._services
        if workspace not in self._risks or self._risks[workspace][0] <= due:
            now = services.clock()
            found = at_risk(services.store, workspace, now, Weights.of(services.environ))
            self._risks[workspace] = now, found
        return self._risks[workspace][1]
