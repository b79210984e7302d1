"""A skill's versions: their totals, their lineage, who holds them, and rolling back."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from graphlib import TopologicalSorter

import polars as pl
import streamlit as st

from analytics.skills import Registered
from app_streamlit import charts, controls, markup, words
from app_streamlit.access import Viewer
from app_streamlit.charts import BLUE, GREY, ORANGE, VIOLET, layer
from app_streamlit.markup import Tone, muted, strong
from skillstream.api.evolution import RollBackTo
from skillstream.cli.status import sharing
from skillstream.model.skills import Version
from skillstream.model.status import Status

_GENERATIONS = 9
_LISTED = 100
_COLOURS = {Tone.GOOD: BLUE, Tone.BAD: ORANGE, Tone.BUSY: VIOLET, Tone.QUIET: GREY}


def draw(viewer: Viewer, status: Status, known: Registered | None) -> None:
    _totals(viewer, status, known)
    if known:
        left, right = st.columns([3, 2])
        with left, controls.card("Lineage", "Each version, from its parents"):
            _lineage(list(known.versions.values()))
        with right, controls.card("Propagation", "Who holds which version"):
            _propagation(status)


def _totals(viewer: Viewer, status: Status, known: Registered | None) -> None:
    fields = ("version", "status", "executions", "successes", "errors", "success_rate")
    card = controls.card("Versions", versions=controls.frame_of(status.versions, *fields))
    registered = known.versions if known else {}
    rows = [
        (
            *(strong(v.version), markup.state(v.status or "not registered")),
            registered[v.version].summary if v.version in registered else "",
            *(v.executions, v.successes, v.errors, words.percent(v.success_rate)),
        )
        for v in status.versions[::-1][:_LISTED]
    ]
    headers = ("Version", "Status", "Change", ">Executions", ">Successes", ">Errors", ">Success")
    with card:
        markup.show(markup.table(headers, rows))
    earlier = [
        version.id
        for version in sorted(registered.values(), key=lambda v: v.created_at, reverse=True)
        if version.promoted_at and version.id != status.current_version and not version.is_withdrawn
    ]
    allowed = earlier and viewer.may(RollBackTo) and not status.following
    if allowed and card.header_extras.button("Roll back", icon=":material/undo:"):
        controls.ask(partial(_roll_back, viewer, status.name, earlier))


@st.dialog("Roll back?")
def _roll_back(viewer: Viewer, name: str, earlier: list[str]) -> None:
    markup.show(strong(name), muted("Every agent gets that version again, and any canary ends."))
    with st.form("roll-back", border=False):
        to = st.selectbox("To version", earlier)
        reason = st.text_input("Reason", placeholder="For the audit log")
        if st.form_submit_button("Yes, roll back", type="primary"):
            controls.act(partial(viewer.client.roll_back, name, to, reason), "Rolled back.")


def _places(versions: Sequence[Version]) -> pl.DataFrame:
    """A column for each generation. The versions that were served make up the top line."""
    parents = {version.id: version.parents for version in versions}
    generation: dict[str, int] = {}
    for label in TopologicalSorter(parents).static_order():
        generation[label] = max((generation[p] + 1 for p in parents.get(label, ())), default=0)
    taken: Counter[int] = Counter()
    rows = []
    for v in sorted(versions, key=lambda v: (v.promoted_at is None, v.created_at)):
        x, said = generation[v.id], v.status.replace("_", " ")
        rows.append((v.id, said, v.origin.replace("_", " "), v.summary, v.parents, x, taken[x]))
        taken[x] += 1
    schema = dict.fromkeys(("version", "status", "origin", "change"), pl.String())
    places = {"parent": pl.List(pl.String), "x": pl.Int64(), "y": pl.Int64()}
    return pl.DataFrame(rows, {**schema, **places}, orient="row")


def _lineage(versions: Sequence[Version]) -> None:
    every = _places(versions)
    nodes = every.filter(pl.col("x") > pl.max("x") - _GENERATIONS)
    ends = nodes.select(parent="version", x2="x", y2="y")
    edges = nodes.select("x", "y", "parent").explode("parent").join(ends, "parent")
    first, last, lanes = nodes.select(first=pl.min("x"), last=pl.max("x"), y=pl.max("y")).row(0)
    x = charts.number("x", domain=[first - 0.5, last + 0.5], nice=False) | {"axis": None}
    y = charts.number("y", domain=[lanes + 0.5, -0.5], nice=False) | {"axis": None}
    tones = {status: _COLOURS[markup.tone_of(status)] for status in nodes["status"]}
    at = {"x": x, "y": y, "color": charts.colours("status", tones, legend=False)}
    tip = charts.tips("version", "status", "origin", "change")
    label = {"fontSize": 14, "fontWeight": 600, "dy": -20, "limit": 110}
    charts.draw(
        "The graph of the skill's versions",
        50 + 72 * (lanes + 1),
        layer("edges", "rule", {"color": GREY}, x=x, y=y, x2={"field": "x2"}, y2={"field": "y2"}),
        layer("nodes", "circle", {"size": 260, "opacity": 1}, **at, tooltip=tip),
        layer("nodes", "text", label, **at, text={"field": "version"}),
        layer("nodes", "text", {"dy": 20, "fontSize": 12}, **at, text={"field": "status"}),
        nodes=nodes.drop("parent"),
        edges=edges,
    )
    if len(nodes) < len(every):
        st.caption(f"The last {_GENERATIONS} generations. `skillstream learn lineage` has all.")


def _propagation(status: Status) -> None:
    rows = [
        (
            *(
                strong(reach.version),
                markup.state("rolled_back" if reach.withdrawn else reach.standing),
            ),
            *(reach.workspaces, reach.agents),
        )
        for reach in status.propagation
    ]
    headers = ("Version", "Standing", ">Workspaces", ">Agents")
    markup.show(sharing(status), markup.table(headers, rows) if rows else None)
    if not rows:
        st.caption(
            "Workspaces that follow it, and agents that `skillstream sync`, are listed here."
        )
