"""Suggestions per CPU-second, through the whole pipeline."""

import random
import time
import uuid
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from tempfile import TemporaryDirectory

from app_server.simulation import Simulation
from benchmarks import rig
from skillstream.records import Report
from training import corpus


def suggestions(count: int, characters: int) -> list[str]:
    """Distinct texts of about that length, joined from the training set's."""
    rng = random.Random(0)
    short = [row.text for rows in corpus.load().values() for row in rows if len(row.text) < 80]
    texts: set[str] = set()
    while len(texts) < count:
        text = f"{rng.choice(short)} in step {rng.randrange(100)}"
        while len(text) < characters - 15:
            text += f"; {rng.choice(short)}"
        texts.add(text)
    return rng.sample(sorted(texts), count)


def rate(world: Simulation, skills: int, texts: Sequence[str]) -> int:
    """Suggestions per CPU-second, from sending the reports to the commit of their themes."""
    client, name = world.client(), uuid.uuid4().hex
    reports = [
        Report(
            skill_name=f"{name}-{number % skills}",
            skill_version="1.0.0",
            agent_id=f"agent-{number % 199}",
            result="success",
            improvement=text,
        )
        for number, text in enumerate(texts)
    ]
    started = time.process_time()
    client.send(reports)
    world.settle()
    return round(len(texts) / (time.process_time() - started))


def speeds() -> Iterator[tuple[str, int, int]]:
    with TemporaryDirectory() as home, Simulation(rig.clean_environ(home=home)) as world:
        rate(world, 1, ["Load the model"])
        for label, characters in (("one line", 0), ("300 characters", 300)):
            texts = suggestions(12_000, characters)
            yield f"Distinct, {label}", 100, rate(world, 20, texts[:2_000])
            yield f"Distinct, {label}", 10_000, rate(world, 1, texts[2_000:])
        repeated = list(islice(cycle(suggestions(47, 0)), 10_000))
        for skills in (100, 1):
            yield "47 texts, repeated", 10_000 // skills, rate(world, skills, repeated)
