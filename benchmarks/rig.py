"""Skillstream's own processes, started and watched from outside, as an operator would."""

import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from confluent_kafka import Producer

from app_server.isolation import clean_environ as clean_environ
from skillstream import Client
from skillstream.model.canary import Offer
from skillstream.skills import Bundle

T = TypeVar("T")

SKILLSTREAM = str(Path(sys.executable).with_name("skillstream"))


def until(condition: Callable[[], T | None], seconds: float = 120, pause: float = 0.1) -> T:
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up after {seconds:g} s on {condition.__qualname__}")
        time.sleep(pause)
    return value


def producer(bootstrap: str, **config: object) -> Producer:
    """librdkafka with lz4, its own batching, and room for any backlog."""
    roomy = {"queue.buffering.max.messages": 0, "queue.buffering.max.kbytes": 2**31 - 1}
    quiet = {"delivery.report.only.error": True, "log_level": 0}
    return Producer(
        {"bootstrap.servers": bootstrap, "compression.type": "lz4", **roomy, **quiet, **config}
    )


def skill(name: str, version: str) -> Bundle:
    text = f"---\nname: {name}\ndescription: A trial.\n---\n# {name}\n\nAs in {version}.\n"
    return Bundle({"SKILL.md": text.encode()})


def start_canaries(client: Client, names: Iterable[str], old: str, new: str) -> Mapping[str, Offer]:
    """Register each skill at `old`, and return once `new` is on trial beside it."""
    names = tuple(names)
    for name in names:
        client.add_skill(skill(name, old), version=old)
        client.propose(name, skill(name, new), version=new)

    def offers() -> dict[str, Offer] | None:
        found = {
            each.name: each.offer for each in client.fetch_skills(names, files=False) if each.offer
        }
        return found if len(found) == len(names) else None

    return until(offers, pause=0.5)
