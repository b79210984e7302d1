"""Selections that live in the link, tables with their downloads, and actions."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import msgspec
import polars as pl
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from app_streamlit import markup
from app_streamlit.markup import Tone
from skillstream.errors import SkillstreamError
from skillstream.model.core import DEFAULT_WORKSPACE

PAGES = "pages"
_DIALOG, _DONE = "dialog", "done"
_SUBJECTS = ("workspace", "skill", "trial", "persona", "mission")
_PERIODS = {"24h": 1, "7d": 7, "30d": 30, "All": None}
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"


def header(title: str) -> DeltaGenerator:
    """A page's title. Its controls go in the container that this gives."""
    row = st.container(horizontal=True, vertical_alignment="center")
    row.title(title, anchor=False)
    return row


def pick(
    label: str,
    name: str,
    options: Sequence[str],
    shown: Callable[[str], str] = str,
    width: int | None = None,
) -> str:
    """A choice that is kept in the link as `name`. A `width` is for a bar of controls."""
    chosen = _settled(name, options, options[0])
    st.selectbox(
        label,
        options,
        format_func=shown,
        width=width or "stretch",
        label_visibility="collapsed" if width else "visible",
        **_linked(name, chosen),
    )
    return chosen


def names(name: str, scope: str, read: Callable[[], list[str]]) -> list[str]:
    """The options of a choice that are slow to list. The link's, if new, is not kept waiting."""
    kept = _names(name, scope, read)
    if not kept or st.query_params.get(name, kept[0]) not in kept:
        _names.clear(name, scope, read)
        return _names(name, scope, read)
    return kept


@st.cache_resource(ttl=30, max_entries=100, show_spinner=False)
def _names(name: str, scope: str, _read: Callable[[], list[str]]) -> list[str]:
    return _read()


def switch(name: str, options: Sequence[str], default: str | None = None) -> str:
    """One of a few fixed choices, kept in the link."""
    chosen = _settled(name, options, default or options[0])
    st.segmented_control(
        name, options, required=True, label_visibility="collapsed", **_linked(name, chosen)
    )
    return chosen


def search(label: str, name: str) -> str:
    """Some text, kept in the link."""
    text = st.query_params.get(name, "")
    box = {"placeholder": label, "width": 220, **_linked(name, text)}
    st.text_input(label, label_visibility="collapsed", **box)
    return text.strip()


def _settled(name: str, options: Sequence[str], default: str) -> str:
    """What a page is about goes into its link unasked, since the default moves with the data.

    Streamlit's own binding would leave it out.
    """
    linked, memory = st.query_params.get(name), f"picked-{name}"
    if linked is not None and linked not in options:
        st.toast(f"The link's {name} is not here, so another is shown.", duration="long")
        del st.query_params[name]
    wanted = (linked, st.session_state.get(memory))
    chosen = next((str(each) for each in wanted if each in options), default)
    if name in _SUBJECTS:
        st.session_state[memory] = chosen
        if linked != chosen:
            st.query_params[name] = chosen
    return chosen


def _linked(name: str, value: str) -> dict[str, Any]:
    """The arguments that make a widget show this value, and write a new one to the link."""
    key = f"choice-{name}"

    def write() -> None:
        gone = {"workspace": (*_SUBJECTS, "draft"), "skill": ("draft",)}.get(name, ())
        kept = {other: text for other, text in st.query_params.items() if other not in gone}
        st.query_params.from_dict(kept | {name: st.session_state[key]})

    st.session_state[key] = value
    return {"key": key, "on_change": write}


def period(now: datetime, default: str) -> datetime:
    """Its start, at a whole hour since the tallies are."""
    days = _PERIODS[switch("period", list(_PERIODS), default)]
    if days is None:
        return datetime(1970, 1, 1, tzinfo=UTC)
    return now.replace(minute=0, second=0, microsecond=0) - timedelta(days=days)


def link(page: str, label: str, **selection: str) -> None:
    st.page_link(
        st.session_state[PAGES][page],
        label=label,
        icon=":material/arrow_forward:",
        icon_position="right",
        query_params=_in_workspace(selection),
    )


def go(page: str, **selection: str) -> None:
    st.switch_page(st.session_state[PAGES][page], query_params=_in_workspace(selection))


def _in_workspace(selection: Mapping[str, str]) -> dict[str, str]:
    return {"workspace": st.session_state["picked-workspace"], **selection}


def empty(title: str, advice: str, *commands: str) -> None:
    """What a page with no data says. `title` and `advice` are Markdown."""
    with st.container(border=True):
        st.subheader(title, anchor=False)
        st.markdown(advice)
        if commands:
            workspace = st.session_state["picked-workspace"]
            flag = f" --workspace {shlex.quote(workspace)}" * (workspace != DEFAULT_WORKSPACE)
            st.code("\n".join(command + flag for command in commands), language=None)


def card(title: str, caption: str | None = None, **downloads: pl.DataFrame) -> Any:
    """A titled panel, with a CSV button for the frame that is given under its file's name."""
    panel = st.card(title, caption=caption)
    for name, rows in downloads.items():
        download(panel, name, rows)
    return panel


def download(panel: Any, name: str, rows: pl.DataFrame) -> None:
    if not rows.is_empty():
        panel.header_extras.download_button(
            "CSV",
            partial(as_csv, rows),
            f"{name}.csv",
            "text/csv",
            key=f"csv-{name}",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )


def frame_of(values: Sequence[object], *fields: str) -> pl.DataFrame:
    columns = {field: [getattr(value, field) for value in values] for field in fields}
    return pl.DataFrame(msgspec.to_builtins(columns, builtin_types=[datetime]), strict=False)


def as_csv(rows: pl.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    flat = rows.with_columns(pl.col(pl.List(pl.String)).list.join("\n"))
    inert = flat.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'${1}"))
    return inert.write_csv(include_bom=True, quote_style="non_numeric").encode()


def ask(dialog: Callable[[], None]) -> None:
    """Open a dialog from outside the live part of the page, where no refresh can close it."""
    st.session_state[_DIALOG] = dialog
    st.rerun()


def open_dialog() -> None:
    with st.container(key="overlays"):
        if done := st.session_state.pop(_DONE, None):
            st.toast(done, icon=":material/check:")
        if dialog := st.session_state.pop(_DIALOG, None):
            dialog()


def act(action: Callable[[], object], done: str) -> None:
    """Do it and close the dialog, or stay and say why not."""
    try:
        with st.spinner("Waiting for the pipeline…"):
            action()
    except SkillstreamError as error:
        markup.callout(Tone.BAD, str(error))
    else:
        st.session_state[_DONE] = done
        st.rerun()


def clickable(rows: pl.DataFrame, key: str, columns: Mapping[str, Any]) -> str | None:
    """A table for many rows. Gives the first cell of a row that has just been clicked."""
    drawn: list[str] = st.session_state.get(f"drawn-{key}", [])
    turn = st.session_state.get(f"turn-{key}", 0)
    event = st.dataframe(
        rows,
        key=f"table-{key}-{turn}",
        on_select="rerun",
        selection_mode="single-cell",
        column_config=columns,
        placeholder="–",
    )
    # The click was on the rows as they were last drawn, and they may have moved since.
    st.session_state[f"drawn-{key}"] = rows.to_series().to_list()
    for row, _ in event.selection.cells:
        st.session_state[f"turn-{key}"] = turn + 1
        return drawn[row]
    return None
