"""How the runner reaches its mission: through a client, or from inside the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from analytics import missions
from effects.missions import results
from effects.services import Services
from processors.missions.commands import Holder, Renew, Take
from skillstream import Client
from skillstream.api.missions import CompleteNode
from skillstream.model.core import Key
from skillstream.model.missions import Node
from skillstream.model.missions_results import Lease, Outcome, Stats
from skillstream.skills import Bundle

_HISTORY = 100


class Desk(Protocol):
    """One mission. Safe to share between threads."""

    def stats(self) -> Stats: ...
    def files(self, node: str) -> Bundle: ...
    def history(self) -> Sequence[Node]: ...
    def claim(self, agent: str, cost_usd: float | None) -> Lease: ...
    def renew(self, lease: Lease) -> Lease: ...
    def complete(self, result: CompleteNode) -> Outcome: ...


@dataclass(frozen=True)
class ClientDesk:
    client: Client
    mission: str

    def stats(self) -> Stats:
        return self.client.mission_stats(self.mission)

    def files(self, node: str) -> Bundle:
        return self.client.node_files(self.mission, node)

    def history(self) -> Sequence[Node]:
        return self.client.mission_nodes(self.mission, _HISTORY)

    def claim(self, agent: str, cost_usd: float | None) -> Lease:
        return self.client.claim(self.mission, agent, (), cost_usd, merges=True, baseline=True)

    def renew(self, lease: Lease) -> Lease:
        return self.client.heartbeat(self.mission, lease.node, lease.agent)

    def complete(self, result: CompleteNode) -> Outcome:
        return self.client.call(result)


@dataclass(frozen=True)
class PipelineDesk:
    services: Services
    key: Key

    def stats(self) -> Stats:
        return self._view().stats(self.services.clock())

    def files(self, node: str) -> Bundle:
        return missions.files(self.services.store, self.key, node)

    def history(self) -> Sequence[Node]:
        return self._view().newest(_HISTORY)

    def claim(self, agent: str, cost_usd: float | None) -> Lease:
        take = Take(agent=agent, cost_usd=cost_usd, merges=True, baseline=True)
        return self.services.ask(self.key, take)

    def renew(self, lease: Lease) -> Lease:
        return self.services.ask(self.key, Renew(lease.node, Holder(lease.agent)))

    def complete(self, result: CompleteNode) -> Outcome:
        store, holder = self.services.store, Holder(result.agent)
        return self.services.ask(
            self.key, results.as_command(store, self.key.workspace, result, holder)
        )

    def _view(self) -> missions.View:
        return missions.own(self.services.store, self.key.workspace, self.key.name)
