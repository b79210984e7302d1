"""Steering a skill's evolution."""

from pathlib import Path

import click

from skillstream import Client
from skillstream.cli.output import prints, say, table, with_client
from skillstream.cli.skills import SKILL_PATH, experiment_option, read_skill
from skillstream.cli.status import show_draft, show_status
from skillstream.model.core import Event
from skillstream.model.evolution import DraftStatus, DraftSummary
from skillstream.model.skills import Experiment, Version
from skillstream.model.status import Merged, Status

reason_option = click.option("--reason", default="", help="For the record.")
summary_option = click.option("-m", "--summary", default="", help="What it changes.")


@click.group()
def evolve() -> None:
    """See and steer how a skill evolves."""


def _now(client: Client, draft: DraftSummary) -> DraftSummary:
    """The draft as it stands after whatever work has been done on it since."""
    return next(found for found in client.drafts(draft.name) if found.id == draft.id)


def _came_to_nothing(draft: DraftSummary) -> bool:
    return draft.status in (DraftStatus.REJECTED, DraftStatus.DROPPED)


@evolve.command()
@click.argument("name")
@prints(show_status)
@with_client
def status(client: Client, name: str) -> Status:
    """Show a skill's versions, suggestions, drafts, canary and reach."""
    return client.status(name)


@evolve.command()
@click.argument("name")
@click.option("--suggestion", default="", help="Default: the agents' leading suggestions.")
@prints(show_draft, _came_to_nothing)
@with_client
def trigger(client: Client, name: str, suggestion: str) -> DraftSummary:
    """Have a draft written now. Above patch level, it then waits for your approval."""
    return _now(client, client.trigger(name, suggestion))


@evolve.command()
@click.argument("name")
@click.argument("path", type=SKILL_PATH, required=False)
@click.option("--version", help="Its version or, with no PATH, the registered one to propose.")
@click.option("--base", help="The older version that you edited. Only your edit is carried over.")
@summary_option
@prints(show_draft, _came_to_nothing)
@with_client
def propose(
    client: Client,
    name: str,
    path: Path | None,
    version: str | None,
    base: str | None,
    summary: str,
) -> DraftSummary:
    """Send your own version through the checks and a canary."""
    if path is None and version is None:
        raise click.UsageError("Give the PATH of your version, or a registered --version.")
    bundle = read_skill(path) if path else None
    return _now(client, client.propose(name, bundle, version, base, summary))


def show_merged(merged: Merged) -> None:
    if merged.draft is not None:
        return show_draft(merged.draft)
    for conflict in merged.conflicts:
        say(f"Conflict in {conflict.path}", bold=True)
        say(conflict.text.replace("\r\n", "\n"))
    return say(
        "Nothing was merged. Settle the conflicts, and give the files with --from.", err=True
    )


@evolve.command()
@click.argument("name")
@click.argument("parents", nargs=-1, required=True, metavar="VERSION VERSION...")
@click.option("--from", "path", type=SKILL_PATH, help="The merged files, if you have them.")
@click.option("--version", help="Default: the next free one.")
@experiment_option
@summary_option
@prints(show_merged, lambda merged: merged.draft is None or _came_to_nothing(merged.draft))
@with_client
def merge(
    client: Client,
    name: str,
    parents: tuple[str, ...],
    path: Path | None,
    version: str | None,
    experiment: Experiment | None,
    summary: str,
) -> Merged:
    """Merge branches from their common ancestor, and send the result through a canary."""
    bundle = read_skill(path) if path else None
    merged = client.merge(name, parents, bundle, version, experiment, summary)
    return Merged(_now(client, merged.draft)) if merged.draft else merged


@evolve.command()
@click.argument("name")
@click.argument("draft", required=False)
@click.option("--waive-quorum", is_flag=True, help="Do not wait for more agents. It is recorded.")
@click.option("--digest", help="Approve only this content, as `evolve status` names it.")
@prints(show_draft)
@with_client
def approve(
    client: Client, name: str, draft: str | None, waive_quorum: bool, digest: str | None
) -> DraftSummary:
    """Approve a draft, named by its id or version. Default: the only one that waits for you.

    A version that won its canary and is held is promoted. An inconclusive one is promoted too,
    and recorded as unproven. A draft that has been made again needs --digest.
    """
    return _now(client, client.approve(name, draft, waive_quorum, digest))


@evolve.command()
@click.argument("name")
@click.argument("draft", required=False)
@reason_option
@prints(show_draft)
@with_client
def reject(client: Client, name: str, draft: str | None, reason: str) -> DraftSummary:
    """End a draft, and its canary if it has one. Default: the only open draft."""
    return client.reject(name, draft, reason)


def show_served(version: Version) -> None:
    say(f"Agents now get {version.id}{', which is unproven' * version.unproven}.")


@evolve.command()
@click.argument("name")
@click.argument("version")
@reason_option
@prints(show_served)
@with_client
def promote(client: Client, name: str, version: str, reason: str) -> Version:
    """Serve a version that has not won a canary. It is recorded as unproven."""
    return client.promote(name, version, reason)


@evolve.command()
@click.argument("name")
@click.option("--to", required=True, metavar="VERSION", help="A version that has been stable.")
@reason_option
@prints(show_served)
@with_client
def rollback(client: Client, name: str, to: str, reason: str) -> Version:
    """Serve an earlier version again, cancel any canary, and record what failed."""
    return client.roll_back(name, to, reason)


def show_history(events: list[Event]) -> None:
    table(("When", "What", "Who", "Why"), ((e.at, e.kind, e.actor, e.summary) for e in events))


@evolve.command()
@click.argument("name")
@click.option("--limit", default=100, show_default=True)
@prints(show_history)
@with_client
def history(client: Client, name: str, limit: int) -> list[Event]:
    """Show the decisions on a skill, oldest first. With --json, each has its evidence."""
    return client.history(name, limit)


COMMANDS = (evolve,)
