"""Sending records, and looking after the rejected ones."""

from pathlib import Path
from typing import get_args

import click

from skillstream import Client
from skillstream.api.intake import Ingest
from skillstream.cli.files import FILE, file_options, on_disk, pairs
from skillstream.cli.output import (
    json_option,
    print_json,
    prints,
    progress,
    say,
    table,
    with_client,
)
from skillstream.cli.tuning import keep_freed_memory
from skillstream.model.intake import FileOptions, Receipt, Rejection
from skillstream.records import Action, Outcome, Result, json_schema


def show_receipt(receipt: Receipt) -> None:
    for rejection in receipt.rejections:
        say(f"{rejection.origin}: {rejection.reason}", err=True)
    counted = f"{receipt.accepted:,} accepted, {receipt.duplicates:,} duplicates"
    say(f"{counted}, {receipt.rejected:,} rejected.")
    if receipt.rejected:
        say("The rejected records are kept: see `skillstream rejected list`.", err=True)


prints_receipt = prints(show_receipt, failed=lambda receipt: receipt.rejected)


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@json_option
@with_client
@file_options
def ingest(client: Client, files: tuple[str, ...], options: FileOptions, as_json: bool) -> None:
    """Store the records in files. `-` is standard input.

    Reads JSON Lines, JSON, CSV, TSV and Parquet, gzipped or not. A file ingested again adds only
    the rows that it has gained. It stops at a file that is refused, and counts those before it.
    """
    keep_freed_memory()
    receipts: list[Receipt] = []
    try:
        for name in files:
            with on_disk(name) as path, progress(name) as advance:
                lasting_name = str(path.resolve()) if path == Path(name) else None
                receipts.append(client.call(Ingest(str(path), lasting_name, options), advance))
    finally:
        if receipts:
            (print_json if as_json else show_receipt)(sum(receipts, Receipt()))
        if unread := files[len(receipts) + 1 :]:
            say(f"Not read: {', '.join(unread)}.", err=True)
    if any(receipt.rejected for receipt in receipts):
        raise SystemExit(1)


@click.command()
@click.argument("skill_name", metavar="NAME")
@click.option("--version", "skill_version", required=True, help="The version that was run.")
@click.option("--agent", "agent_id", required=True, help="Who ran it.")
@click.option("--result", required=True, type=click.Choice(get_args(Result), case_sensitive=False))
@click.option("--improvement", help="A suggestion for the skill.")
@click.option(
    "--action", "improvement_action", type=click.Choice(get_args(Action)), help="What it asks for."
)
@click.option("--outcome", type=click.Choice(get_args(Outcome)), help="An inferred trust signal.")
@click.option("--assignment", help="The canary assignment that this settles.")
@click.option("--id", help="Makes a retry count once.")
@click.option("--ts", help="When. Default: now.")
@click.option("--platform")
@click.option("--llm")
@click.option("--task")
@click.option("--project")
@click.option("--duration-ms", type=float)
@click.option("--cost-usd", type=float)
@click.option("--error")
@click.option("--note")
@prints_receipt
@with_client
def report(client: Client, **fields: str | float | None) -> Receipt:
    """Report one execution of a skill."""
    return client.send([{name: value for name, value in fields.items() if value is not None}])


@click.command()
def schema() -> None:
    """Print the JSON Schema of a record."""
    print_json(json_schema())


@click.group()
def rejected() -> None:
    """List records that could not be counted, or send them again."""


def show_rejections(rejections: list[Rejection]) -> None:
    rows = ((r.id, r.at, r.origin, r.reason) for r in rejections)
    table(("Id", "When", "From", "Reason"), rows, empty="No record has been rejected.")


@rejected.command("list")
@click.option("--limit", default=50, show_default=True)
@prints(show_rejections)
@with_client
def list_rejected(client: Client, limit: int) -> list[Rejection]:
    """The newest rejected records. With --json, each comes with its text."""
    return client.rejected(limit)


@rejected.command()
@click.argument("ids", nargs=-1)
@click.option(
    "--set", "fields", multiple=True, callback=pairs, metavar="FIELD=VALUE", help="Correct a field."
)
@prints_receipt
@with_client
def retry(client: Client, ids: tuple[str, ...], fields: dict[str, str]) -> Receipt:
    """Send rejected records again: those named, or all."""
    return client.retry_rejected(ids, fields)


COMMANDS = (ingest, report, schema, rejected)
