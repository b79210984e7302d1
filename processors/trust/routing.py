"""Router patches: the persona that does significantly best on a type of task."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from analytics.fisher import p_greater
from skillstream.model.patches import Patch, PatchKind

PATH = "router.json"


class Record(NamedTuple):
    """How a persona has done on one type of task."""

    persona: str
    outcomes: int
    hits: int

    def __str__(self) -> str:
        return f"{self.hits:,} of {self.outcomes:,}"


def find(tasks: Mapping[str, Sequence[Record]], alpha: float) -> Iterator[Patch]:
    """The chance that any of these names a persona that is not the best is at most about `alpha`.

    The leader must beat every rival in Fisher's exact test. Each test gets half of the task's
    share of `alpha`, since the leader was picked by the same data.
    """
    contested = {task: records for task, records in tasks.items() if len(records) > 1}
    for task, records in contested.items():
        best, *rivals = sorted(records, key=lambda r: (-r.hits / r.outcomes, r.persona))
        worst = max(p_greater(best.hits, best.outcomes, r.hits, r.outcomes) for r in rivals)
        p = 2 * len(contested) * worst
        if p <= alpha:
            reason = (
                f"{best.persona} got {best} right; the next best, {rivals[0].persona},"
                f" got {rivals[0]} (adjusted p = {p:.2g})."
            )
            patch = Patch.of(PatchKind.ROUTER, best.persona, PATH, {task: best.persona}, reason)
            busiest = max(best, *rivals, key=lambda record: record.outcomes)
            patch.diff = _diff({} if busiest is best else {task: busiest.persona}, patch.content)
            yield patch


def _diff(*routes: Mapping[str, str]) -> str:
    old, new = (
        f"{msgspec.json.format(msgspec.json.encode(route).decode())}\n".splitlines(keepends=True)
        for route in routes
    )
    return "".join(difflib.unified_diff(old, new, f"a/{PATH}", f"b/{PATH}"))
