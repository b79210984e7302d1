"""Fetching what reading jobs need. A query costs as much as reading a dozen suggestions."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

import msgspec

from analytics.themes import READING_JOB, Suggestion, suggestions_after
from analytics.trust import at_risk
from effects.services import Services, Task
from processors.consensus.commands import Read
from skillstream.model.core import Job, Key
from skillstream.model.trust import Weights

ROWS = 2_000


class Unread(NamedTuple):
    """A skill's next suggestions. If they are fewer than `ROWS`, they are all that there were."""

    rows: list[Suggestion]
    at_risk: set[str]


class Inbox:
    """For `Services.shared`. One fetch serves a job and those that were taken with it.

    It is made after all of them were requested, and a later suggestion requests another job.
    """

    def __init__(self, services: Services) -> None:
        self._services = services
        self._lock = threading.Lock()
        self._fetched: dict[str, Unread] = {}
        self._risks: dict[str, tuple[datetime, set[str]]] = {}

    def take(self, task: Task) -> Unread:
        with self._lock:
            if task.job.token not in self._fetched:
                self._fetched = dict(self._fetch(task.group))
            return self._fetched.pop(task.job.token)

    def _fetch(self, group: Iterable[tuple[Key, Job]]) -> Iterator[tuple[str, Unread]]:
        """By each job's token."""
        workspaces: defaultdict[str, dict[str, Job]] = defaultdict(dict)
        for key, job in group:
            if job.id == READING_JOB:
                workspaces[key.workspace][key.name] = job
        for workspace, jobs in workspaces.items():
            due = max(job.not_before for job in jobs.values())
            cursors = {name: _work(job).after for name, job in jobs.items()}
            found = suggestions_after(self._services.store, workspace, cursors, ROWS)
            risky = self._at_risk(workspace, due) if any(found.values()) else set()
            yield from ((jobs[name].token, Unread(rows, risky)) for name, rows in found.items())

    def _at_risk(self, workspace: str, due: datetime) -> set[str]:
        """Jobs that fell due together share a query, whichever group they are in."""
        services = self._services
        if workspace not in self._risks or self._risks[workspace][0] <= due:
            now = services.clock()
            found = at_risk(services.store, workspace, now, Weights.of(services.environ))
            self._risks[workspace] = now, found
        return self._risks[workspace][1]


def _work(job: Job) -> Read:
    return msgspec.json.decode(job.work.body, type=Read)
