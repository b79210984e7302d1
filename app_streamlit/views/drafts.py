"""A skill's drafts: the change, what the checks found, and the maintainer's decision."""

from functools import partial

import streamlit as st

from analytics import documents
from analytics.skills import Registered
from app_streamlit import controls, markup, words
from app_streamlit.access import Viewer
from app_streamlit.markup import Html, Tone, block, muted, strong
from skillstream.api.evolution import ApproveDraft
from skillstream.cli.status import counted
from skillstream.model.drafting import Review
from skillstream.model.evolution import WAITING, Draft, DraftStatus, DraftSummary
from skillstream.skills import diffs

_CONSEQUENCES = {
    DraftStatus.AWAITING_APPROVAL: "It will go to a canary, and be promoted only if it wins.",
    DraftStatus.PENDING: "It will go to a canary once it has its quorum, or you waive that.",
    DraftStatus.HELD: "It has won its canary. Every agent will get it.",
    DraftStatus.INCONCLUSIVE: "Its canary did not decide. Every agent will get it, as unproven.",
}
_TRIED = (
    *(DraftStatus.CANARY, DraftStatus.HELD),
    *(DraftStatus.PROMOTED, DraftStatus.ROLLED_BACK, DraftStatus.INCONCLUSIVE),
)
_FOR_A_PERSON = (DraftStatus.AWAITING_APPROVAL, DraftStatus.HELD)


def draw(viewer: Viewer, known: Registered) -> None:
    every = documents.read(viewer.store, known.key, Draft).all(Draft)
    if not every:
        return
    ranked = sorted(every.values(), key=_urgency)
    labels = {d.id: f"{d.version or d.id} ({d.status.replace('_', ' ')})" for d in ranked}
    card = controls.card(
        "Draft", f"{sum(d.status.is_open for d in ranked)} open, {len(ranked)} in all"
    )
    with card.header_extras:
        chosen = controls.pick("Draft", "draft", list(labels)[::-1], labels.__getitem__, width=300)
    draft = every[chosen]
    with card:
        left, right = st.columns([2, 3], gap="medium")
        with left:
            _describe(viewer, DraftSummary.of(known.key.name, draft), draft)
            _buttons(viewer, known, draft)
        with right:
            if draft.digest:
                base = known.version(draft.base).digest
                markup.show(markup.diff(_patch(known, viewer.workspace, base, draft.digest)))


def _urgency(draft: Draft) -> tuple[bool, bool, bool, int]:
    status = draft.status
    return status in _FOR_A_PERSON, status is DraftStatus.CANARY, status.is_open, draft.number


@st.cache_resource(max_entries=32, show_spinner=False)
def _patch(_known: Registered, workspace: str, old: str, new: str) -> str:
    return diffs.patch(_known.bundle(old), _known.bundle(new))


def _describe(viewer: Viewer, summary: DraftSummary, draft: Draft) -> None:
    facts = [f"from {draft.origin.replace('_', ' ')}", f"on {draft.base}"]
    facts += [words.relative(draft.updated_at, viewer.now)]
    level = (
        markup.pill(f"{summary.level} change".capitalize(), Tone.QUIET) if summary.level else None
    )
    quorum = None
    if draft.status is DraftStatus.PENDING and summary.quorum:
        agents = f"{summary.agents} of {summary.quorum} agents"
        quorum = markup.meter("Quorum", agents, summary.agents / summary.quorum, Tone.BUSY)
    markup.show(
        block("row", markup.state(draft.status), level, muted(", ".join(facts))),
        block("stack", strong(summary.summary), draft.note),
        quorum,
        _review(draft.review, draft.note) if draft.review else None,
        loose=True,
    )


def _review(review: Review, said: str) -> Html:
    def result(passed: bool) -> Html:
        return markup.state("passed" if passed else "failed")

    runs = [
        (
            block("", run.command, muted(run.detail)),
            *map(result, (run.baseline_passed, run.draft_passed)),
        )
        for run in review.checks
    ]
    doubts = [doubt for doubt in (*review.problems, *review.concerns) if doubt not in said]
    return block(
        "stack",
        muted(f"Checks: {review.verdict}"),
        block(f"callout stack {Tone.BAD}", *doubts) if doubts else None,
        markup.table(("In the sandbox", "Before", "Draft"), runs) if runs else None,
    )


def _buttons(viewer: Viewer, known: Registered, draft: Draft) -> None:
    name = known.key.name
    approvable = draft.status in _CONSEQUENCES and draft.base == known.skill.version
    with st.container(horizontal=True, vertical_alignment="center"):
        if viewer.may(ApproveDraft):
            # A click reads the draft afresh, so it must not count for content that was not drawn.
            yes = f"yes-{draft.id}-{draft.digest}"
            if approvable and st.button("Approve", yes, type="primary", icon=":material/check:"):
                controls.ask(partial(_approve, viewer, name, draft))
            if draft.status.is_open and st.button(
                "Reject", f"no-{draft.id}", icon=":material/close:"
            ):
                controls.ask(partial(_reject, viewer, name, draft))
        if draft.status in _TRIED:
            controls.link("canary", "Its canary", trial=f"{name}@{draft.version}")


@st.dialog("Approve this draft?")
def _approve(viewer: Viewer, name: str, draft: Draft) -> None:
    markup.show(strong(name), draft.summary, muted(_CONSEQUENCES[draft.status]))
    lacking = DraftSummary.of(name, draft).quorum - len(draft.agents)
    with st.form("approve", border=False):
        label = f"Do not wait for its quorum, which needs {counted(lacking, 'more agent')}"
        waive = draft.status in WAITING and lacking > 0 and st.checkbox(label)
        if st.form_submit_button("Yes, approve", type="primary"):
            approve = partial(viewer.client.approve, name, draft.id, waive, draft.digest)
            controls.act(approve, "Approved.")


@st.dialog("Reject this draft?")
def _reject(viewer: Viewer, name: str, draft: Draft) -> None:
    markup.show(strong(name), draft.summary, muted("It ends here, with its canary if it has one."))
    with st.form("reject", border=False):
        reason = st.text_input("Reason", placeholder="For the audit log, and for later drafts")
        if st.form_submit_button("Yes, reject", type="primary"):
            controls.act(partial(viewer.client.reject, name, draft.id, reason), "Rejected.")
