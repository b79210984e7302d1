"""Skillstream as its users run it, doing the whole job."""

from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass

from kafka import TopicPartition
from kafka.admin import OffsetSpec

from analytics import documents, tallies
from analytics.store import Store
from benchmarks import rig
from benchmarks.throughput.contender import TOPIC, Command, Contender, Setting
from benchmarks.throughput.workloads import BASELINE, CANDIDATE, Expected, Totals
from skillstream import Client
from skillstream.home import Home
from skillstream.model.canary import Canary, Offer
from skillstream.model.core import DEFAULT_WORKSPACE, Job
from skillstream.settings import Settings, load
from streams.engine.engine import TALLY_AT_TICK

_UNTALLIED = (
    "SELECT sum(JSONExtractUInt(position, 'untallied')) FROM heads FINAL WHERE step = 'committed'"
)


@dataclass
class Skillstream(Contender):
    """`skillstream up`: Faust, the engine, the effects, the API, and chDB as the peers have it."""

    name: str = "skillstream"

    def commands(self, setting: Setting) -> list[Command]:
        up = [rig.SKILLSTREAM, "up", "--no-dashboard", "--port", "0"]
        return [Command(up, self._environ(setting))]

    def start_canaries(self, setting: Setting) -> Mapping[str, Offer]:
        rig.until(self._home(setting).address)
        with Client(environ=self._environ(setting)) as client:
            return rig.start_canaries(client, setting.workload.canary_skills, BASELINE, CANDIDATE)

    def behind(self, setting: Setting, expected: Expected) -> int:
        """An offset is committed only after its reports are. Asking the broker costs us nothing."""
        places = [TopicPartition(TOPIC, partition) for partition in range(setting.partitions)]
        admin = setting.admin
        ends = admin.list_partition_offsets(dict.fromkeys(places, OffsetSpec.LATEST))
        done: Counter[TopicPartition] = Counter()
        for group in admin.list_groups():
            offsets = admin.list_group_offsets(group["group_id"])[group["group_id"]]
            done.update({place: committed.offset for place, committed in offsets.items()})
        return sum(end.offset - done[place] for place, end in ends.items())

    def settle(self, setting: Setting, expected: Expected) -> None:
        """Until the reports are tallied, the suggestions read, and every canary is up to date."""

        def settled() -> bool:
            """These queries count as our CPU, so the one that mostly says no comes first."""
            return (
                all(
                    canary.evidence.assigned == expected.assigned[key.name]
                    for key, canary in documents.across(store, Canary, None)
                    if not canary.ended
                )
                and store.frame(_UNTALLIED).item() < TALLY_AT_TICK
                and all(job.lane != "text" for _, job in documents.across(store, Job, None))
            )

        address = rig.until(self._home(setting).address)
        with closing(Store.remote(address.sql or "")) as store:
            rig.until(settled, 600, pause=2)

    def totals(self, setting: Setting) -> Totals:
        with closing(Store.embedded(setting.folder / "home" / "store")) as store:
            counts = tallies.counts(store, DEFAULT_WORKSPACE, "skill_name", "skill_version")
        return Counter({(skill, version): count for skill, version, count, *_ in counts.rows()})

    def _home(self, setting: Setting) -> Home:
        return Home(load(Settings, self._environ(setting)))

    def _environ(self, setting: Setting) -> dict[str, str]:
        return rig.clean_environ(
            home=setting.folder / "home",
            kafka=setting.bootstrap,
            partitions=setting.partitions,
            kafka_session_seconds=300,  # It is frozen while the backlog is produced.
        )
