"""How well and how fast the local judge finds themes.

    python -m benchmarks.consensus [EPISODES.jsonl ...]

With no file it measures speed. A file has labelled suggestions in order of arrival, as
{"episode", "text", "theme"}; two with one "axis" and another "side" are opposites. If lines
have an "action", the figures are given with it declared too.
"""

import os
import random
import sys
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from app_server.simulation import Simulation
from benchmarks import rig
from effects.consensus.reader import Reader
from processors.consensus.reading import Said
from processors.consensus.rehearsal import DEFAULT_QUORUM, Rehearsal
from skillstream.cli.output import say, table
from skillstream.model.core import Key
from skillstream.records import Action, Report
from training import corpus


class Row(msgspec.Struct):
    episode: str
    text: str
    theme: str | None
    axis: str | None = None
    side: str | int | None = None
    action: Action | None = None


def tally(rows: Sequence[Row], sayings: Sequence[Said]) -> Counter[str]:
    """A trigger is right if at least three of its members, and most of them, share a theme."""
    rehearsal = Rehearsal(Key.skill("", rows[0].episode))
    heard = [rehearsal.hear(said, str(n), str(n)) for n, said in enumerate(sayings)]
    counts: Counter[str] = Counter()
    found = set()
    for members in (fired.members for _, fired in heard if fired):
        counts["triggers"] += 1
        votes = Counter(rows[int(member)].theme or member for member in members)
        ((theme, most),) = votes.most_common(1)
        if most >= DEFAULT_QUORUM and 2 * most > len(members):
            counts["right"] += 1
            found.add(theme)
    sizes = Counter(row.theme for row in rows if row.theme)
    counts.update(found=len(found), due=sum(size >= DEFAULT_QUORUM for size in sizes.values()))
    sided = [(row, one.theme) for row, (one, _) in zip(rows, heard, strict=True) if row.axis]
    for (first, here), (second, there) in combinations(sided, 2):
        if first.axis == second.axis and first.side != second.side:
            counts.update(opposites=1, merged=here == there)
    return counts


def quality(rows: Iterable[Row], reader: Reader, declared: bool) -> list[float | None]:
    """Trigger precision and recall, repeats per theme, and the share of opposite pairs merged."""
    episodes = defaultdict(list)
    for row in rows:
        episodes[row.episode].append(row)
    n: Counter[str] = Counter()
    for episode in episodes.values():
        asked = [(row.text, row.action if declared else None) for row in episode]
        n += tally(episode, reader.read(asked))
    ratios = [
        (n["right"], n["triggers"]),
        (n["found"], n["due"]),
        (n["right"] - n["found"], n["found"]),
        (n["merged"], n["opposites"]),
    ]
    return [round(part / whole, 3) if whole else None for part, whole in ratios]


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


def qualities(files: Iterable[Path]) -> Iterator[list[object]]:
    reader = Reader(os.environ)
    for file in files:
        rows = msgspec.json.Decoder(Row).decode_lines(file.read_bytes())
        yield [file.name, "no", *quality(rows, reader, declared=False)]
        if any(row.action for row in rows):
            yield [file.name, "yes", *quality(rows, reader, declared=True)]


if __name__ == "__main__":
    if sys.argv[1:]:
        headers = ("File", "Action declared", "Precision", "Recall", "Repeats", "Opposites merged")
        table(headers, qualities(map(Path, sys.argv[1:])))
    else:
        for label, each, per_second in speeds():
            say(f"{label:<25}{each:>7,} a skill{per_second:>8,} per CPU-second")
