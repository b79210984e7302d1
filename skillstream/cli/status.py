"""`evolve status` for people."""

import shlex

from skillstream.cli.output import cell, say, table
from skillstream.model.evolution import SHORT_DIGEST, DraftStatus, DraftSummary
from skillstream.model.network import Reach, Standing
from skillstream.model.status import Status
from skillstream.model.themes import ThemeStatus

_VERSIONS_SHOWN = 20
_SUGGESTIONS_SHOWN = 5


def show_status(status: Status) -> None:
    say(f"Evolution status: {status.name}\n", bold=True)
    _show_current(status)
    say("\nNext evolution", bold=True)
    say(f"  Status: {status.next_evolution}")
    for draft in status.drafts:
        show_draft(draft, "  ")
    if status.last_draft is not None:
        last = status.last_draft
        say(f"  Last draft: {last.version or last.id}, {last.label}. {last.note}")
        if last.status is DraftStatus.INCONCLUSIVE and last.base == status.current_version:
            say(f"    Serve it unproven: {_approval(last)}")
    _show_suggestions(status)
    say("\nCanary", bold=True)
    for line in status.canary.summary if status.canary else ("No active canary.",):
        say(f"  {line}")
    say("\nPropagation", bold=True)
    for line in (sharing(status), *map(_reach, status.propagation)):
        say(f"  {line}")
    say()
    _show_versions(status)


def show_draft(draft: DraftSummary, indent: str = "") -> None:
    facts = (draft.version, f"{draft.level} change" if draft.level else None, draft.origin)
    about = ", ".join(fact.replace("_", " ") for fact in facts if fact)
    say(f"{indent}Draft {draft.id} ({about}): {draft.label}")
    lines = [draft.summary, draft.note]
    if draft.cost_usd:
        lines.append(f"Written by {draft.drafter} for ${draft.cost_usd:.4f}.")
    if draft.checks:
        lines.append(f"Checks: {draft.checks}")
    if draft.waiting:
        lines.append(f"Held up: {draft.waiting}")
    if draft.status in (DraftStatus.AWAITING_APPROVAL, DraftStatus.HELD):
        lines.append(f"Read it:    {_command('skill diff', draft)}")
        lines.append(f"Approve it: {_approval(draft)}")
    for line in dict.fromkeys(lines):
        say(f"{indent}  {line}")


def _command(words: str, draft: DraftSummary) -> str:
    return f"skillstream {words} {shlex.quote(draft.name)} {draft.id}"


def _approval(draft: DraftSummary) -> str:
    return f"{_command('evolve approve', draft)} --digest {(draft.digest or '')[:SHORT_DIGEST]}"


def _show_current(status: Status) -> None:
    current = status.current
    if current is None:
        say("  Status: UNREGISTERED. Add its files with `skillstream skill add PATH`.")
        return
    say(f"  Current version: {current.id}{' (unproven)' * current.unproven}")
    say(f"  Status: {status.status.upper()}")
    if status.confidence is not None:
        say(
            f"  Confidence: {status.confidence}; its threshold is {status.confidence_threshold:.0%}"
        )
    match current.parents:
        case ():
            say("  Lineage: the first version")
        case (parent,):
            say(f"  Lineage: from {parent} ({current.origin.replace('_', ' ')})")
        case parents:
            say(f"  Lineage: {len(parents)} parents (a merge of {', '.join(parents)})")
    if current.experiment is not None:
        say(f"  Experiment: {current.experiment}")


def _show_suggestions(status: Status) -> None:
    if status.suggestions:
        say("  Top suggestions:")
    for place, theme in enumerate(status.suggestions[:_SUGGESTIONS_SHOWN], start=1):
        counts = f"{counted(theme.agents, 'agent')}, {counted(theme.mentions, 'mention')}"
        fate = ", rejected" * (theme.status is ThemeStatus.REJECTED)
        say(f'    {place}. "{" ".join(theme.text.split())}" ({counts}{fate})')
    if status.suggestions_waiting:
        say(f"  New suggestions are not being read: {status.suggestions_waiting}")


def sharing(status: Status) -> str:
    following = status.following
    if following is None:
        return "Published." if status.published else "Not published."
    latest = following.latest.version.id
    return f"Follows {following.publisher}, which is on {latest} ({following.standing(latest)})."


def _reach(reach: Reach) -> str:
    holders = ((reach.workspaces, "workspace"), (reach.agents, "agent"))
    who = " and ".join(counted(count, noun) for count, noun in holders if count)
    notes = [reach.standing] * (reach.standing is not Standing.CURRENT)
    said = ", ".join(notes + ["that version was rolled back"] * reach.withdrawn)
    return f"{who} on {reach.version}" + (f" ({said})" if said else "")


def _show_versions(status: Status) -> None:
    newest = status.versions[-_VERSIONS_SHOWN:]
    older = status.versions[: -len(newest)]
    shown = [v for v in older if v.version == status.current_version] + newest
    table(
        ("Version", "Status", "Executions", "Successes", "Errors", "Success rate"),
        (
            (
                v.version,
                (v.status or "not registered").replace("_", " "),
                v.executions,
                v.successes,
                v.errors,
                None if v.success_rate is None else f"{v.success_rate:.1%}",
            )
            for v in shown
        ),
    )
    if hidden := len(status.versions) - len(shown):
        say(f"{counted(hidden, 'older version')} left out; --json lists all.")


def counted(count: int, noun: str) -> str:
    return f"{cell(count)} {noun}{'s' * (count != 1)}"
