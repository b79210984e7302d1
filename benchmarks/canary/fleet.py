"""Agents that take part in a real canary, through the pipeline's own doors."""

from typing import Any

import numpy as np

from app_server.simulation import Simulation, id_in_arm
from skillstream.model.canary import Canary, Offer
from skillstream.skills import Bundle

BASELINE, CANDIDATE = "1.0.0", "1.0.1"

Record = dict[str, Any]


class Fleet:
    """A registered skill and its agents. `settings` are the skill's."""

    def __init__(self, world: Simulation, skill: str, seed: int = 0, **settings: object) -> None:
        self.world, self.skill, self.client = world, skill, world.client()
        self._random = np.random.default_rng(seed)
        self.client.add_skill(self._bundle(BASELINE, "teh"))
        if settings:
            self.client.configure_skill(skill, settings)

    def propose(self, version: str = CANDIDATE, word: str = "the") -> None:
        """The canary starts when the world next settles."""
        self.client.propose(self.skill, self._bundle(version, word))

    @property
    def canary(self) -> Canary:
        return self.client.canary(self.skill).canary

    @property
    def offer(self) -> Offer | None:
        return self.client.fetch_skills((self.skill,), files=False)[0].offer

    def assignments(self, offer: Offer, number: int, agents: int = 10) -> list[Record]:
        arms = (self._random.random(number) < offer.share).tolist()
        return [
            {
                "type": "assignment",
                "id": id_in_arm(offer, arm),
                "canary": offer.canary,
                "skill_name": self.skill,
                "skill_version": CANDIDATE if arm else BASELINE,
                "agent_id": f"agent-{agent}",
            }
            for arm, agent in zip(arms, self._random.integers(agents, size=number), strict=True)
        ]

    def reports(self, assignments: list[Record], baseline: float, canary: float) -> list[Record]:
        """One on each assignment, with these rates of success."""
        rates = [baseline if a["skill_version"] == BASELINE else canary for a in assignments]
        won = self._random.random(len(rates)) < rates
        return [
            report_on(assignment, "success" if success else "fail")
            for assignment, success in zip(assignments, won, strict=True)
        ]

    def _bundle(self, version: str, word: str) -> Bundle:
        header = (
            f"name: {self.skill}\ndescription: Tests a change.\nmetadata:\n  version: {version}"
        )
        text = (
            f"---\n{header}\n---\nRun {word} tests before you commit, and read what they print.\n"
        )
        return Bundle({"SKILL.md": text.encode()})


def report_on(assignment: Record, result: str, **fields: object) -> Record:
    same = {name: assignment[name] for name in ("id", "skill_name", "skill_version", "agent_id")}
    return same | {"assignment": assignment["id"], "result": result} | fields
