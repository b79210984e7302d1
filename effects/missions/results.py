"""Checking a result and storing its files, before its mission is told."""

from collections.abc import Mapping

import msgspec

from analytics import missions, missions_snapshots
from analytics.store import Store
from processors.missions.commands import Complete, Holder
from skillstream import limits
from skillstream.api.missions import CompleteNode
from skillstream.errors import Refused, TooLarge
from skillstream.model.core import Key


def as_command(store: Store, workspace: str, result: CompleteNode, holder: Holder) -> Complete:
    if len(msgspec.json.encode((result.config, result.metrics))) > limits.NODE_DETAIL_BYTES:
        raise TooLarge(
            f"A node's config and metrics have at most {limits.NODE_DETAIL_BYTES:,} bytes. "
            "Send the rest as files."
        )
    return Complete(
        node=result.node,
        holder=holder,
        metric=result.metric,
        cost_usd=result.cost_usd,
        summary=" ".join(result.summary.split()),
        error=" ".join(result.error.split()).rstrip("."),
        metrics=result.metrics,
        config=result.config,
        snapshot=_store(store, workspace, result) if result.files else None,
        minutes=result.minutes,
    )


def _store(store: Store, workspace: str, result: CompleteNode) -> str:
    key = Key.mission(workspace, result.mission)
    mission, (node,) = missions.with_nodes(store, key, [result.node])
    parent = missions_snapshots.get(store, workspace, node.snapshot)
    changes: Mapping[str, bytes | None] = {
        path: content for path, content in result.files.items() if content != parent.files.get(path)
    }
    harness = mission.plan.harness
    if harness and (locked := harness.locked(changes)):
        raise Refused(f"An experiment may not change {locked}. Send its result without that file.")
    return missions_snapshots.amend(store, workspace, parent, changes)
