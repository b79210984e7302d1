"""Decoding the lines that differ from one another only in their values.

A program writes its keys in the same order every time. Once a regular expression has proved that a
line has a given shape and no escape, its values are at known places between the quotes, and a CSV
reader can cut them out at a fraction of a JSON parser's cost.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import polars as pl

NUMBER = r"(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,20})?"
_BARRED = r'"}\\\x00-\x1f'
_TEXT = rf'"(?:[^\s{_BARRED}](?:[^{_BARRED}]*[^\s{_BARRED}])?)?"'
"""Nothing needs trimming. No value has a closing brace, so that can stand for the line's end."""
_MEMBER = re.compile(rf'"(\w+)": ?(?:({_TEXT})|{NUMBER})', re.ASCII)
_MOST = 6


@dataclass(frozen=True)
class Shape:
    members: tuple[tuple[str, bool], ...]
    """Each key, and whether its value is a string and not a number."""
    space: str

    @property
    def pattern(self) -> str:
        members = (f'"{key}":{self.space}{_TEXT if text else NUMBER}' for key, text in self.members)
        return rf"^\{{{f',{self.space}'.join(members)}\}}$"

    def decode(self, lines: pl.Series) -> pl.DataFrame:
        """The lines must match `pattern`. A number keeps its spelling, and empty is null."""
        places, quotes = [], 0
        for _, text in self.members:
            places.append(quotes + 2 + text)
            quotes += 2 + 2 * text
        pieces = pl.read_csv(
            lines.to_arrow(compat_level=pl.CompatLevel.oldest()).buffers()[2].to_pybytes(),
            separator='"',
            eol_char="}",
            quote_char=None,
            has_header=False,
            infer_schema=False,
            columns=places,
        )
        return pieces.select(
            (pl.nth(n) if text else pl.nth(n).str.strip_chars(":, ")).alias(key)
            for n, (key, text) in enumerate(self.members)
        )


def common(sample: Iterable[str], fields: Collection[str], numeric: Collection[str]) -> list[Shape]:
    """The shapes that recur in these lines, the most frequent first."""
    shapes = Counter(
        Shape(
            tuple((key, bool(text)) for key, text in _MEMBER.findall(line)), " " * ('": ' in line)
        )
        for line in sample
    )
    return [
        shape
        for shape, count in shapes.most_common(_MOST)
        if count > 1
        and 0 < len(shape.members) == len(dict(shape.members))
        and all(key in fields and (text or key in numeric) for key, text in shape.members)
    ]
