"""What the demo's maintainer does, and the telling of what the pipeline decides."""

from collections import Counter
from collections.abc import Mapping
from datetime import timedelta

import msgspec

from app_server.demo import mission, skills, trust
from app_server.demo.fleet import AGENTS, Fleet, Work
from app_server.demo.trust import Narrate
from app_server.simulation import Simulation
from skillstream.clock import wall_clock
from skillstream.errors import Unavailable
from skillstream.model.core import Event
from skillstream.model.evolution import DraftStatus
from skillstream.model.skills import Origin

_DAYS = 5
_PATCH_DAY = 2
_STEP_HOURS = 6
_WAITING = "draft.awaiting_approval"
_TOLD = {
    "theme.fired": "consensus",
    "trigger.fired": "trigger",
    "draft.written": "draft",
    "draft.pending": "pending",
    _WAITING: "waiting",
    "draft.approved": "approved",
    "draft.rejected": "rejected",
    "canary.started": "canary",
    "canary.advanced": "canary",
    "version.promoted": "PROMOTED",
    "version.rolled_back": "ROLLED BACK",
}


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    reports: int
    drafts: int
    promoted: int
    rolled_back: int
    home: str


def play(environ: Mapping[str, str], narrate: Narrate) -> Summary:
    """Fill an empty home. The simulated days end at about the present."""
    now = wall_clock().replace(microsecond=0)
    with Simulation(environ, now - timedelta(days=_DAYS) - mission.LENGTH) as world:
        story = _Story(world, narrate)
        story.set_up()
        story.evolve()
        story.research()
        return story.summary()


class _Story:
    def __init__(self, world: Simulation, narrate: Narrate) -> None:
        self._world = world
        self._narrate = narrate
        self._client = world.client()
        self._fleet = Fleet(self._client)
        self._works: list[Work] = [skills.STRICT, skills.DEPLOY, skills.NOTES]
        self._seen: dict[str, str] = {}

    def set_up(self) -> None:
        self._narrate(f"These {AGENTS} agents and the clock are simulated. The pipeline is real.")
        self._narrate("An agent's chance of success depends on the text that it is served.\n")
        for files in skills.FILES:
            self._client.add_skill(files)
        self._client.publish(skills.STRICT.skill)
        for workspace, auto_update in (("payments", True), ("mobile", True), ("data", False)):
            self._world.client(workspace).propagate(skills.STRICT.skill, auto_update=auto_update)
        typo = {"skill_name": skills.NOTES.skill, "skill_version": "0.4.0", "result": "sucess"}
        self._client.send([typo | {"agent_id": "agent-07"}])
        trust.judge_personas(self._client, self._narrate, self._world.clock())

    def evolve(self) -> None:
        for day in range(1, _DAYS + 1):
            self._narrate(f"\nDay {day}")
            if day == _PATCH_DAY:
                trust.patch_from_lessons(self._client, lambda line: self._narrate(f"  {line}"))
                self._works.append(skills.REVIEW)
            for _ in range(24 // _STEP_HOURS):
                for work in self._works:
                    self._fleet.work(work, day, _STEP_HOURS)
                self._world.advance(timedelta(hours=_STEP_HOURS))
                self._review(self._tell())
            if waiting := self._client.themes(skills.STRICT.skill).waiting:
                raise Unavailable(waiting)

    def research(self) -> None:
        self._narrate("")
        mission.play(self._client, self._world.advance, self._narrate)

    def summary(self) -> Summary:
        self._tell()
        kinds = Counter(self._seen.values())
        statuses = [self._client.status(work.skill) for work in self._works]
        return Summary(
            reports=sum(version.executions for each in statuses for version in each.versions),
            drafts=kinds["draft.requested"],
            promoted=kinds["version.promoted"],
            rolled_back=kinds["version.rolled_back"],
            home=self._world.settings.home,
        )

    def _review(self, events: list[Event]) -> None:
        """The maintainer approves the patch, and leaves a draft from consensus to the reader."""
        for name in {event.key.name for event in events if event.kind == _WAITING}:
            for draft in self._client.drafts(name):
                if draft.status is not DraftStatus.AWAITING_APPROVAL:
                    continue
                if draft.origin is Origin.LESSONS:
                    self._client.approve(name, draft.id, digest=draft.digest)
                elif draft.origin.is_statistical:
                    self._client.reject(name, draft.id, "A more specific change is on its way.")

    def _tell(self) -> list[Event]:
        """Narrate the new events, and return them."""
        new = [event for event in self._client.events(limit=10_000) if event.id not in self._seen]
        for event in new:
            self._seen[event.id] = event.kind
            if event.kind in _TOLD:
                self._narrate(f"  {event.key.name:<22}  {_TOLD[event.kind]:<11}  {event.summary}")
        return new
