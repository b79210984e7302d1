"""One canary: the verdict, the evidence behind it, and the guards."""

import math
from collections.abc import Sequence

import polars as pl
import streamlit as st

from analytics import fleet
from analytics.canary import trials
from analytics.canary.thresholds import PROOF, limit
from analytics.canary.words import points, rate, strength
from app_streamlit import charts, controls, markup, words
from app_streamlit.access import Viewer
from app_streamlit.charts import BLUE, GREY, ORANGE, layer, number, threshold
from app_streamlit.markup import Html, Tone, block, meter, muted, pill, tag
from processors.canary import rules
from skillstream.cli.status import counted
from skillstream.model.canary import Arms, Canary, CanaryStatus, Guard, Look, Verdict

_VERDICTS = {
    Verdict.RUNNING: "Running",
    Verdict.PROMOTE: "Promoted",
    Verdict.HOLD: "Held for a maintainer",
    Verdict.ROLLBACK: "Rolled back",
    Verdict.INCONCLUSIVE: "Inconclusive",
    Verdict.CANCELLED: "Cancelled",
}
_GUARDS: dict[Guard, str] = {
    "failures": "More failures",
    "platform": "Harm on one platform",
    "errors": "More harness errors",
    "duration": "Slower",
    "cost": "Costlier",
    "sample_ratio": "Less than its share",
    "unassigned": "Harm in unassigned reports",
}


def draw(viewer: Viewer) -> None:
    header = controls.header("Canary")
    every = trials.canaries(viewer.store, viewer.workspace)
    if every.is_empty():
        controls.empty(
            "No canary has run yet",
            "A canary starts when a draft passes its checks: it serves the new version to a share"
            " of executions until the evidence decides. To try a change of your own:",
            "skillstream evolve propose NAME PATH",
        )
        return
    ranked = every.sort(pl.col("ended").is_not_null(), maintain_order=True)
    latest = ranked.unique(["skill", "version"], keep="first", maintain_order=True)
    rows = latest.select("skill", "version", "verdict").rows()
    labels = {f"{s}@{v}": f"{s} {v} ({_VERDICTS[verdict].lower()})" for s, v, verdict in rows}
    with header:
        chosen = controls.pick("Canary", "trial", list(labels), labels.__getitem__, width=400)
        name, version, _ = rows[list(labels).index(chosen)]
        controls.link("evolution", "Its skill", skill=name)
    status = trials.canary_status(viewer.store, viewer.workspace, name, version, viewer.now)
    _verdict(viewer, status)
    if status.looks:
        _looks(status.looks)
    left, right = st.columns([3, 2])
    with left:
        _arms(status)
    with right, controls.card("Guards", "Evidence against the canary, and where each rolls back"):
        markup.show(*(_guard(status.canary, guard) for guard in _GUARDS), loose=True)
    if remarks := status.summary[2:]:
        with controls.card("In words"):
            markup.show(*remarks)


def _verdict(viewer: Viewer, status: CanaryStatus) -> None:
    canary, (headline, reason, *_) = status.canary, status.summary
    evidence, tone = canary.evidence, markup.tone_of(canary.verdict)
    title = block("row", pill(_VERDICTS[canary.verdict], tone), muted(headline))
    markup.callout(tone, title, tag("div", "lead", reason))
    arms, end = evidence.arms, canary.ended or status.finish
    stage = f"{canary.stage + 1} of {len(canary.settings.canary_stages)}"
    when = f"{'ended' if canary.ended else 'ends'} {words.relative(end, viewer.now)}" if end else ""
    difference = None if evidence.difference is None else f"{points(evidence.difference)} points"
    interval = " to ".join(map(points, evidence.interval)) if evidence.interval else ""
    markup.figures(
        ("Stage", stage, f"{100 * canary.share:g}% share, {when}"),
        *(
            (label, words.percent(arm.rate), f"of {arm.successes + arm.failures:,} succeeded")
            for label, arm in (
                (f"Baseline {canary.baseline}", arms.baseline),
                (f"Canary {canary.version}", arms.canary),
            )
        ),
        ("Difference", difference, interval and f"{interval} fits the results"),
    )


def _looks(looks: Sequence[Look]) -> None:
    bounds = pl.col("interval").cast(pl.List(pl.Float64)).list
    rows = (
        controls.frame_of(looks, *Look.__struct_fields__)
        .with_columns(stage=pl.col("stage") + 1, low=bounds.first(), high=bounds.last())
        .drop("interval")
    )
    left, right = st.columns(2)
    about = "Canary less baseline. The interval holds at every look at once."
    with left, controls.card("Difference in success", about, looks=rows):
        _narrowing(rows.drop_nulls("difference"))
    with right, controls.card("Evidence", "E-values: the higher, the harder to put down to chance"):
        _evidence(rows)


def _stages(rows: pl.DataFrame) -> pl.DataFrame:
    first = rows.group_by("stage").agg(pl.min("at")).filter(pl.col("stage") > 1)
    return first.with_columns(label="Stage " + pl.col("stage").cast(pl.String))


_AT = charts.time("at")
_STAGE_MARKS = (
    layer("stages", "rule", {"color": GREY, "opacity": 0.35}, x=_AT),
    layer(
        "stages",
        "text",
        {"color": GREY, "align": "left", "y": "height", "dx": 4, "dy": -8},
        x=_AT,
        text={"field": "label"},
    ),
)


def _narrowing(rows: pl.DataFrame) -> None:
    if rows.is_empty():
        st.caption("It is drawn once both arms have results.")
        return
    # The first intervals span nearly everything, and would hide the ones that matter.
    low, high, difference = pl.col("low"), pl.col("high"), pl.col("difference")
    room = (high - low).last().fill_null(0).clip(0.02)
    bottom = pl.min_horizontal(difference.min(), low.last() - room, -room / 4).clip(-1)
    top = pl.max_horizontal(difference.max(), high.last() + room, room / 4).clip(upper_bound=1)
    domain = list(rows.select(bottom=bottom, top=top).row(0))
    y = charts.signed("difference", "Percentage points", 100, domain=domain)
    span = {"y": y | {"field": "low"}, "y2": {"field": "high"}}
    band = {"color": BLUE, "opacity": 0.16, "clip": True}
    tip = charts.tips(at="utc", executions=",", difference="+.1%", low="+.1%", high="+.1%")
    charts.draw(
        "The difference in success rates and its interval, at each look",
        280,
        layer("rows", "area", band, x=_AT, **span),
        layer("alone", "rule", band | {"strokeWidth": 14, "opacity": 0.3}, x=_AT, **span),
        *threshold("y", 0, "No difference"),
        *_STAGE_MARKS,
        layer("rows", "line", {"color": BLUE}, x=_AT, y=y),
        layer("rows", "circle", {"color": BLUE, "opacity": 1}, x=_AT, y=y, tooltip=tip),
        rows=rows,
        alone=rows if len(rows) == 1 else rows.clear(),
        stages=_stages(rows),
    )


def _evidence(rows: pl.DataFrame) -> None:
    long = rows.select("at", Gain="gain", Harm="harm").unpivot(
        index="at", variable_name="of", value_name="evidence"
    )
    top = min(max(long.select(pl.max("evidence")).item(), 3 * PROOF), 1e6)
    y = number("evidence", "E-value", type="log", domain=[0.1, top], clamp=True, nice=False)
    y["axis"] = {
        "values": [10.0**power for power in range(-1, int(math.log10(top)) + 1)],
        "format": ",~f",
    }
    shared = {"x": _AT, "y": y, "color": charts.colours("of", {"Gain": BLUE, "Harm": ORANGE})}
    tip = charts.tips("of", at="utc", evidence=",.3~r")
    charts.draw(
        "Evidence of gain and of harm against their thresholds",
        280,
        layer("long", "line", **shared),
        layer("long", "circle", {"opacity": 1}, **shared, tooltip=tip),
        *threshold("y", PROOF, f"Gain promotes at {PROOF}", BLUE),
        *threshold("y", limit("failures"), f"Harm rolls back at {limit('failures'):.0f}", ORANGE),
        *_STAGE_MARKS,
        long=long.with_columns(pl.col("evidence").clip(1e-9)),
        stages=_stages(rows),
    )


def _arms(status: CanaryStatus) -> None:
    canary, evidence = status.canary, status.canary.evidence
    both = {"Baseline": evidence.arms.baseline, "Canary": evidence.arms.canary}
    counts = pl.DataFrame(
        [(label, arm.executions, arm.successes, arm.errors) for label, arm in both.items()],
        ("arm", "executions", "successes", "errors"),
        orient="row",
    )
    rates = fleet.rates(counts, "arm")
    shares = canary.settings.canary_stages
    parts = [
        (f"Stage {n + 1} ({100 * shares[n]:g}%)", arms) for n, arms in enumerate(evidence.stages)
    ]
    parts += [(f"On {p.platform or '(not given)'}", p.arms) for p in evidence.platforms]
    about = f"{evidence.arms.executions:,} executions by {counted(evidence.agents, 'agent')}"
    with controls.card("Both arms", about, arms=rates):
        if evidence.arms.executions:
            charts.intervals(rates, "arm", {"Baseline": GREY, "Canary": BLUE})
            rows = [_compared(label, arms) for label, arms in parts if arms.executions]
            markup.show(markup.table(("", ">Baseline", ">Canary", ">Points"), rows))


def _compared(label: str, arms: Arms) -> tuple[str, str, str, str | None]:
    old, new = arms.baseline.rate, arms.canary.rate
    gap = None if old is None or new is None else points(new - old)
    return label, rate(arms.baseline), rate(arms.canary), gap


def _guard(canary: Canary, guard: Guard) -> Html:
    scores, settings = canary.evidence.scores, canary.settings
    if {"duration": settings.max_duration_ratio, "cost": settings.max_cost_ratio}.get(
        guard, 1
    ) is None:
        off = f"Off: set max_{guard}_ratio"
        return block("spread", _GUARDS[guard], muted(off))
    found = rules.guarded(scores)
    found |= {"sample_ratio": scores.shortfall, "unassigned": canary.evidence.unassigned.harm}
    value = found[guard]
    flag = None
    if canary.finding.guard == guard:
        flag = pill("Tripped" if canary.verdict is Verdict.ROLLBACK else "Not cleared", Tone.BAD)
    share = math.log(max(value, 1)) / math.log(limit(guard))
    label = block("row", _GUARDS[guard], flag)
    return meter(label, f"{strength(value)} (limit {limit(guard):,.0f})", share, Tone.BAD)
