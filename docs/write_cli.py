"""Writes cli.md from the commands themselves: `python -m docs.write_cli`."""

import inspect
from collections.abc import Iterator
from pathlib import Path

import click

from skillstream.cli import root

PAGE = Path(__file__).with_name("cli.md")
_COMMON = {"as_json", "workspace", "help"}
_START = """\
<!-- Written by `python -m docs.write_cli`. Edit the commands, not this page. -->
# The command line

Commands print tables. With `--json` they print one JSON document, and nothing else, on standard
output. `--workspace` overrides `SKILLSTREAM_WORKSPACE`. The exit status is 0 on success, 1 when the
command was refused or any record was rejected, and 2 on wrong usage.

A command calls `SKILLSTREAM_URL` if that is set, or else the process that has the data folder open.
If there is none it opens the folder itself, and finishes what it sets off before it ends.
"""


def _sections(command: click.Command, context: click.Context) -> Iterator[str]:
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            if (child := command.get_command(context, name)) and not child.hidden:
                yield from _sections(child, click.Context(child, context, name))
        return
    name = context.command_path.partition(" ")[2]
    arguments = command.collect_usage_pieces(context)[1:]
    yield f"## `{' '.join([name, *arguments])}`"
    yield inspect.cleandoc(command.help or "").replace("\b\n", "")
    options = [
        record
        for parameter in command.params
        if isinstance(parameter, click.Option) and parameter.name not in _COMMON
        if (record := parameter.get_help_record(context))
    ]
    if options:
        yield "\n".join(f"- `{usage}` {meaning}".rstrip() for usage, meaning in options)


def page() -> str:
    group = root()
    return "\n\n".join([_START.rstrip(), *_sections(group, click.Context(group, None, "s"))]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
