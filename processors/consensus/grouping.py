"""Placing each suggestion in a theme as it comes, at a cost that does not grow with the stream.

A theme is loose until three agents' wordings agree closely, and firm from then on. The search for
such a core ignores how loose themes were drawn, so an early mistake does not last.
"""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from processors.consensus.judge import agreement
from processors.consensus.memory import Wording
from processors.consensus.reading import Floats, Said
from processors.consensus.themes import Themes
from processors.turn import Turn
from skillstream.model.themes import Theme, Voice

PANEL = 16
_CORE = 3
_JOIN = 0.6
"""The mean agreement with a theme's wordings at which another joins them."""
_FIRM = (0.78, 0.62, 0.45, 0.35)
"""The mean agreement with the rest that each wording needs in a core of three, four, and so on."""


class Grouping:
    """One skill's grouping during one turn. `quorum` is the number of agents that fires a theme."""

    def __init__(self, turn: Turn, quorum: int) -> None:
        self._state = turn.state
        self.themes = Themes(turn)
        self.quorum = quorum
        self._core = min(quorum, _CORE)

    def hear(self, said: Said, agent: str, report: str, number: int) -> Wording:
        """Count the skill's `number`th suggestion. Only a new wording or agent is judged."""
        known = self._state.get(Wording, said.id)
        wording = known or self.themes.start(said, number)
        if self.themes.count(wording, Voice(agent, report, said.id), self.quorum):
            if not self.themes.of(wording).firm:
                self._place(wording, new=known is None)
            elif len(wording.voices) == self.quorum and not wording.founder:
                self._stand_alone_if_doubtful(wording)
        if known is None:
            self.themes.make_room(wording)
        return wording

    def review(self) -> None:
        """Judge again the loose themes that have enough agents, as after a lowered quorum."""
        for id_ in sorted(self.themes.by_id):
            theme = self.themes.by_id.get(id_)
            if theme and not theme.firm and len(theme.voices) >= self.quorum:
                self._place(self.themes.memory.of_theme(id_)[0], new=False)

    def _place(self, wording: Wording, new: bool) -> None:
        panel = self.themes.memory.panel(wording, PANEL)
        likely = self._agreement(panel)
        alone = len(wording.voices) >= self._core
        if not alone and (firm := self._closest(panel, likely[0], firm=True)):
            self.themes.move([wording], firm)
        elif core := self._core_among(panel, likely):
            founders = [panel[place] for place in core]
            if not alone and (firm := self._closest(panel, likely[core].mean(0), firm=True)):
                self.themes.move([wording], firm)
            else:
                self.themes.make_firm(founders)
        elif new and (loose := self._closest(panel, likely[0], firm=False)):
            self.themes.move([wording], loose)

    def _closest(self, panel: Sequence[Wording], likely: Floats, firm: bool) -> Theme | None:
        """The theme that the panel's first wording should join, if any."""
        links = defaultdict(list)
        for wording, link in zip(panel[1:], likely[1:].tolist(), strict=True):
            if self.themes.of(wording).firm == firm:
                links[wording.theme].append(link)
        means = {theme: fmean(found) for theme, found in links.items() if all(found)}
        best = max(means, key=means.__getitem__, default=None)
        return self.themes.by_id[best] if best and means[best] >= _JOIN else None

    def _core_among(self, panel: Sequence[Wording], likely: Floats) -> list[int]:
        """The largest close group that grows from the first wording, its most typical first."""
        rows = likely.tolist()
        # For each wording that may still join, the sum of its agreement with the group.
        links = {n: 0.0 for n, wording in enumerate(panel) if not self.themes.of(wording).firm}
        group: list[int] = []
        core: list[int] = []
        agents: set[str] = set()
        place = 0
        while not group or links.get(place, 0) >= _FIRM[-1] * len(group):
            group.append(place)
            agents.update(voice.agent for voice in panel[place].voices)
            if len(agents) >= self._core:
                fit = {
                    one: fmean([rows[one][n] for n in group if n != one] or [1]) for one in group
                }
                size = min(len(group), len(agents), _CORE + len(_FIRM) - 1)
                if min(fit.values()) >= _FIRM[max(size - _CORE, 0)]:
                    core = sorted(group, key=fit.__getitem__, reverse=True)
            row = rows[place]
            links = {n: total + row[n] for n, total in links.items() if n != place and row[n] > 0}
            place = max(links, key=links.__getitem__, default=0)
        return core

    def _stand_alone_if_doubtful(self, wording: Wording) -> None:
        """Enough agents with the same words are never lost in a theme that only may be theirs."""
        panel = self.themes.memory.panel(wording, PANEL)
        links = zip(panel[1:], self._agreement(panel)[0, 1:], strict=True)
        if not any(link >= _FIRM[0] for other, link in links if other.theme == wording.theme):
            self.themes.move([wording])
            self.themes.make_firm([wording])

    def _agreement(self, panel: Sequence[Wording]) -> Floats:
        """0 for a pair that must never share a theme."""
        likely = agreement([wording.said for wording in panel], self.themes.memory.background)
        places = {wording.id: place for place, wording in enumerate(panel)}
        for place, wording in enumerate(panel):
            for other in filter(places.__contains__, wording.unlike):
                likely[place, places[other]] = likely[places[other], place] = 0
        return likely
