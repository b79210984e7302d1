"""What is sent during a fault run, and the independent account of what must come of it."""

import json
import random
import secrets
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from analytics.store import Store
from benchmarks import rig
from benchmarks.stack import Stack
from skillstream.api.base import Operation
from skillstream.api.evolution import PromoteVersion
from skillstream.api.intake import Ingest
from skillstream.api.missions import ClaimNode, CompleteNode, ProposeMission
from skillstream.api.network import Propagate, Publish
from skillstream.api.skills import AddSkill, ListSkills
from skillstream.client.http import BRISK, Http
from skillstream.client.transport import no_progress
from skillstream.errors import Unavailable
from skillstream.model.missions import Plan

R = TypeVar("R")

PUBLISHER, SUBSCRIBERS = "default", ("north", "south", "east")
SHARED = "shared-skill"
REPEATED_SHARE = 0.05
_SKILLS = 50
_CLAIMS = 2
_PATIENT = Retrying(
    retry=retry_if_exception_type(Unavailable),
    wait=wait_fixed(0.2),
    stop=stop_after_delay(180),
    reraise=True,
)


@dataclass
class Account:
    """Kept by the sender, from what it sent and what was acknowledged."""

    reports: Counter[tuple[str, str]] = field(default_factory=Counter)
    repeats: int = 0
    broken: int = 0
    claims: list[str] = field(default_factory=list)
    versions: list[str] = field(default_factory=list)


class Traffic:
    """Reports, claims on a mission, and promotions that are handed on to three other keys."""

    def __init__(self, stack: Stack, topic: str, seed: int) -> None:
        self.account = Account()
        self._random = random.Random(seed)
        self._topic = topic
        self._sent: list[bytes] = []
        self._doors = {
            name: Http(stack.api.address, stack.token(name), BRISK)
            for name in (PUBLISHER, *SUBSCRIBERS)
        }
        bootstrap = stack.environ.get("SKILLSTREAM_KAFKA")
        # A broken line that a retry wrote again would be rejected twice, since it has no id.
        once = {"enable.idempotence": True}
        self._producer = rig.producer(bootstrap, **once) if bootstrap else None
        self._partitions = int(stack.environ["SKILLSTREAM_PARTITIONS"])
        plan = Plan(title="faults", baseline=0.0, max_experiments=10_000)
        self._mission = self._call(ProposeMission(plan)).id
        self._call(AddSkill(rig.skill(SHARED, "1.0.0"), version="1.0.0"))
        self._call(Publish(SHARED))
        for name in SUBSCRIBERS:
            self._call(Propagate(SHARED, auto_update=True), name)

    def report(self, count: int) -> None:
        """New reports, repeats of any earlier ones, and one broken line, to any partitions."""
        fresh = [self._new_report() for _ in range(count)]
        self._sent += fresh
        repeats = self._random.choices(self._sent, k=round(count * REPEATED_SHARE))
        self.account.repeats += len(repeats)
        self.account.broken += 1
        lines = [*fresh, *repeats, b'{"broken": %d' % self.account.broken]
        self._random.shuffle(lines)
        if self._producer is None:
            with tempfile.NamedTemporaryFile() as file:
                file.write(b"\n".join(lines))
                file.flush()
                self._call(Ingest(file.name))
            return
        for line in lines:
            partition = self._random.randrange(self._partitions)
            self._producer.produce(self._topic, line, partition=partition)

    def decide(self) -> None:
        version = f"1.{len(self.account.versions) + 1}.0"
        self._call(AddSkill(rig.skill(SHARED, version), version=version))
        self._call(PromoteVersion(SHARED, version))
        self.account.versions.append(version)
        for _ in range(_CLAIMS):
            node = self._call(ClaimNode(self._mission, "agent")).node
            self.account.claims.append(node)
            self._call(CompleteNode(self._mission, node, metric=self._random.random()))

    def handed_over(self) -> bool:
        """Whether each subscriber has the last version. One overtaken is never installed."""
        served = (self._call(ListSkills(), name)[0].version for name in SUBSCRIBERS)
        return set(served) == {self.account.versions[-1]}

    def flush(self) -> None:
        if self._producer is not None and self._producer.flush(180):
            raise RuntimeError("Kafka did not take the reports")

    def _new_report(self) -> bytes:
        skill, version = f"skill-{self._random.randrange(_SKILLS)}", self._random.choice("123")
        self.account.reports[skill, version] += 1
        report = {
            "id": f"r{self.account.reports[skill, version]}-{version}",
            "ts": datetime.now(UTC).isoformat(),
            "skill_name": skill,
            "skill_version": version,
            "agent_id": f"agent-{self._random.randrange(200)}",
            "result": self._random.choice(["success", "fail"]),
        }
        return json.dumps(report).encode()

    def _call(self, operation: Operation[R], workspace: str = PUBLISHER) -> R:
        """Each retry is the same request, as a client's is."""
        call = self._doors[workspace].call
        return _PATIENT(call, operation, None, secrets.token_hex(12), no_progress)


def discrepancies(account: Account, store: Store) -> dict[str, int]:
    """How many of each thing are wrong. All must be 0."""
    # A mission files reports of its own, under a name that starts with `mission:`.
    by_version = "SELECT skill_name, skill_version, {} AND skill_name LIKE 'skill-%' GROUP BY ALL"
    raw = _counter(store, by_version.format("count() FROM reports WHERE true"))
    tallied = _counter(
        store, by_version.format("sum(executions) FROM tallies WHERE facet = 'platform'")
    )
    decided = _counter(
        store,
        "SELECT workspace, kind,"
        " JSONExtractString(evidence, if(scope = 'skill', 'version', 'node')), count() FROM events"
        " WHERE kind IN ('node.claimed', 'version.promoted', 'network.installed') GROUP BY ALL",
    )
    owed = Counter((PUBLISHER, "node.claimed", node) for node in account.claims)
    owed.update((PUBLISHER, "version.promoted", version) for version in account.versions)
    owed.update((to, "network.installed", v) for v in account.versions for to in SUBSCRIBERS)
    ((twice, same_events, rejected),) = store.rows(
        "SELECT (SELECT count() - uniqExact(skill_name, id) FROM reports),"
        " (SELECT count() - uniqExact(id) FROM events), (SELECT count() FROM rejected FINAL)"
    )
    return {
        "reports lost": (account.reports - raw).total(),
        "reports counted twice": max(twice, (raw - account.reports).total()),
        "tallies off by": (account.reports - tallied).total() + (tallied - account.reports).total(),
        "decisions or hand-offs lost": (owed - decided).total(),
        "decisions made twice": max(same_events, (decided - owed).total()),
        "broken lines off by": abs(rejected - account.broken),
    }


def _counter(store: Store, sql: str) -> Counter[tuple[str, ...]]:
    return Counter({tuple(key): count for *key, count in store.rows(sql)})
