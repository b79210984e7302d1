"""The states of a worker's keys: loaded when needed, held within a bound, written on change."""

from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from analytics.documents import among
from analytics.store import Store
from processors.state import Address, State
from skillstream.model.core import Key

CACHED_BYTES = 128 * 1024**2
_OVERHEAD_BYTES = 200


@dataclass
class _Entry:
    bodies: dict[Address, str] = field(default_factory=dict)
    """The documents as they stood after the last turn that went through."""
    slots: dict[Address, int] = field(default_factory=dict)
    state: State | None = None


class States:
    """Must be thrown away if a commit fails, since it then holds what the store does not."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries: OrderedDict[Key, _Entry] = OrderedDict()
        self._changed: defaultdict[Key, set[Address]] = defaultdict(set)
        self._bytes = 0

    def load(self, keys: Collection[Key]) -> None:
        """Fetch those that are not in memory, in one query."""
        missing = {key: _Entry() for key in keys if key not in self._entries}
        if not missing:
            return
        for *key, collection, id_, body, slot in self._store.rows(
            "SELECT workspace, scope, name, collection, id, body, slot FROM document_slots"
            f" WHERE collection != 'Reply' AND {among(missing)}"
        ):
            entry = missing[Key(*key)]
            entry.slots[collection, id_] = slot
            self._set(entry, (collection, id_), body)
        self._entries.update(missing)
        self._bytes += _OVERHEAD_BYTES * len(missing)

    def __getitem__(self, key: Key) -> State:
        self.load([key])
        self._entries.move_to_end(key)
        entry = self._entries[key]
        if entry.state is None:
            entry.state = State(item for item in entry.bodies.items() if item[1])
        return entry.state

    def keep(self, key: Key) -> None:
        """Accept what a turn did to the state."""
        entry = self._entries[key]
        for address, body in list(self[key].take_changes()):
            if entry.bodies.get(address, "") != body:
                self._set(entry, address, body)
                self._changed[key].add(address)

    def undo(self, key: Key) -> None:
        """Forget what a turn did to the state."""
        self._entries[key].state = None

    def take_changes(self) -> Iterator[tuple[Key, Address, int, str]]:
        """Each document to write, with its slot. Afterwards the least used keys are let go."""
        while self._changed:
            key, addresses = self._changed.popitem()
            entry = self._entries[key]
            for address in addresses:
                entry.slots[address] = 1 - entry.slots.get(address, 1)
                yield key, address, entry.slots[address], entry.bodies[address]
        while self._bytes > CACHED_BYTES and len(self._entries) > 1:
            _, entry = self._entries.popitem(last=False)
            self._bytes -= sum(map(len, entry.bodies.values()))
            self._bytes -= _OVERHEAD_BYTES * (len(entry.bodies) + 1)

    def _set(self, entry: _Entry, address: Address, body: str) -> None:
        before = entry.bodies.get(address)
        self._bytes += len(body) + (_OVERHEAD_BYTES if before is None else -len(before))
        entry.bodies[address] = body
