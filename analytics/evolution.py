"""Where a skill stands, and how it got there."""

from collections.abc import Mapping
from datetime import datetime

from msgspec.structs import replace

from analytics import documents, network, tallies, themes
from analytics.canary.status import status as canary_status
from analytics.confidence import confidence
from analytics.documents import Documents
from analytics.redact import redact
from analytics.store import Store
from skillstream.model.canary import Canary
from skillstream.model.core import Job, Key
from skillstream.model.evolution import Draft, DraftStatus, DraftSummary
from skillstream.model.network import SUBSCRIPTION, Publication, Subscription
from skillstream.model.skills import SETTINGS, SKILL, Skill, SkillSettings, Version, unknown_skill
from skillstream.model.status import Stage, Status, VersionTotals
from skillstream.model.themes import Theme, ThemeStatus, ThemeSummary
from skillstream.skills.versions import order

_SUGGESTIONS = 10
_KINDS = (Skill, SkillSettings, Version, Draft, Theme, Job, Canary, Publication, Subscription)


def status(store: Store, workspace: str, name: str, now: datetime) -> Status:
    """It also answers for a skill that agents report on and that nobody has registered."""
    key = Key.skill(workspace, name)
    found = documents.read(store, key, *_KINDS)
    skill, versions = found.all(Skill).get(SKILL), found.all(Version)
    totals = version_totals(store, workspace, name, versions)
    if not totals:
        raise unknown_skill(name)
    settings = found.all(SkillSettings).get(SETTINGS) or SkillSettings()
    stable = next((t for t in totals if skill and t.version == skill.version), None)
    canary = found.all(Canary).get(skill.candidate.canary) if skill and skill.candidate else None
    live = (theme for theme in found.all(Theme).values() if theme.status is not ThemeStatus.ADOPTED)
    suggestions = themes.ranked(live, _SUGGESTIONS)
    open_drafts, ended = _drafts(name, found)
    reading = found.all(Job).get(themes.READING_JOB)
    following = found.all(Subscription).get(SUBSCRIPTION)
    publications = found.all(Publication).values()
    holders = network.holders(store, key, skill, versions, not publications) if skill else []
    return Status(
        name=name,
        current_version=skill.version if skill else None,
        status=Stage.CANARY if canary else Stage.STABLE if skill else Stage.UNREGISTERED,
        current=versions[skill.version] if skill else None,
        confidence=confidence(stable.executions, stable.successes, stable.errors)
        if stable
        else None,
        confidence_threshold=settings.confidence_threshold,
        versions=totals,
        next_evolution=_next(skill, open_drafts, suggestions, settings),
        drafts=open_drafts,
        last_draft=ended,
        suggestions=suggestions,
        suggestions_waiting=reading.waiting if reading else None,
        canary=canary_status(canary, now) if canary else None,
        published=any(publication.open for publication in publications),
        following=following,
        propagation=network.reach(holders),
    )


def redacted(status: Status) -> Status:
    """For an agent, which may not read the others' reports, and so the secrets in their words."""

    def quoting(draft: DraftSummary) -> DraftSummary:
        return replace(draft, summary=redact(draft.summary))

    return replace(
        status,
        suggestions=[
            replace(theme, text=redact(theme.text), examples=list(map(redact, theme.examples)))
            for theme in status.suggestions
        ],
        drafts=list(map(quoting, status.drafts)),
        last_draft=status.last_draft and quoting(status.last_draft),
    )


def version_totals(
    store: Store, workspace: str, name: str, versions: Mapping[str, Version]
) -> list[VersionTotals]:
    """Every version that is registered or reported on, in the order of semantic versions."""
    counts = tallies.counts(store, workspace, "skill_version", skill=name)
    reported = counts.select("skill_version", "executions", "successes", "errors").rows()
    figures = dict.fromkeys(versions, (0, 0, 0)) | {row[0]: row[1:] for row in reported}
    return [
        VersionTotals(
            version=label,
            status=versions[label].status if label in versions else None,
            executions=executions,
            successes=successes,
            errors=errors,
            success_rate=successes / (executions - errors) if executions > errors else None,
        )
        for label, (executions, successes, errors) in sorted(
            figures.items(), key=lambda item: order(item[0])
        )
    ]


def drafts(store: Store, workspace: str, name: str) -> list[DraftSummary]:
    """A skill's drafts, oldest first."""
    found = documents.read(store, Key.skill(workspace, name), Skill, Draft, Job)
    if not found.all(Skill):
        raise unknown_skill(name)
    return _summaries(name, sorted(found.all(Draft).values(), key=lambda d: d.number), found)


def _summaries(name: str, some: list[Draft], found: Documents) -> list[DraftSummary]:
    waiting = {job.id: job.waiting for job in found.all(Job).values()}
    return [DraftSummary.of(name, draft, waiting.get(draft.job)) for draft in some]


def _drafts(name: str, found: Documents) -> tuple[list[DraftSummary], DraftSummary | None]:
    """The open ones, and the one that ended last."""
    every = sorted(found.all(Draft).values(), key=lambda draft: draft.number)
    ended = (draft for draft in every if not draft.status.is_open)
    last = max(ended, key=lambda draft: (draft.updated_at, draft.number), default=None)
    open_drafts = [draft for draft in every if draft.status.is_open]
    return _summaries(name, open_drafts, found), DraftSummary.of(name, last) if last else None


def _next(
    skill: Skill | None,
    open_drafts: list[DraftSummary],
    suggestions: list[ThemeSummary],
    settings: SkillSettings,
) -> str:
    if skill is None:
        return "NONE (the skill is not registered)"
    if skill.publisher is not None:
        return f"NONE (it evolves in {skill.publisher})"
    if open_drafts:
        furthest = max(open_drafts, key=lambda d: (list(DraftStatus).index(d.status), d.agents))
        return furthest.label
    gathering = (ThemeStatus.OPEN, ThemeStatus.CONFIRMING)
    agents = max((theme.agents for theme in suggestions if theme.status in gathering), default=0)
    return f"COLLECTING ({agents}/{settings.suggestion_threshold} agents agree on a suggestion)"
