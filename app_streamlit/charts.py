"""Vega-Lite, written directly: Altair's validation would take longer than a page's queries.

What users wrote reaches a chart only as data, never in an expression.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
import streamlit as st

Spec = dict[str, Any]

BLUE, ORANGE, VIOLET, GREY = "#3b82e6", "#e08a12", "#9a6fe0", "#8a93a0"
TEAL, PINK = "#2fb5c7", "#d16ba5"
PALETTE = (BLUE, ORANGE, GREY, TEAL, PINK, VIOLET)
DASHED = {"strokeDash": [5, 4], "strokeWidth": 1}

_CONFIG = {
    "legend": {"orient": "top", "title": None, "symbolOpacity": 1, "padding": 0, "offset": 10},
    "axis": {"titlePadding": 8},
    "axisY": {"labelFlush": False},
    # Describing each mark is slow, and a screen reader has the chart's text and its table.
    "mark": {"aria": False},
}


def draw(about: str, height: int, *layers: Spec, **frames: pl.DataFrame) -> None:
    """`about` is for screen readers. A layer names its frame."""
    frames = {name: rows for name, rows in frames.items() if not rows.is_empty()}
    if not frames:
        st.caption("There is no result to draw yet.")
        return
    filled = [each for each in layers if each["data"].get("name") in (None, *frames)]
    spec = {"layer": filled, "datasets": frames, "config": _CONFIG, "height": height}
    st.vega_lite_chart(spec=spec, width="stretch", alt=about)


def layer(frame: str, mark: str, style: Spec | None = None, **encoding: Any) -> Spec:
    return {"data": {"name": frame}, "mark": {"type": mark, **(style or {})}, "encoding": encoding}


def threshold(channel: str, value: float, label: str = "", colour: str = GREY) -> list[Spec]:
    """A dashed line across the chart at a value of `x` or `y`, with our own words on it."""
    at = {channel: {"field": "at", "type": "quantitative"}}
    data = {"values": [{"at": value}]}
    place = {"x": 4, "dy": -7} if channel == "y" else {"y": 0, "dx": 4, "dy": 6}
    words = {"type": "text", "text": label, "align": "left", "color": colour, **place}
    marks = [{"type": "rule", "color": colour, **DASHED}] + [words] * bool(label)
    return [{"data": data, "mark": {**mark, "tooltip": None}, "encoding": at} for mark in marks]


def number(field: str, title: str | None = None, form: str | None = None, **scale: Any) -> Spec:
    axis = {"tickCount": 5} | ({"format": form} if form else {})
    return {"field": field, "type": "quantitative", "title": title, "axis": axis, "scale": scale}


def signed(field: str, title: str, times: int = 1, **scale: Any) -> Spec:
    """An axis whose labels have a plus or a minus, except at zero."""
    labels = f"datum.value ? format({times} * datum.value, '+~f') : '0'"
    return number(field, title, **scale) | {"axis": {"tickCount": 5, "labelExpr": labels}}


def time(field: str) -> Spec:
    labels = {
        "hours": "%H:%M",
        "date": "%b %d",
        "week": "%b %d",
        "month": "%b %d",
        "minutes": "%H:%M",
        "seconds": "%H:%M:%S",
        "milliseconds": "%H:%M:%S",
        "quarter": "%b %d",
        "year": "%b %d, %Y",
    }
    axis = {"format": labels, "tickCount": 6, "grid": False}
    return {
        "field": field,
        "type": "temporal",
        "title": None,
        "axis": axis,
        "scale": {"type": "utc"},
    }


def category(field: str) -> Spec:
    """In the order of the rows."""
    axis = {"labelLimit": 160, "labelOverlap": False}
    return {"field": field, "type": "nominal", "title": None, "sort": None, "axis": axis}


def colours(field: str, by_value: Mapping[str, str], legend: bool = True) -> Spec:
    scale = {"domain": list(by_value), "range": list(by_value.values())}
    return {"field": field, "type": "nominal", "scale": scale} | (
        {} if legend else {"legend": None}
    )


def tips(*fields: str, **forms: str) -> list[Spec]:
    """A tooltip of texts, then of numbers with their formats. `utc` is that of a time."""

    def tip(field: str, form: str | None) -> Spec:
        named = {"field": field, "title": field.replace("_", " ").capitalize()}
        if form == "utc":
            clock = {"timeUnit": "utcyearmonthdatehoursminutes", "format": "%Y-%m-%d %H:%M"}
            return named | {"type": "temporal", **clock}
        return named | ({"type": "quantitative", "format": form} if form else {"type": "nominal"})

    return [tip(field, None) for field in fields] + [tip(*each) for each in forms.items()]


def success(
    rates: pl.DataFrame, by: str | None = None, series: Sequence[str] = (), bar: float | None = None
) -> None:
    """Success over time with its interval, for each of `series`. `bar` is the threshold."""
    rates = rates.drop_nulls("rate")
    # The interval of a few executions would flatten everything else, so it may run off the chart.
    lowest = rates.select(
        pl.min_horizontal(pl.min("rate"), pl.col("low").quantile(0.1), bar)
    ).item()
    floor = max((lowest or 0) - 0.03, 0)
    colour = colours(by, dict(zip(series, PALETTE, strict=False))) if by else {"value": BLUE}
    shared = {"x": time("time"), "color": colour}
    y = number("rate", "Success rate", ".0%", domain=[floor, 1])
    span = {"y": y | {"field": "low"}, "y2": {"field": "high"}}
    tip = tips(*filter(None, [by]), time="utc", rate=".1%", low=".1%", high=".1%", executions=",")
    alone = rates.filter((pl.len().over(by) if by else pl.len()) == 1)
    draw(
        "Success rate over time, with 95% intervals",
        280,
        layer("rates", "area", {"opacity": 0.14, "clip": True}, **shared, **span),
        layer("alone", "rule", {"opacity": 0.5, "clip": True}, **shared, **span),
        layer("rates", "line", {"strokeWidth": 2}, **shared, y=y),
        layer("rates", "circle", {"size": 28, "opacity": 1}, **shared, y=y, tooltip=tip),
        *([] if bar is None else threshold("y", bar, "Threshold")),
        rates=rates,
        alone=alone,
    )


def volume(rates: pl.DataFrame, step_hours: float, height: int = 280) -> None:
    """Executions in each period, by result."""
    results = {"Succeeded": BLUE, "Failed": ORANGE, "Harness error": GREY}
    failed = pl.col("executions") - pl.col("successes") - pl.col("errors")
    ends = (pl.col("successes"), pl.col("successes") + failed, pl.col("executions"))
    stacked = pl.concat(
        rates.select(
            "time",
            until=pl.col("time") + pl.duration(minutes=round(step_hours * 52)),
            result=pl.lit(result),
            start=start.cast(pl.Int64),
            end=end,
            executions=end - start,
        )
        for result, start, end in zip(results, (pl.lit(0), *ends), ends, strict=False)
    )
    bars = layer(
        "stacked",
        "rect",
        x=time("time"),
        x2={"field": "until"},
        y=number("end", "Executions", "~s"),
        y2={"field": "start"},
        color=colours("result", results),
        tooltip=tips("result", time="utc", executions=","),
    )
    draw("Executions over time, by result", height, bars, stacked=stacked)


def intervals(rates: pl.DataFrame, by: str, by_value: Mapping[str, str] | None = None) -> None:
    """A success rate and its interval on each line."""
    colour = colours(by, by_value, legend=False) if by_value else {"value": BLUE}
    x = number("rate", "Success rate", ".1~%", zero=False)
    tip = tips(by, rate=".1%", low=".1%", high=".1%", executions=",")
    shared: Spec = {"y": category(by), "color": colour, "tooltip": tip}
    bar = {"strokeWidth": 8, "strokeCap": "round", "opacity": 0.3}
    draw(
        f"Success rate by {by}, with 95% intervals",
        80 + 44 * len(rates),
        layer("rates", "rule", bar, x=x | {"field": "low"}, x2={"field": "high"}, **shared),
        layer("rates", "circle", {"size": 90, "opacity": 1}, x=x, **shared),
        rates=rates.drop_nulls("rate"),
    )
