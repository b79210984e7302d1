"""Text on a page. Streamlit reads most labels as Markdown, so what users wrote goes through here.

A `str` is always escaped. Only `Html`, which these functions alone make, is markup.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from html import escape
from pathlib import Path

import streamlit as st

from skillstream.cli.output import cell, plain

ASSETS = Path(__file__).with_name("assets")

_DIFF_LINES = 2000
_DIFF_HEADER = re.compile(r'diff --git|@@|(---|\+\+\+) ("?[ab]/|/dev/null)')
_SHORT = 24


class Tone(StrEnum):
    """Blue against orange, which the colour-blind tell apart. A word always says the same."""

    GOOD = "good"
    BAD = "bad"
    BUSY = "busy"
    QUIET = "quiet"


_TONES = {
    Tone.GOOD: "active promoted promote current completed passed applied adopted Trusted Reliable",
    Tone.BAD: "awaiting_approval held hold rolled_back rollback failed Developing At_risk",
    Tone.BUSY: "canary running starting queued pending writing checking rebasing fired proposed",
}
_TONE_OF = {state: tone for tone, states in _TONES.items() for state in states.split()}


@dataclass(frozen=True)
class Html:
    source: str


Part = Html | str | None


def tag(name: str, classes: str, *parts: Part) -> Html:
    inner = "".join(p.source if isinstance(p, Html) else escape(plain(p)) for p in parts if p)
    return Html(f'<{name} class="{classes}">{inner}</{name}>')


def block(classes: str, *parts: Part) -> Html:
    """Each part is an element of its own, for the layout that `classes` names."""
    return tag(
        "div", classes, *(tag("div", "", p) if isinstance(p, str) else p for p in parts if p)
    )


def show(*parts: Part, loose: bool = False) -> None:
    st.html(tag("div", "sk", block("stack loose" if loose else "stack", *parts)).source)


def muted(text: str) -> Html:
    return tag("div", "muted", text)


def strong(text: str) -> Html:
    return tag("span", "strong", text)


def pill(text: str, tone: Tone) -> Html:
    return tag("span", f"pill {tone}", text)


def tone_of(state: str) -> Tone:
    return _TONE_OF.get(state.replace(" ", "_"), Tone.QUIET)


def state(name: str) -> Html:
    return pill(name.replace("_", " ").capitalize(), tone_of(name))


def callout(tone: Tone, *parts: Part) -> None:
    show(block(f"callout stack {tone}", *parts))


def meter(label: Part, value: str, share: float, tone: Tone, note: str = "") -> Html:
    bar = Html(f'<div style="width:{min(max(share, 0), 1):.1%}"></div>')
    head = block("spread", label, muted(value))
    return block("stack", head, tag("div", f"meter {tone}", bar), muted(note) if note else None)


def figures(*each: tuple[str, object, str]) -> None:
    """Tiles, each of a label, a value and a note."""
    tiles = (
        tag("div", "figure", muted(label), tag("div", "value", cell(value)), muted(note))
        for label, value, note in each
    )
    show(block("figures", *tiles))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    """For a few rows. A header that starts with `>` is over numbers."""
    kinds = ["number" if header.startswith(">") else "" for header in headers]

    def data(kind: str, value: object) -> Html:
        if isinstance(value, Html):
            return tag("td", kind, value)
        return tag("td", kind or "short" * (len(cell(value)) <= _SHORT), cell(value))

    head = (tag("th", kind, h.removeprefix(">")) for kind, h in zip(kinds, headers, strict=True))
    body = (tag("tr", "", *map(data, kinds, row)) for row in rows)
    return tag("div", "scroll", tag("table", "", tag("tr", "", *head), *body))


def diff(patch: str) -> Html:
    lines = patch.removesuffix("\n").split("\n")
    shown = [tag("div", _diff_class(line), line) for line in lines[:_DIFF_LINES]]
    if len(lines) > _DIFF_LINES:
        left = f"{len(lines) - _DIFF_LINES:,} more lines. Read them with `skillstream skill diff`."
        shown.append(tag("div", "strong", left))
    return tag("div", "diff scroll", *shown)


def _diff_class(line: str) -> str:
    if _DIFF_HEADER.match(line):
        return "muted"
    return {"+": Tone.GOOD.value, "-": Tone.BAD.value}.get(line[:1], "")
