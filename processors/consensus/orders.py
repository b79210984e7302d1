"""Orders that a text gives in so many words. The networks can miss a lone "don't"."""

import re
from functools import lru_cache
from typing import NamedTuple

_ORDER = re.compile(
    r"(?:^|[.,:;!?]\s)\s*(?:please )?(?:(don['’]?t|do not|never) |always )?"
    r"(\w+) (?:(?:the|an?) )?(\w+)"
)
_OPENING = re.compile(
    r"\s*(?:please )?(?:(?P<add>add|include)|(?P<remove>remove|delete|drop)) ", re.I
)


@lru_cache(4096)
def implied_action(text: str) -> str | None:
    """`add` or `remove`, if the text opens with that word or a plain synonym."""
    opening = _OPENING.match(text)
    return opening.lastgroup if opening else None


class Orders(NamedTuple):
    """Each is a verb and the first word of its object, from the start of a clause."""

    do: frozenset[tuple[str, str]]
    do_not: frozenset[tuple[str, str]]


@lru_cache(4096)
def orders_in(text: str) -> Orders:
    """One that is both given and forbidden depends on something else, and is left out."""
    found = _ORDER.findall(text.casefold())
    do = frozenset((verb, thing) for negated, verb, thing in found if not negated)
    do_not = frozenset((verb, thing) for negated, verb, thing in found if negated)
    return Orders(do - do_not, do_not - do)
