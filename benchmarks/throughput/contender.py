"""What the benchmark needs of a stream processor."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from kafka import KafkaAdminClient

from benchmarks.throughput.workloads import Expected, Totals, Workload
from skillstream.model.canary import CanarySettings, Offer

TOPIC = "skillstream.reports"
SETTLE_SECONDS = 2


@dataclass(frozen=True)
class Setting:
    """One trial's surroundings. The broker holds no earlier topic, and the folder starts empty."""

    bootstrap: str
    admin: KafkaAdminClient
    partitions: int
    folder: Path
    workload: Workload


@dataclass(frozen=True)
class Command:
    arguments: list[str]
    environment: Mapping[str, str] = field(default_factory=dict)


class Contender(ABC):
    """The CPU of its commands, and of whatever they start, is what is measured."""

    name: str
    backlog_share = 1.0
    """A slow contender may be timed on a part of the backlog."""
    topics: tuple[str, ...] = ()
    """Further topics to create before it starts."""

    @abstractmethod
    def commands(self, setting: Setting) -> list[Command]:
        """The processes that do the job. They are stopped with SIGTERM, and started again."""

    def start_canaries(self, setting: Setting) -> Mapping[str, Offer]:
        """Called once, after the first launch and before any report. Gives offers by skill."""
        offer = Offer(canary=f"{0:016}.1", salt="", share=CanarySettings().canary_stages[0])
        return dict.fromkeys(setting.workload.canary_skills, offer)

    @abstractmethod
    def behind(self, setting: Setting, expected: Expected) -> int:
        """A number that falls to 0 as the reports are stored. Polled, so keep it cheap."""

    def settle(self, setting: Setting, expected: Expected) -> None:
        """Work goes on after the last row is stored, such as checkpoints, and its CPU counts."""
        time.sleep(SETTLE_SECONDS)

    @abstractmethod
    def totals(self, setting: Setting) -> Totals:
        """What the store holds, asked after the processes have stopped."""
