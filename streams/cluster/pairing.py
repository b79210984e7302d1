"""Pairing a store with its internal topic and its consumer group, which both carry its id."""

import hashlib
import logging
import secrets

from analytics.store import Store
from skillstream.errors import Refused
from skillstream.kafka import KafkaSettings
from streams.cluster.topics import Topics

logger = logging.getLogger(__name__)


def topics_of(store: Store, settings: KafkaSettings, partitions: int) -> Topics:
    """A store that is behind its group has been restored or copied. It takes a new id, and with it
    a group that reads all that the topics still hold."""
    # Of several processes that start at once, only one can create the view.
    store.execute(f"CREATE VIEW IF NOT EXISTS identity AS SELECT '{secrets.token_hex(4)}' AS id")
    id_ = store.frame("SELECT id FROM identity").item()
    topics = Topics(settings, id_, partitions)
    try:
        read = {p: offset for (name, p), offset in topics.committed().items() if name == topics.log}
        stored = _stored_offsets(store, topics.id(topics.log))
    except BaseException:
        topics.close()
        raise
    if all(offset <= stored.get(partition, 0) for partition, offset in read.items()):
        return topics
    topics.close()
    logger.warning("This store is older than Kafka's offsets, so the topics will be read again.")
    # Every process that finds this out arrives at the same id.
    renewed = hashlib.blake2b(id_.encode(), digest_size=4).hexdigest()
    store.execute(f"CREATE OR REPLACE VIEW identity AS SELECT '{renewed}' AS id")
    return topics_of(store, settings, partitions)


def require_unpaired(store: Store) -> None:
    """An engine with no Kafka would take a shared store's partitions away from its workers."""
    if store.frame("EXISTS VIEW identity").item():
        raise Refused(
            "This ClickHouse database belongs to a cluster. "
            "Set SKILLSTREAM_KAFKA too, or set SKILLSTREAM_URL."
        )


def _stored_offsets(store: Store, log: str) -> dict[int, int]:
    rows = store.rows(
        "SELECT partition, max(JSONExtractUInt(position, 'offset')) FROM heads"
        " WHERE JSONExtractString(position, 'log') = {log:String} GROUP BY partition",
        log=log,
    )
    return dict(rows)
