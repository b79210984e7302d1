"""Drafts, promotions, merges and lineage."""

from analytics import bundles, evolution, lineage
from analytics.events import as_events, audit_log
from analytics.merges import Side, merge
from analytics.missions import cleared
from analytics.skills import Registered
from app_server.dispatch import Call
from app_server.routes.skills import registered, settings_in
from processors.evolution import commands
from skillstream.api import evolution as api
from skillstream.errors import Refused
from skillstream.model.core import Event, Key, Role
from skillstream.model.evolution import DraftSummary
from skillstream.model.skills import Experiment, Origin, Version
from skillstream.model.status import Conflict, Leaf, Lineage, Merged, Status
from skillstream.skills import Bundle
from skillstream.skills.versions import check_label, order


def get_status(call: Call, query: api.GetStatus) -> Status:
    found = evolution.status(call.services.store, call.workspace, query.name, call.services.clock())
    return evolution.redacted(found) if call.caller.role is Role.AGENT else found


def list_drafts(call: Call, query: api.ListDrafts) -> list[DraftSummary]:
    return evolution.drafts(call.services.store, call.workspace, query.name)


def get_history(call: Call, query: api.GetHistory) -> list[Event]:
    known = registered(call, query.name)
    return as_events(audit_log(known.store, call.workspace, query.name, limit=query.limit))


def trigger_draft(call: Call, request: api.TriggerDraft) -> DraftSummary:
    key = Key.skill(call.workspace, request.name)
    return DraftSummary.of(
        request.name, call.ask(key, commands.Request(request.suggestion.strip()))
    )


def propose_version(call: Call, request: api.ProposeVersion) -> DraftSummary:
    known = registered(call, request.name)
    if request.bundle is not None:
        bundle, version = request.bundle, _label(known, request.bundle, request.version)
    elif request.version is not None:
        branch = known.version(request.version)
        bundle, version = known.bundle(branch.digest), branch.id
    else:
        raise Refused("There is nothing to propose. Give the files, or a registered version.")
    base = known.bundle(known.version(request.base).digest)
    changes, _ = settings_in(bundle, base)
    command = commands.Propose(
        origin=Origin.MAINTAINER,
        digest=_stored(known, bundle, base),
        summary=request.summary or f"A version by {call.caller.name}.",
        base=request.base,
        version=version,
        settings=changes if request.bundle else {},
        approved=True,
    )
    return DraftSummary.of(request.name, call.ask(known.key, command))


def merge_branches(call: Call, request: api.MergeBranches) -> Merged:
    known = registered(call, request.name)
    parents = tuple(dict.fromkeys(known.version(parent).id for parent in request.parents))
    if len(parents) < 2:
        raise Refused("A merge needs two or more different versions. Name another.")
    if request.experiment is not None:
        _check_cleared(call, request.experiment)
    merged = request.bundle or _three_way(known, parents)
    if not isinstance(merged, Bundle):
        return Merged(None, merged)
    command = commands.Propose(
        origin=Origin.MERGE,
        digest=_stored(known, merged, known.bundle(known.skill.digest)),
        summary=request.summary or f"A merge of {', '.join(parents)}.",
        base=known.skill.version,
        version=_label(known, merged, request.version),
        parents=parents,
        experiment=request.experiment,
        approved=True,
        cleared=request.experiment is not None,
    )
    return Merged(DraftSummary.of(request.name, call.ask(known.key, command)))


def _check_cleared(call: Call, experiment: Experiment) -> None:
    if not cleared(call.services.store, call.workspace, experiment.mission, experiment.node):
        raise Refused(
            f"The metric of {experiment} did not clear its mission's threshold. Name another node."
        )


def _three_way(known: Registered, parents: tuple[str, ...]) -> Bundle | tuple[Conflict, ...]:
    """Each parent in turn is merged into the merge of those before it."""
    merged = known.bundle(known.versions[parents[0]].digest)
    for place, parent in enumerate(parents[1:], start=1):
        bases = lineage.merge_bases(known.versions, parents[:place], parent)
        if not bases:
            raise Refused(f"{parent} shares no ancestor with the others. Give the merged files.")
        result = merge(
            [known.bundle(known.versions[base].digest) for base in bases],
            Side(" + ".join(parents[:place]), merged),
            Side(parent, known.bundle(known.versions[parent].digest)),
        )
        if not isinstance(result, Bundle):
            return result
        merged = result
    return merged


def _label(known: Registered, bundle: Bundle, given: str | None) -> str | None:
    """The version that the author chose. One left over from the files that were edited is none."""
    if given:
        return check_label(given)
    declared = bundle.version
    if declared in known.versions:
        return declared if known.versions[declared].digest == bundle.digest else None
    is_new = declared and order(declared) > order(known.skill.version)
    return check_label(declared) if is_new else None


def _stored(known: Registered, bundle: Bundle, base: Bundle) -> str:
    bundle.validate()
    if bundle.name not in (base.name, known.key.name):
        raise Refused(f"These files name the skill {bundle.name!r}. Give {known.key.name}'s.")
    if bundle.unversioned() == base.unversioned():
        raise Refused(f"That changes nothing in {known.key.name}, so there is nothing to try.")
    return bundles.put(known.store, known.key.workspace, bundle)


def approve_draft(call: Call, request: api.ApproveDraft) -> DraftSummary:
    key = Key.skill(call.workspace, request.name)
    command = commands.Approve(request.draft, request.waive_quorum, request.digest)
    return DraftSummary.of(request.name, call.ask(key, command))


def reject_draft(call: Call, request: api.RejectDraft) -> DraftSummary:
    key = Key.skill(call.workspace, request.name)
    return DraftSummary.of(
        request.name, call.ask(key, commands.Reject(request.draft, request.reason))
    )


def promote_version(call: Call, request: api.PromoteVersion) -> Version:
    key = Key.skill(call.workspace, request.name)
    return call.ask(key, commands.Promote(request.version, request.reason))


def roll_back(call: Call, request: api.RollBackTo) -> Version:
    key = Key.skill(call.workspace, request.name)
    return call.ask(key, commands.RollBack(request.to, request.reason))


def get_lineage(call: Call, query: api.GetLineage) -> Lineage:
    store = call.services.store
    return lineage.lineage(store, call.workspace, query.name, query.version, query.depth)


def list_leaves(call: Call, query: api.ListLeaves) -> list[Leaf]:
    return lineage.leaves(call.services.store, call.workspace, query.name)


HANDLERS = (
    get_status,
    list_drafts,
    get_history,
    trigger_draft,
    propose_version,
    merge_branches,
    approve_draft,
    reject_draft,
    promote_version,
    roll_back,
    get_lineage,
    list_leaves,
)
