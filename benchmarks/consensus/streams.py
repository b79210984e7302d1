"""Streams over two sets of skills, both model-written and model-labelled, and in no training file.

Choose features and thresholds by development.txt. Never train or choose by held_out.txt: its figure
would no longer say how the judge does on a new skill.

A skill has five themes of five wordings, and ten one-offs. The first two themes are opposites.
The next two are near misses of each other and of the first one-off.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.consensus.quality import Row
from processors.consensus.reading import Direction
from skillstream.records import Action
from training import corpus
from training.corpus import Labelled

STREAMS = 10
THEME_SIZES = (5, 5, 4, 3, 2)
ONE_OFFS = 8
_ACTIONS: dict[Direction | None, Action] = {Direction.MORE: "add", Direction.LESS: "remove"}


def skills(name: str) -> Iterator[list[Row]]:
    """Each skill's streams, end to end."""
    for skill, texts in corpus.load([Path(__file__).with_name(f"{name}.txt")]).items():
        sizes = Counter(text.theme for text in texts)
        yield [
            Row(
                episode=f"{skill}-{number}",
                text=text.text,
                theme=text.theme if sizes[text.theme] > 1 else None,
                axis=text.subject,
                side=text.theme,
                action=_ACTIONS.get(text.direction, "change"),
            )
            for number, stream in enumerate(_streams(texts, random.Random(skill)))
            for text in stream
        ]


def _streams(texts: Sequence[Labelled], rng: random.Random) -> Iterator[list[Labelled]]:
    """The first has every text. In the others, themes are cut to sizes dealt at random."""
    by_theme = defaultdict(list)
    for text in texts:
        by_theme[text.theme].append(text)
    themes = [wordings for wordings in by_theme.values() if len(wordings) > 1]
    one_offs = [wordings[0] for wordings in by_theme.values() if len(wordings) == 1]
    yield rng.sample(texts, len(texts))
    for _ in range(STREAMS - 1):
        stream = rng.sample(one_offs, ONE_OFFS)
        for wordings, size in zip(rng.sample(themes, len(themes)), THEME_SIZES, strict=True):
            stream += rng.sample(wordings, size)
        rng.shuffle(stream)
        yield stream
