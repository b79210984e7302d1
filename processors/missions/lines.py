"""Lines of best parents, and where two of them meet."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from skillstream.model.missions import Node


@dataclass(eq=False, slots=True)
class _Link:
    node: Node
    level: int = 0
    parent: "_Link" = field(init=False, repr=False)
    jump: "_Link" = field(init=False, repr=False)
    """An ancestor whose distance depends on `level` alone, as in a skew-binary list."""


class Lines:
    """Finds a meeting point in time that is logarithmic in the depth."""

    def __init__(self, kept: Iterable[Node]) -> None:
        self._links: dict[str, _Link] = {}
        for node in sorted(kept, key=lambda node: node.number):
            self.add(node)

    def add(self, node: Node) -> None:
        link = self._links[node.id] = _Link(node)
        if not node.parents:
            link.parent = link.jump = link
            return
        parent = link.parent = self._links[node.parents[0]]
        near, far = parent.jump, parent.jump.jump
        link.level = parent.level + 1
        link.jump = far if parent.level - near.level == near.level - far.level else parent

    def meeting(self, first: Node, second: Node) -> Node:
        one, other = self._links[first.id], self._links[second.id]
        if one.level < other.level:
            one, other = other, one
        while one.level > other.level:
            one = one.jump if one.jump.level >= other.level else one.parent
        while one is not other:
            apart = one.jump is not other.jump
            one, other = (one.jump, other.jump) if apart else (one.parent, other.parent)
        return one.node
