"""Publishing, following, and who holds which version."""

from analytics import bundles, documents, network
from app_server.dispatch import Call
from app_server.routes.skills import registered, settings_in
from processors.network import commands
from skillstream.api import network as api
from skillstream.errors import Refused
from skillstream.model.core import Key
from skillstream.model.network import (
    SUBSCRIPTION,
    Edition,
    Holder,
    Installation,
    Publication,
    Subscription,
    Update,
    not_followed,
    not_published,
)


def publish(call: Call, request: api.Publish) -> Publication:
    return call.ask(Key.skill(call.workspace, request.name), commands.SetPublished(request.open))


def propagate(call: Call, request: api.Propagate) -> Subscription:
    store, key = call.services.store, Key.skill(call.workspace, request.name)
    known = documents.get(store, key, Subscription, SUBSCRIPTION)
    if known is not None and request.publisher in (None, known.publisher):
        publisher, edition = known.publisher, known.latest
    else:
        publisher, edition = _offered(call, request)
    follow = commands.Follow(
        publisher=publisher,
        edition=edition,
        private_seq=network.last_seq(store, key) if request.contribute_to_global else 0,
        auto_update=request.auto_update,
        contribute_to_global=request.contribute_to_global,
    )
    return call.ask(key, follow)


def _offered(call: Call, request: api.Propagate) -> tuple[str, Edition]:
    offers = {
        key.workspace: edition
        for key, edition in network.published(call.services.store, call.workspace).items()
        if key.name == request.name and request.publisher in (None, key.workspace)
    }
    if not offers:
        raise not_published(request.name, request.publisher)
    if len(offers) > 1:
        raise Refused(f"{', '.join(offers)} each publish {request.name}. Name one with --from.")
    return offers.popitem()


def pin(call: Call, request: api.Pin) -> Subscription:
    key = Key.skill(call.workspace, request.name)
    return call.ask(key, commands.SetPinned(True, request.version))


def unpin(call: Call, request: api.Unpin) -> Subscription:
    return call.ask(Key.skill(call.workspace, request.name), commands.SetPinned(False))


def unfollow(call: Call, request: api.Unfollow) -> Subscription:
    known = registered(call, request.name)
    if known.skill.publisher is None:
        raise not_followed(request.name)
    digests = frozenset(version.digest for version in known.versions.values())
    for digest in digests:
        bundles.put(known.store, call.workspace, known.bundle(digest))
    settings, _ = settings_in(known.bundle(known.skill.digest), None)
    left = call.ask(known.key, commands.Leave(digests, settings))
    call.ask(Key.skill(left.publisher, request.name), commands.Dismiss(call.workspace))
    return left


def list_updates(call: Call, _: api.ListUpdates) -> list[Update]:
    return network.updates(call.services.store, call.workspace)


def list_holders(call: Call, query: api.ListHolders) -> list[Holder]:
    known = registered(call, query.name)
    return network.holders(known.store, known.key, known.skill, known.versions)


def note_sync(call: Call, request: api.NoteSync) -> Installation:
    synced = commands.Synced(
        agent=call.agent(request.agent_id), skills=request.skills, auto_update=request.auto_update
    )
    return call.ask(Key.fleet(call.workspace), synced)


HANDLERS = (publish, propagate, pin, unpin, unfollow, list_updates, list_holders, note_sync)
