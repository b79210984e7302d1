"""The registry of skills."""

import shlex
import sys
from pathlib import Path

import click
import msgspec

from skillstream import Client
from skillstream.cli.output import cell, plain, prints, say, table, with_client
from skillstream.model.evolution import SHORT_DIGEST
from skillstream.model.skills import (
    Added,
    Experiment,
    Patch,
    SkillDetail,
    SkillSummary,
)
from skillstream.skills import Bundle, diffs, folders
from skillstream.skills.versions import check_name

SKILL_PATH = click.Path(exists=True, path_type=Path)
_DESCRIPTION_CHARACTERS = 60


class Exported(msgspec.Struct):
    name: str
    version: str
    digest: str
    folder: str


def _as_experiment(_: click.Context, __: click.Parameter, text: str | None) -> Experiment | None:
    if text is None:
        return None
    mission, _slash, node = text.rpartition("/")
    if not (mission and node):
        raise click.BadParameter("Write it as MISSION/NODE.")
    return Experiment(mission, node)


experiment_option = click.option(
    "--experiment", metavar="MISSION/NODE", callback=_as_experiment, help="Where it came from."
)


def read_skill(path: Path) -> Bundle:
    return folders.read(path, lambda left_out: say(f"Left out: {left_out}", err=True))


@click.group()
def skill() -> None:
    """Add, read and configure skills."""


def show_added(added: Added) -> None:
    name, version = added.name, added.version
    files = f"{added.files:,} file{'s' * (added.files != 1)}, digest {added.digest[:SHORT_DIGEST]}"
    say(f"{'Added' if added.new else 'Already registered:'} {name} {version} ({files}).")
    if version != added.stable:
        say(f"Agents stay on {added.stable}. To give {version} a canary:")
        say(f"  skillstream evolve propose {shlex.quote(name)} --version {version}")
    if added.ignored_settings:
        unknown = ", ".join(added.ignored_settings)
        say(f"These are not settings, and have no effect: {unknown}.", colour="yellow", err=True)


@skill.command()
@click.argument("path", type=SKILL_PATH)
@click.option("--name", help="Default: the name in the files, or else the folder's.")
@click.option("--version", help="Default: the version in the files, or else 1.0.0.")
@click.option("--parent", help="The version that it was made from. Default: the stable one.")
@click.option("-m", "--summary", default="", help="What it changes.")
@experiment_option
@prints(show_added)
@with_client
def add(
    client: Client,
    path: Path,
    name: str | None,
    version: str | None,
    parent: str | None,
    summary: str,
    experiment: Experiment | None,
) -> Added:
    """Register an Agent Skills folder, a SKILL.md or a .hub file.

    A skill's first version is served at once. A later one is a branch until you propose it.
    """
    bundle = read_skill(path)
    name = name or bundle.name or folders.name_from(path)
    return client.add_skill(bundle, name, version, parent, summary, experiment)


def show_skills(skills: list[SkillSummary]) -> None:
    def brief(text: str) -> str:
        line = " ".join(text.split())
        return (
            line if len(line) <= _DESCRIPTION_CHARACTERS else f"{line[:_DESCRIPTION_CHARACTERS]}…"
        )

    table(
        ("Skill", "Version", "Since", "Canary", "Follows", "Description"),
        (
            (s.name, s.version, s.since, s.canary_version, s.publisher, brief(s.description))
            for s in skills
        ),
        empty="There are no skills yet. Add one with `skillstream skill add PATH`.",
    )


@skill.command("list")
@prints(show_skills)
@with_client
def list_skills(client: Client) -> list[SkillSummary]:
    """List the registered skills."""
    return client.skills()


def show_detail(detail: SkillDetail) -> None:
    version = detail.version
    say(f"{detail.name} {version.id} ({version.status})", bold=True)
    say(detail.description)
    say(f"\nDigest:  {version.digest}")
    say(f"Made:    {cell(version.created_at)}, {version.origin}. {version.summary}".rstrip())
    say(f"Parents: {', '.join(version.parents) or 'none'}\n")
    table(("File", "Bytes"), detail.files.items())
    say(f"\n{detail.instructions.strip()}")


@skill.command()
@click.argument("name")
@click.option("--version", help="Default: the stable version.")
@prints(show_detail)
@with_client
def show(client: Client, name: str, version: str | None) -> SkillDetail:
    """Show a version's facts, files and instructions."""
    return client.show_skill(name, version)


def show_patch(patch: Patch) -> None:
    """A file or a pipe gets the exact bytes; a terminal gets colours and no control codes."""
    if not patch.patch:
        say(f"{patch.old} and {patch.new} do not differ.", err=True)
    elif sys.stdout.isatty():
        for line in patch.patch.removesuffix("\n").replace("\r\n", "\n").split("\n"):
            click.secho(plain(line), fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))
    else:
        click.echo(patch.patch.encode(), nl=False)
    if patch.patch.startswith(diffs.GIT_HEADER):
        say("In a repository, apply it at the top with `git apply --directory=FOLDER`.", err=True)


@skill.command()
@click.argument("name")
@click.argument("versions", nargs=-1, metavar="[[OLD] NEW]")
@prints(show_patch)
@with_client
def diff(client: Client, name: str, versions: tuple[str, ...]) -> Patch:
    """Print a patch that `git apply` takes inside the skill's folder.

    OLD and NEW are versions or drafts. OLD defaults to what NEW was made from, and NEW to the
    newest open draft, or else to the stable version.
    """
    if len(versions) > 2:
        raise click.UsageError("Give at most two versions.")
    *_, old, new = None, None, *versions
    return client.diff_skill(name, old, new)


def show_exported(exported: Exported) -> None:
    say(f"Wrote {exported.name} {exported.version} to {exported.folder}.")


@skill.command()
@click.argument("name")
@click.argument("directory", type=click.Path(file_okay=False, path_type=Path))
@click.option("--version", help="Default: the stable version.")
@prints(show_exported)
@with_client
def export(client: Client, name: str, directory: Path, version: str | None) -> Exported:
    """Write all of a version's files to DIRECTORY/NAME, which must not hold anything yet."""
    content = client.skill_content(name, version)
    folder = directory / check_name(name)
    folders.write(content.bundle, folder)
    return Exported(name, content.version, content.digest, str(folder))


def show_settings(values: dict[str, object]) -> None:
    def shown(name: str, value: object) -> str:
        if isinstance(value, list | tuple):
            return ("\n" if name == "checks" else ", ").join(map(str, value)) or "none"
        return cell(value)

    table(("Setting", "Value"), ((name, shown(name, value)) for name, value in values.items()))


@skill.command()
@click.argument("name")
@click.argument("changes", nargs=-1, metavar="[SETTING=VALUE]...")
@prints(show_settings)
@with_client
def settings(client: Client, name: str, changes: tuple[str, ...]) -> dict[str, object]:
    """Show or change how a skill evolves.

    Separate a list with commas, and repeat checks=COMMAND for each check. An empty value restores
    the default. For example: canary_duration=48 canary_stages=0.1,0.5 manual_approval=true
    """
    values: dict[str, object] = {}
    checks = []
    for change in changes:
        setting, equals, value = change.partition("=")
        if not equals:
            raise click.UsageError(f"Write {change} as SETTING=VALUE.")
        values[setting.replace("-", "_")] = value
        if setting == "checks" and value:
            checks.append(value)
    if checks:
        values["checks"] = checks
    if values:
        return client.configure_skill(name, values).flat()
    return client.show_skill(name).settings.flat()


COMMANDS = (skill,)
