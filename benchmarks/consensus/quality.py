"""Scores the local judge's triggers on labelled streams."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

import msgspec
import numpy as np

from effects.consensus.reader import Reader
from processors.consensus.reading import Said
from processors.consensus.rehearsal import DEFAULT_QUORUM, Rehearsal
from skillstream.model.core import Key
from skillstream.records import Action

RATIOS = {
    "Precision": ("right", "triggers"),
    "Recall": ("found", "due"),
    "Repeats": ("repeats", "found"),
    "Opposites merged": ("merged", "opposites"),
}
RESAMPLES = 10_000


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
    counts["repeats"] = counts["right"] - len(found)
    sided = [(row, one.theme) for row, (one, _) in zip(rows, heard, strict=True) if row.axis]
    for (first, here), (second, there) in combinations(sided, 2):
        if first.axis == second.axis and first.side != second.side:
            counts.update(opposites=1, merged=here == there)
    return counts


def score(rows: Iterable[Row], reader: Reader, declared: bool) -> Counter[str]:
    episodes = defaultdict(list)
    for row in rows:
        episodes[row.episode].append(row)
    counts: Counter[str] = Counter()
    for episode in episodes.values():
        asked = [(row.text, row.action if declared else None) for row in episode]
        counts += tally(episode, reader.read(asked))
    return counts


def ratios(counts: Counter[str]) -> list[float | None]:
    return [
        round(counts[part] / counts[whole], 3) if counts[whole] else None
        for part, whole in RATIOS.values()
    ]


def intervals(skills: Sequence[Counter[str]]) -> list[str]:
    """95%, by resampling whole skills, since the streams of one skill share their texts."""
    terms = np.array([[(n[part], n[whole]) for part, whole in RATIOS.values()] for n in skills])
    parts, wholes = np.random.default_rng(0).choice(terms, (RESAMPLES, len(terms))).sum(axis=1).T
    lows, highs = np.quantile(parts / wholes, [0.025, 0.975], axis=1)
    return [f"{low:.3f} to {high:.3f}" for low, high in zip(lows, highs, strict=True)]
