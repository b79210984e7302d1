"""python -m benchmarks.consensus [EPISODES.jsonl ...]

With no file it scores our own two sets of skills, then measures speed. A file has labelled
suggestions in order of arrival, as {"episode", "text", "theme"}; two with one "axis" and another
"side" are opposites. If lines have an "action", the figures are given with it declared too.
"""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

import msgspec

from benchmarks.consensus import streams
from benchmarks.consensus.quality import RATIOS, Row, intervals, ratios, score
from benchmarks.consensus.speed import speeds
from effects.consensus.reader import Reader
from skillstream.cli.output import say, table

HEADERS = ("Streams", "Action declared", *RATIOS)


def on_our_skills(reader: Reader) -> Iterator[list[object]]:
    for name, answer in product(("held_out", "development"), ("no", "yes")):
        skills = [score(rows, reader, answer == "yes") for rows in streams.skills(name)]
        yield [name, answer, *ratios(sum(skills, Counter()))]
        yield ["95% interval", answer, *intervals(skills)]


def on_files(files: Iterable[Path], reader: Reader) -> Iterator[list[object]]:
    for file in files:
        rows = msgspec.json.Decoder(Row).decode_lines(file.read_bytes())
        yield [file.name, "no", *ratios(score(rows, reader, declared=False))]
        if any(row.action for row in rows):
            yield [file.name, "yes", *ratios(score(rows, reader, declared=True))]


if __name__ == "__main__":
    if sys.argv[1:]:
        table(HEADERS, on_files(map(Path, sys.argv[1:]), Reader(os.environ)))
    else:
        table(HEADERS, on_our_skills(Reader(os.environ)))
        for label, each, per_second in speeds():
            say(f"{label:<25}{each:>7,} a skill{per_second:>8,} per CPU-second")
