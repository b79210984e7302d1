"""Reading the committed state of skills, missions and workspaces."""

from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

import msgspec

from analytics.store import Store, many
from skillstream.model.core import Document, Key

D = TypeVar("D", bound=Document)


class Documents:
    """Some of one key's documents, as they stood at one instant."""

    def __init__(self, rows: Sequence[tuple[str, str]]) -> None:
        self._rows = rows

    def all(self, kind: type[D]) -> dict[str, D]:
        decode = msgspec.json.Decoder(kind).decode
        found = (decode(body) for collection, body in self._rows if collection == kind.__name__)
        return {document.id: document for document in found}


def read(
    store: Store, key: Key, *kinds: type[Document], ids: Sequence[str] | None = None
) -> Documents:
    """One key's documents of these kinds, in one query."""
    rows = store.rows(
        "SELECT collection, body FROM documents WHERE collection IN {kinds:Array(String)}"
        " AND workspace = {workspace:String} AND scope = {scope:String} AND name = {name:String}"
        + ("" if ids is None else f" AND id IN {many(ids)}"),
        kinds=[kind.__name__ for kind in kinds],
        **msgspec.structs.asdict(key),
    )
    return Documents(rows)


def read_each(
    store: Store, keys: Collection[Key], *kinds: type[Document], ids: Sequence[str]
) -> dict[Key, Documents]:
    """`read` for several keys, in one query."""
    found: dict[Key, list[tuple[str, str]]] = {key: [] for key in keys}
    for *key, collection, body in store.rows(
        "SELECT workspace, scope, name, collection, body FROM documents"
        f" WHERE collection IN {{kinds:Array(String)}} AND {among(keys)} AND id IN {many(ids)}",
        kinds=[kind.__name__ for kind in kinds],
    ):
        found[Key(*key)].append((collection, body))
    return {key: Documents(rows) for key, rows in found.items()}


def among(keys: Iterable[Key]) -> str:
    """The condition that a row belongs to one of these."""
    listed = many(list(map(msgspec.structs.astuple, keys)), "Tuple(String, String, String)")
    return f"(workspace, scope, name) IN {listed}"


def get(store: Store, key: Key, kind: type[D], id_: str) -> D | None:
    return read(store, key, kind, ids=[id_]).all(kind).get(id_)


def across(
    store: Store, kind: type[D], workspace: str | None, id_: str | None = None
) -> list[tuple[Key, D]]:
    """The documents of one kind in a workspace or, with None, in every workspace."""
    rows = store.rows(
        "SELECT workspace, scope, name, body FROM documents WHERE collection = {kind:String}"
        + ("" if workspace is None else " AND workspace = {workspace:String}")
        + ("" if id_ is None else " AND id = {id:String}")
        + " ORDER BY workspace, scope, name, id",
        kind=kind.__name__,
        workspace=workspace,
        id=id_,
    )
    decode = msgspec.json.Decoder(kind).decode
    return [(Key(*key), decode(body)) for *key, body in rows]
