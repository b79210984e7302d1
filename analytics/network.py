"""Who holds which version. Of another workspace, only what it has published or subscribed to."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime

import msgspec
import polars as pl

from analytics import documents
from analytics.store import Store
from skillstream.model.core import Key
from skillstream.model.network import (
    Edition,
    Holder,
    Installed,
    Publication,
    Reach,
    Standing,
    Subscription,
    Update,
)
from skillstream.model.skills import Skill, Version
from skillstream.skills.versions import order

_OF_SKILL = "workspace = {workspace:String} AND skill_name = {name:String}"


def holders(
    store: Store, key: Key, skill: Skill, versions: Mapping[str, Version], private: bool = False
) -> list[Holder]:
    """The workspaces that follow this one's skill, then this workspace's agents that hold it.

    `private` says that it has never been published, which saves a query.
    """
    workspace, name = key.workspace, key.name
    followers = [] if private else _subscriptions(store, workspace, name)
    withdrawn = {version.id for version in versions.values() if version.is_withdrawn}
    workspaces = [
        Holder(
            workspace=follower,
            version=subscription.version,
            standing=subscription.standing(skill.version),
            withdrawn=subscription.version in withdrawn,
            auto_update=subscription.auto_update,
            installed_at=subscription.installed_at,
            last_sync=subscription.last_sync,
        )
        for follower, subscription in followers
    ]
    agents = [
        Holder(
            workspace=workspace,
            agent=agent,
            version=installed.version,
            standing=Standing.of(installed.version == skill.version, auto_update),
            withdrawn=installed.version in withdrawn,
            auto_update=auto_update,
            installed_at=installed.installed_at,
            last_sync=last_sync,
        )
        for agent, installed, auto_update, last_sync in _installations(store, workspace, name)
    ]
    return workspaces + agents


def reach(found: Iterable[Holder]) -> list[Reach]:
    """Holders counted by version and standing, the newest version first."""
    counts = Counter((h.version, h.standing, h.withdrawn, h.agent is None) for h in found)
    groups = sorted({group[:3] for group in counts}, key=lambda group: group[1])
    groups.sort(key=lambda group: order(group[0]), reverse=True)
    return [
        Reach(
            version=version,
            standing=standing,
            withdrawn=withdrawn,
            workspaces=counts[version, standing, withdrawn, True],
            agents=counts[version, standing, withdrawn, False],
        )
        for version, standing, withdrawn in groups
    ]


def updates(store: Store, workspace: str) -> list[Update]:
    """The skills that this workspace follows, then those that others publish."""
    followed = [
        Update(
            name=key.name,
            publisher=subscription.publisher,
            description=subscription.latest.version.description,
            available=subscription.latest.version.id,
            installed=subscription.version,
            standing=subscription.standing(subscription.latest.version.id),
            withdrawn=subscription.version in subscription.latest.withdrawn,
            contribute_to_global=subscription.contribute_to_global,
            last_sync=subscription.last_sync,
        )
        for key, subscription in documents.across(store, Subscription, workspace)
    ]
    known = {Key.skill(update.publisher, update.name) for update in followed}
    others = [
        Update(
            name=key.name,
            publisher=key.workspace,
            description=edition.version.description,
            available=edition.version.id,
        )
        for key, edition in published(store, workspace).items()
        if key not in known
    ]
    return followed + others


def published(store: Store, reader: str) -> dict[Key, Edition]:
    """What the workspaces other than `reader` publish."""
    return {
        key: publication.latest
        for key, publication in documents.across(store, Publication, None)
        if publication.open and key.workspace != reader
    }


def last_seq(store: Store, key: Key) -> int:
    """The commit that brought a skill's newest record, or 0."""
    ((seq,),) = store.rows(
        f"SELECT max(seq) FROM records WHERE {_OF_SKILL}", workspace=key.workspace, name=key.name
    )
    return int(seq)


def shareable(store: Store, key: Key, after: int, about: int) -> pl.DataFrame:
    """About so many of a skill's next records, in whole commits, as text and with their `seq`.

    These columns are all that can leave a workspace.
    """
    return store.frame(
        "SELECT seq, type, id, toString(toUnixTimestamp64Milli(ts)) AS ts, skill_version, result,"
        " platform, toString(duration_ms) AS duration_ms, toString(cost_usd) AS cost_usd,"
        " improvement, improvement_action, assignment, canary"
        f" FROM records WHERE {_OF_SKILL} AND seq > {{after:UInt64}}"
        " ORDER BY seq LIMIT {about:UInt32} WITH TIES",
        workspace=key.workspace,
        name=key.name,
        after=after,
        about=about,
    )


def _subscriptions(store: Store, publisher: str, name: str) -> list[tuple[str, Subscription]]:
    rows = store.rows(
        "SELECT workspace, body FROM documents WHERE collection = 'Subscription'"
        " AND name = {name:String} AND JSONExtractString(body, 'publisher') = {publisher:String}"
        " ORDER BY workspace",
        name=name,
        publisher=publisher,
    )
    decode = msgspec.json.Decoder(Subscription).decode
    return [(workspace, decode(body)) for workspace, body in rows]


def _installations(
    store: Store, workspace: str, name: str
) -> list[tuple[str, Installed, bool, datetime]]:
    rows = store.rows(
        "SELECT id, JSONExtractRaw(body, 'skills', {name:String}) AS held,"
        " JSONExtractBool(body, 'auto_update'), JSONExtractString(body, 'last_sync')"
        " FROM documents WHERE collection = 'Installation' AND workspace = {workspace:String}"
        " AND held != '' ORDER BY id",
        name=name,
        workspace=workspace,
    )
    return [
        (agent, msgspec.json.decode(held, type=Installed), bool(auto), datetime.fromisoformat(at))
        for agent, held, auto, at in rows
    ]
