"""The model-labelled suggestions in suggestions/, and streams drawn from them.

A file has a `# name` line for each skill, then a line for each theme:

    subject mark: one wording | another | ...

The mark is the direction: `+` more, `-` less, `>` and `<` the two sides of a swap, `~` none.
Two themes with one subject are opposites. Under the subject `once`, each text stands alone.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

from processors.consensus.reading import Direction

FILES = sorted(Path(__file__).with_name("suggestions").glob("*.txt"))
_EVERYDAY = ("assistants", "popular")
_MARKS = {"+": Direction.MORE, "-": Direction.LESS, ">": Direction.SWAP, "<": Direction.SWAP}
_ALIKE = [
    ("add", "include", "provide", "needs", "please add"),
    ("remove", "drop", "delete", "cut", "get rid of"),
    ("explain", "describe", "document", "cover", "show", "mention"),
    ("use", "prefer", "recommend"),
    ("increase", "raise", "bump"),
    ("decrease", "lower", "reduce"),
    ("don't", "do not", "never"),
]
_ASIDES = ["Please {}", "{} please", "I think: {}", "{} in this skill", "{}, it came up again"]


@dataclass(frozen=True)
class Labelled:
    skill: str
    subject: str
    theme: str
    direction: Direction | None
    text: str
    everyday: bool = False
    """Whether its skill's wordings differ in particulars that do not make another theme."""


def load(files: Iterable[Path] = FILES) -> dict[str, list[Labelled]]:
    """By skill."""
    skills: defaultdict[str, list[Labelled]] = defaultdict(list)
    for file in files:
        for row in _parse(file.read_text(encoding="utf-8").splitlines()):
            skills[row.skill].append(replace(row, everyday=file.stem in _EVERYDAY))
    return dict(skills)


def _parse(lines: Iterable[str]) -> Iterator[Labelled]:
    skill = ""
    for line in filter(None, lines):
        if line.startswith("# "):
            skill = line.removeprefix("# ")
            continue
        head, _, texts = line.partition(": ")
        name, mark = head.split()
        direction = _MARKS.get(mark, Direction.FIX if name == "once" else None)
        for text in texts.split(" | "):
            subject = f"{skill}/{text if name == 'once' else name}"
            yield Labelled(skill, subject, subject + mark, direction, text)


def echo(row: Labelled) -> Labelled:
    """Nearly the same words. Without these, the only texts that are very alike are opposites."""
    rng = random.Random(row.text)
    first, _, rest = row.text.partition(" ")
    verbs = [verb for alike in _ALIKE if first.lower() in alike for verb in alike]
    others = [verb for verb in verbs if verb != first.lower()]
    text = f"{rng.choice(others)} {rest}" if others else rng.choice(_ASIDES).format(row.text)
    return replace(row, text=text)


def stream(rows: Sequence[Labelled], rng: random.Random) -> list[Labelled]:
    """A shuffled sample in which some themes are whole, some are cut short and some are absent."""
    themes: defaultdict[str, list[Labelled]] = defaultdict(list)
    for row in rows:
        themes[row.theme].append(row)
    sample = []
    for wordings in themes.values():
        share = rng.choice([0, 0.4, 0.6, 0.8, 1, 1, 1])
        sample += rng.sample(wordings, round(share * len(wordings)))
    rng.shuffle(sample)
    return sample


def varied_streams(
    skills: Sequence[Sequence[Labelled]], narrow: Sequence[Sequence[Labelled]], count: int
) -> Iterator[list[Labelled]]:
    """Mostly of one skill; now and then of a young one, of one as broad as several, of one
    that is taken over by a subject from `narrow`, or of a few everyday ones."""
    rng, written = random.Random(0), {rows[0].skill for rows in skills}
    everyday = [rows for rows in skills if rows[0].everyday]
    for skill in islice(cycle(skills), count):
        rows, kind = stream(skill, rng), rng.random()
        if kind < 0.15:
            themes = rng.sample([row.theme for row in rows], min(len(rows), rng.randint(1, 4)))
            rows = [row for row in rows if row.theme in themes]
        elif kind < 0.35:
            rows = rows[: rng.choice([0, 0, 100])]
            for other in rng.sample(skills, rng.choice([8, 20, 50, 100])):
                subjects = {row.subject for row in rng.sample(other, rng.randint(1, 3))}
                rows += stream([row for row in other if row.subject in subjects], rng)
        elif kind < 0.38:
            rows = rows[: rng.choice([0, 0, 5, 50])] + stream(rng.choice(narrow), rng)[:25]
        elif kind < 0.56:
            chosen = rng.sample(everyday, rng.randint(1, 4))
            rows = [row for other in chosen for row in other if rng.random() < 0.9]
        share = rng.choice([0, 0, 0.1, 0.4])
        rows += [echo(row) for row in rows if row.skill in written and rng.random() < share]
        rng.shuffle(rows)
        yield rows
