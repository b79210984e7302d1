"""Missions: proposing and steering them, claims and results, and reading the DAG."""

import re
import unicodedata

import msgspec

from analytics import bundles, documents, missions, missions_synthesis
from app_server.dispatch import Call
from effects.missions import results
from processors.missions import commands, search
from skillstream.api import missions as api
from skillstream.errors import Refused
from skillstream.model.core import Key
from skillstream.model.missions import Mission, Node, Plan, Synthesis
from skillstream.model.missions_results import (
    Adoption,
    Candidate,
    Frontier,
    Lease,
    Outcome,
    Stats,
    Step,
)
from skillstream.model.skills import SKILL, Skill, unknown_skill
from skillstream.skills import Bundle

_SLUG_CHARACTERS = 40
_SUFFIX_CHARACTERS = 6


def propose(call: Call, asked: api.ProposeMission) -> Mission:
    store, plan, files = call.services.store, asked.plan, asked.files or Bundle({}, "")
    name = f"{_slug(plan.title)}-{call.new_id()[:_SUFFIX_CHARACTERS]}"
    skill = None
    if plan.skill is not None:
        skill = documents.get(store, Key.skill(call.workspace, plan.skill), Skill, SKILL)
        if skill is None:
            raise unknown_skill(plan.skill)
        if skill.publisher:
            raise Refused(f"{plan.skill} evolves in {skill.publisher}. Propose the mission there.")
        plan, files = _with_skill(plan, files, bundles.get(store, call.workspace, skill.digest))
    if plan.harness is not None:
        plan.harness.check(files)
    opening = commands.Open(
        plan=plan,
        snapshot=bundles.put(store, call.workspace, files) if files.files else None,
        skill_version=skill.version if skill else None,
        skill_digest=skill.digest if skill else None,
    )
    return call.ask(Key.mission(call.workspace, name), opening)


def steer(call: Call, asked: api.SteerMission) -> Mission:
    return call.ask(_key(call, asked.mission), commands.Steer(asked.action))


def claim(call: Call, asked: api.ClaimNode) -> Lease:
    take = commands.Take(
        agent=call.agent(asked.agent),
        nodes=asked.nodes,
        cost_usd=asked.cost_usd,
        merges=asked.merges,
        baseline=asked.baseline,
    )
    return call.ask(_key(call, asked.mission), take)


def heartbeat(call: Call, asked: api.RenewClaim) -> Lease:
    renew = commands.Renew(asked.node, _holder(call, asked.agent))
    return call.ask(_key(call, asked.mission), renew)


def complete(call: Call, asked: api.CompleteNode) -> Outcome:
    holder = _holder(call, asked.agent)
    result = results.as_command(call.services.store, call.workspace, asked, holder)
    outcome = call.ask(_key(call, asked.mission), result)
    if not outcome.applied:
        raise Refused(
            f"{asked.node} has failed: {outcome.reason.lower()} before this result came, so only "
            "its cost was recorded. Claim again, and send heartbeats meanwhile."
        )
    return outcome


def adopt(call: Call, asked: api.AdoptNode) -> Adoption:
    return call.ask(_key(call, asked.mission), commands.Adopt(asked.node))


def list_missions(call: Call, query: api.ListMissions) -> list[Stats]:
    services = call.services
    return missions.summaries(services.store, call.workspace, services.clock(), query.shared)


def stats(call: Call, query: api.GetStats) -> Stats:
    return _view(call, query.mission).stats(call.services.clock())


def frontier(call: Call, query: api.GetFrontier) -> Frontier:
    return _view(call, query.mission).frontier(query.limit)


def suggest(call: Call, query: api.SuggestNodes) -> list[Candidate]:
    view = _view(call, query.mission)
    agent = query.agent or call.caller.agent
    nodes = view.leaders((*view.ledger.shortlist, *view.ledger.frontier[: query.limit]))
    ranked = search.rank(view.mission.plan, view.ledger, nodes, agent and call.agent(agent))
    return ranked[: query.limit]


def best_path(call: Call, query: api.GetBestPath) -> list[Step]:
    view = _view(call, query.mission)
    return list(map(missions.step, missions_synthesis.best_path(view.nodes(), view.ledger.best)))


def synthesize(call: Call, query: api.Synthesize) -> Synthesis:
    return _view(call, query.mission).synthesis(call.services.clock())


def list_nodes(call: Call, query: api.ListNodes) -> list[Node]:
    return _view(call, query.mission).newest(query.limit)


def node_files(call: Call, query: api.GetNodeFiles) -> Bundle:
    store = call.services.store
    node = query.node or missions.own(store, call.workspace, query.mission).ledger.best
    return missions.files(store, _key(call, query.mission), node)


def _key(call: Call, mission: str) -> Key:
    return Key.mission(call.workspace, mission)


def _view(call: Call, mission: str) -> missions.View:
    return missions.visible(call.services.store, call.workspace, mission)


def _holder(call: Call, agent: str | None) -> commands.Holder:
    agent = agent or call.caller.agent
    return commands.Holder(agent and call.agent(agent), call.caller.fleet)


def _slug(title: str) -> str:
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", letters))[:_SLUG_CHARACTERS].rstrip("-") or "mission"


def _with_skill(plan: Plan, files: Bundle, skill: Bundle) -> tuple[Plan, Bundle]:
    """Unless the harness says otherwise, experiments may change the skill's instructions."""
    if clash := files.files.keys() & skill.files.keys():
        raise Refused(f"{plan.skill} has a file {min(clash)} too. Rename the mission's.")
    if plan.harness is not None and not plan.harness.edit:
        harness = msgspec.structs.replace(plan.harness, edit=(skill.instructions_path,))
        plan = msgspec.structs.replace(plan, harness=harness)
    return plan, Bundle(files.files | skill.files, "", files.executable | skill.executable)


HANDLERS = (
    propose,
    steer,
    claim,
    heartbeat,
    complete,
    adopt,
    list_missions,
    stats,
    frontier,
    suggest,
    best_path,
    synthesize,
    list_nodes,
    node_files,
)
