"""Tables for people and JSON for programs. Text is always shown as text."""

import functools
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

import click
import msgspec
from rich.cells import cell_len

from skillstream import Client
from skillstream.client.transport import Progress, no_progress

if TYPE_CHECKING:
    from rich.console import Console

R = TypeVar("R")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[-+$]?[\d,]+(\.\d+)?%?|–")
_UNWRAPPED = 1000
_GUTTER = "   "

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def plain(text: str) -> str:
    """Spell out the characters with which text could drive a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _UNWRAPPED
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


def say(
    text: str = "", *, bold: bool = False, colour: str | None = None, err: bool = False
) -> None:
    click.secho(plain(text), bold=bold or None, fg=colour, err=err)


def cell(value: object) -> str:
    match value:
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.6g}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
    return plain(str(value))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "None.") -> None:
    """Columns of numbers are set to the right. `empty` should say what to do next."""
    cells = [tuple(map(cell, row)) for row in rows]
    if not cells:
        return say(empty)
    columns = list(zip(headers, *cells, strict=True))
    numeric = [all(map(_NUMBER.fullmatch, column[1:])) for column in columns]
    if lines := _unwrapped(columns, numeric):
        click.secho(lines[0], bold=True)
        return click.echo("\n".join(("─" * cell_len(lines[0]), *lines[1:])))
    from rich import box
    from rich.table import Table

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header, right in zip(headers, numeric, strict=True):
        grid.add_column(header, justify="right" if right else "left", overflow="fold")
    for row in cells:
        grid.add_row(*row)
    return console().print(grid)


def _unwrapped(columns: Sequence[Sequence[str]], numeric: Sequence[bool]) -> list[str] | None:
    """A table's lines, unless a cell needs wrapping. Rich takes most of a millisecond a row."""
    widths = [max(map(cell_len, column)) for column in columns]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNWRAPPED
    broken = any("\n" in text or "\t" in text for column in columns for text in column)
    if broken or sum(widths) + len(_GUTTER) * (len(widths) - 1) > room:
        return None

    def padded(text: str, width: int, right: bool) -> str:
        space = " " * (width - cell_len(text))
        return space + text if right else text + space

    return [_GUTTER.join(map(padded, row, widths, numeric)) for row in zip(*columns, strict=True)]


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value)))


@contextmanager
def progress(description: str) -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    import rich.markup
    import rich.progress

    with rich.progress.Progress(
        console=console(stderr=True), transient=True, redirect_stdout=False
    ) as bars:
        task = bars.add_task(rich.markup.escape(plain(description)), total=None)
        yield lambda done: bars.update(task, completed=done, total=1 if done < 1 else None)


def prints(
    show: Callable[[R], object], failed: Callable[[R], object] = lambda _: False
) -> Callable[[Callable[..., R]], Callable[..., None]]:
    """Give a command `--json`, and print its result. It exits 1 if `failed(result)` is true."""

    def decorate(function: Callable[..., R]) -> Callable[..., None]:
        @json_option
        @functools.wraps(function)
        def command(as_json: bool, **arguments: Any) -> None:
            result = function(**arguments)
            (print_json if as_json else show)(result)
            if failed(result):
                raise SystemExit(1)

        return command

    return decorate


def with_client(function: Callable[..., R]) -> Callable[..., R]:
    """Give a command `--workspace`, and a client as its first argument."""

    @click.option("--workspace", help="Default: SKILLSTREAM_WORKSPACE, or the token's.")
    @functools.wraps(function)
    def command(workspace: str | None, **arguments: Any) -> R:
        with Client(workspace=workspace) as client:
            return function(client, **arguments)

    return command
