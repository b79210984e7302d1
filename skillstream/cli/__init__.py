"""The command line. The server's commands join it through an entry point."""

import atexit
import gc
import logging
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

import click

from skillstream import __version__
from skillstream.cli.index import INDEX, Index
from skillstream.errors import SkillstreamError


class _Root(click.Group):
    """Imports a command when it is named. Groups of one name merge."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({name for index in self._indexes.values() for name in index})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands:
            for part in self._parts(cmd_name):
                known = self.commands.setdefault(cmd_name, part)
                if isinstance(known, click.Group) and isinstance(part, click.Group):
                    known.commands.update(part.commands)
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        listed = (item for index in self._indexes.values() for item in index.items())
        with formatter.section("Commands"):
            formatter.write_dl(sorted((name, line) for name, (_, line) in listed if line))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SkillstreamError as error:
            from skillstream.cli.output import plain

            raise click.ClickException(plain(str(error))) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from error

    @cached_property
    def _indexes(self) -> dict[str, Index]:
        server = entry_points(group="skillstream.server", name="commands")
        return {__name__: INDEX} | {entry.value: entry.load().INDEX for entry in server}

    def _parts(self, name: str) -> Iterator[click.Command]:
        for package, index in self._indexes.items():
            modules, _ = index.get(name, ("", ""))
            for module in modules.split():
                commands = import_module(f"{package}.{module}").COMMANDS
                yield from (command for command in commands if command.name == name)


def root() -> click.Group:
    group = _Root(
        "skillstream",
        help="Let a fleet of AI agents improve its skills safely. Start with `skillstream demo`.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    return click.version_option(__version__)(group)


def main() -> None:
    # Searching the modules for cycles, as they load and again at the end, took a quarter of a run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("urllib3").setLevel(logging.ERROR)
    logging.getLogger("clickhouse_connect").setLevel(logging.ERROR)
    # While a broker is down these say so ten times a second; Skillstream says it once.
    for library in ("aiokafka", "faust", "kafka", "mode"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    root()()
