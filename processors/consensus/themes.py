"""Keeping each theme's counts and examples true to the wordings in it."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import timedelta
from operator import attrgetter

from processors.consensus.memory import Memory, Wording
from processors.consensus.reading import Said
from processors.turn import Turn
from skillstream import limits
from skillstream.model.themes import Theme, ThemeStatus, Voice

SETTLED = (ThemeStatus.ADOPTED, ThemeStatus.REJECTED)
_EXAMPLES = 5
_STALE, _LONG_STALE = timedelta(days=30), timedelta(days=365)
_AGENT = attrgetter("agent")
_KEPT = limits.SKILL_WORDINGS * 9 // 10


class Themes:
    """One skill's themes during one turn. Each wording is in one theme, and no theme is empty."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._state = turn.state
        self.memory = turn.state.derived(Memory)
        self.by_id = turn.state.all(Theme)

    def of(self, wording: Wording) -> Theme:
        return self.by_id[wording.theme]

    def start(self, said: Said, number: int) -> Wording:
        """A new wording, in a theme of its own."""
        wording = Wording(id=said.id, said=said, theme=self._new().id, number=number)
        self.memory.add(wording)
        self._refresh(self.of(wording), ())
        return wording

    def count(self, wording: Wording, voice: Voice, quorum: int) -> bool:
        """Note a mention. True if the wording has gained an agent that it needs to fire alone."""
        theme = self.of(wording)
        wording.mentions += 1
        theme.mentions += 1
        theme.last_seen = self._turn.now
        self._state.put(wording)
        self._state.put(theme)
        _admit(theme.voices, [voice], limits.THEME_AGENTS)
        return _admit(wording.voices, [voice], quorum)

    def move(self, wordings: Iterable[Wording], theme: Theme | None = None) -> Theme:
        """To a new theme, if none is given."""
        theme = theme or self._new()
        for wording in wordings:
            if (former := self.of(wording)) is not theme:
                wording.founder, wording.confirmed_by = False, None
                self.memory.move(wording, theme.id)
                self._part(former, wording)
                theme.mentions += wording.mentions
                theme.first_seen = min(theme.first_seen, former.first_seen)
                theme.last_seen = max(theme.last_seen, former.last_seen)
                self._refresh(theme, wording.voices)
        return theme

    def make_firm(self, founders: list[Wording]) -> None:
        """The oldest one's theme keeps its id. The commonest, or the first, gives its text."""
        theme = self.move(founders, self.of(min(founders, key=lambda one: one.number)))
        chosen = {wording.id for wording in founders}
        if strays := [one for one in self.memory.of_theme(theme.id) if one.id not in chosen]:
            self.move(strays)
        for wording in founders:
            wording.founder = True
            self._state.put(wording)
        commonest = sorted(founders, key=lambda one: -len(one.voices))
        theme.firm, theme.examples = True, [wording.said.text for wording in commonest]
        self._refresh(theme, ())

    def discount(self, agents: Collection[str]) -> None:
        """Take these agents' support from every theme that is not settled."""
        for theme in list(self.by_id.values()):
            if theme.status in SETTLED or not any(v.agent in agents for v in theme.voices):
                continue
            theme.voices = [voice for voice in theme.voices if voice.agent not in agents]
            self._state.put(theme)
            for wording in self.memory.of_theme(theme.id):
                wording.voices = [voice for voice in wording.voices if voice.agent not in agents]
                self._state.put(wording)
                if not wording.voices:
                    self._forget(wording)

    def expire(self) -> list[Theme]:
        """Forget the themes that nobody has mentioned for long, and return them."""
        stale = [
            theme
            for theme in self.by_id.values()
            if self._turn.now - theme.last_seen
            >= (_STALE if theme.status is ThemeStatus.OPEN else _LONG_STALE)
        ]
        for theme in stale:
            for wording in self.memory.of_theme(theme.id):
                self.memory.remove(wording)
            self._state.delete(Theme, theme.id)
        return stale

    def make_room(self, newest: Wording) -> None:
        """Keep within the limits, without forgetting the newest wording."""
        others = [one for one in self.memory.of_theme(newest.theme) if one is not newest]
        if len(others) >= limits.THEME_WORDINGS:
            self._forget(min(others, key=lambda one: (one.founder, len(one.voices), one.number)))
        if len(self.memory) > limits.SKILL_WORDINGS:
            for wording in self._by_worth()[_KEPT:]:
                if wording is not newest:
                    self._forget(wording)

    def _by_worth(self) -> list[Wording]:
        """Firm themes have first call on half the room. The rest is shared out among agents, so
        that one who floods a skill pushes out only its own wordings."""
        firm: list[Wording] = []
        loose: list[Wording] = []
        for wording in sorted(self._state.all(Wording).values(), key=lambda one: -one.number):
            (firm if self.of(wording).firm else loose).append(wording)
        firm.sort(key=lambda one: (one.founder, self.of(one).last_seen), reverse=True)
        taken: Counter[str] = Counter()

        def turn_of(wording: Wording) -> int:
            agents = self.of(wording).agents
            taken.update(agents)
            return min(taken[agent] for agent in agents)

        return firm[: _KEPT // 2] + sorted(loose, key=turn_of) + firm[_KEPT // 2 :]

    def _forget(self, wording: Wording) -> None:
        """A firm theme goes on counting the agents of a wording that it has no room for."""
        theme = self.of(wording)
        self.memory.remove(wording)
        if theme.firm:
            self._refresh(theme, ())
        else:
            self._part(theme, wording)

    def _part(self, theme: Theme, wording: Wording) -> None:
        theme.mentions -= wording.mentions
        theme.voices = [voice for voice in theme.voices if voice.wording != wording.id]
        staying = self.memory.of_theme(theme.id)
        self._refresh(theme, [voice for one in staying for voice in one.voices])

    def _refresh(self, theme: Theme, voices: Iterable[Voice]) -> None:
        sayings = [wording.said for wording in self.memory.of_theme(theme.id)]
        if not sayings:
            return self._state.delete(Theme, theme.id)
        texts, actions = [said.text for said in sayings], {said.action for said in sayings} - {None}
        theme.action = actions.pop() if len(actions) == 1 else None
        _admit(theme.voices, voices, limits.THEME_AGENTS)
        kept = [text for text in theme.examples if text in texts]
        theme.examples = list(dict.fromkeys(kept + texts))[:_EXAMPLES]
        return self._state.put(theme)

    def _new(self) -> Theme:
        now = self._turn.now
        theme = Theme(id=self._turn.new_id(), examples=[], first_seen=now, last_seen=now)
        self._state.put(theme)
        return theme


def _admit(voices: list[Voice], more: Iterable[Voice], most: int) -> bool:
    """Add the voices of agents that are not there yet. True if there was one."""
    before = len(voices)
    for voice in more:
        if len(voices) < most and voice.agent not in map(_AGENT, voices):
            voices.append(voice)
    return len(voices) > before
