"""Looking at a canary's records."""

from analytics import documents
from analytics.canary import look
from analytics.canary.queries import Records, fetched
from effects.services import Group, Task
from processors.canary.commands import LookAt, Looked
from skillstream.model.canary import Canary, CanaryPeriods
from skillstream.model.core import Key


def look_at(task: Task, work: LookAt) -> Looked:
    records = task.group.shared(_records)[task.key]
    stored = task.group.shared(_documents)[task.key].all(CanaryPeriods)
    new = [] if work.canary in stored else list(records.periods)
    evidence = look.evidence(records)
    if period := look.next_period(records, work.at, evidence.seen):
        new.append(period)
    return Looked(canary=work.canary, at=work.at, evidence=evidence, periods=new)


def _documents(group: Group) -> dict[Key, documents.Documents]:
    ids = {key: work.canary for key, work in group.asking_for(LookAt)}
    return documents.read_each(
        group.services.store, ids, Canary, CanaryPeriods, ids=[*ids.values()]
    )


def _records(group: Group) -> dict[Key, Records]:
    store, found = group.services.store, group.shared(_documents)
    workspaces: dict[str, list[Records]] = {}
    for key, work in group.asking_for(LookAt):
        canary = found[key].all(Canary)[work.canary]
        stored = found[key].all(CanaryPeriods).get(work.canary)
        periods = stored.periods if stored else (look.first_period(store, key, canary),)
        records = Records(store, key, canary, periods, work.uptime)
        workspaces.setdefault(key.workspace, []).append(records)
    return {each.key: each for wanted in workspaces.values() for each in fetched(wanted)}


HANDLERS = (look_at,)
