"""Exact tests on counts of failures, and the error budget that they share.

Every test is one-sided, and is given a part of one budget: the expected number of false alarms in
a workspace in 30 days. The parts sum to the budget over days, looks, skills, kinds of test, windows
and the values compared. That is Bonferroni's bound, so it holds however the tests depend on each
other. docs/triggers.md has the argument.
"""

import math
from datetime import datetime, timedelta
from typing import Literal

import polars as pl

from analytics.fisher import p_greater
from processors.triggers.commands import HORIZON

FALSE_ALARMS = 1.0
FALSE_ALARMS_PER_SKILL = 0.05
_DAYS = 30
_ALL_LOOKS = math.pi**2 / 6
"""The sum of 1/k² over all k, so that any number of looks in a day spend one day's part."""

_LONGEST = HORIZON // timedelta(hours=1)
_WINDOW_PARTS = {2: 0.1, 24: 0.1, 72: 0.2, 168: 0.4, _LONGEST: 0.2}
_FACET_PARTS = {"skill": 0.3, "platform": 0.4, "llm": 0.1, "task": 0.1, "error": 0.1}
_WAYS_TO_FIRE = 2
_LEAST_GAP = {"platform": 0.1, "llm": 0.1, "task": 0.2}
_LEAST_RISE = 0.05
_COMMON_ERROR = 0.15
_CONFIRMED = {"skill": 1e-3, "platform": 1e-4, "llm": 1e-5, "task": 1e-5}
LEAST_TRIALS = 10

_Group = Literal["rest", "other"]

_trials, _failures, _facet = pl.col("trials"), pl.col("failures"), pl.col("facet")
_rate = _failures / _trials
_FINDING = ("skill", "facet", "value", "hours", "trials", "failures", "usual", "p", "alpha")


def window_starts(now: datetime) -> dict[int, datetime]:
    """By nominal hours. Each goes back to a whole hour or day, since the tallies do."""
    hour = now.replace(minute=0, second=0, microsecond=0)
    return {
        hours: (hour if hours < 24 else hour.replace(hour=0)) - timedelta(hours=hours)
        for hours in _WINDOW_PARTS
    }


def findings(counts: pl.DataFrame, skills: pl.DataFrame, look: int) -> pl.DataFrame:
    """The significant results, each in its most telling window, the strongest first.

    `counts` is from `analytics.patterns.windows`. `skills` has each `skill`'s `threshold` and
    `min_executions`. `look` is 1 for a day's first survey.
    """
    tests = _tests(counts, skills)
    per_skill = min(FALSE_ALARMS / max(tests["skill"].n_unique(), 1), FALSE_ALARMS_PER_SKILL)
    alpha = (
        per_skill / _DAYS / (_ALL_LOOKS * look**2)
        * _facet.replace_strict(_FACET_PARTS)
        * pl.col("hours").replace_strict(_WINDOW_PARTS)
        / pl.col("values")
        / _WAYS_TO_FIRE
    )  # fmt: skip
    tests = tests.filter(_trials > 0).with_columns(alpha=alpha)
    return (
        pl.concat([_gaps(tests), _drops(tests), _errors(tests)])
        .filter(pl.col("p") <= pl.col("alpha"))
        .sort(pl.col("p") / pl.col("alpha"), "hours", "skill", "facet", "value")
        .unique(["skill", "facet", "value"], keep="first", maintain_order=True)
    )


def _tests(counts: pl.DataFrame, skills: pl.DataFrame) -> pl.DataFrame:
    """A row for each test, with the two counts that it may be compared with.

    `rest` is the rest of the same window. `other` is all else in the longest window, which for
    the whole skill and for an error is its own past.
    """
    all_trials, all_failures = pl.col("all_trials"), pl.col("all_failures")
    totals = (
        counts.filter(_facet == "platform")
        .group_by("skill", "hours")
        .agg(all_trials=_trials.sum(), all_failures=_failures.sum())
        .join(skills, "skill")
        .filter(all_trials.max().over("skill") >= pl.col("min_executions"))
    )
    whole = totals.with_columns(
        facet=pl.lit("skill"), value=pl.lit(""), trials=all_trials, failures=all_failures
    )
    parts = counts.filter(pl.col("value") != "").join(totals, ["skill", "hours"])
    is_error, values = _facet == "error", pl.len().over("skill", "facet", "hours")
    of_its_sort = pl.when(is_error).then(_failures).otherwise(all_failures)
    return (
        pl.concat([whole, parts], how="diagonal")
        .with_columns(trials=pl.when(is_error).then(all_trials).otherwise(_trials))
        .with_columns(
            rest_trials=all_trials - _trials,
            rest_failures=all_failures - _failures,
            other_trials=all_trials.max().over("skill") - _trials,
            other_failures=of_its_sort.max().over("skill", "facet", "value") - _failures,
            # Rare errors were left out for their outcomes, so the tests saved cannot be counted.
            values=pl.when(is_error).then(values.clip(LEAST_TRIALS)).otherwise(values),
        )
    )


def _gaps(tests: pl.DataFrame) -> pl.DataFrame:
    """A platform, model or task fails more than the rest do."""
    least = _facet.replace_strict(_LEAST_GAP, default=None)
    gaps = tests.filter(_excess("rest") >= least).with_columns(usual=_rate_of("rest"))
    return _or_fallen(gaps.with_columns(p=_p_against(gaps, "rest")))


def _drops(tests: pl.DataFrame) -> pl.DataFrame:
    """The skill is below its threshold."""
    low = tests.filter(_facet == "skill").with_columns(usual=1 - pl.col("threshold"))
    low = low.filter(_rate > pl.col("usual"))
    return _or_fallen(low.with_columns(p=_p_against_usual(low)))


def _or_fallen(tests: pl.DataFrame) -> pl.DataFrame:
    """Weeks of history make a fall plain sooner than the window alone can.

    Where there is one, it carries the correction, and the test itself need only confirm it.
    """
    is_confirmed = pl.col("p") <= _facet.replace_strict(_CONFIRMED)
    confirmed = tests.filter(is_confirmed)
    p = pl.min_horizontal("p", _p_against(confirmed, "other"))
    return confirmed.with_columns(p=p).select(_FINDING)


def _errors(tests: pl.DataFrame) -> pl.DataFrame:
    """One error spoils many of all executions, or many more than it used to."""
    errors = tests.filter(_facet == "error")
    common = errors.filter(_rate > _COMMON_ERROR).with_columns(usual=_COMMON_ERROR)
    risen = errors.filter(_excess("other") >= _LEAST_RISE).with_columns(usual=_rate_of("other"))
    return pl.concat(
        [
            common.with_columns(p=_p_against_usual(common)).select(_FINDING),
            risen.with_columns(p=_p_against(risen, "other")).select(_FINDING),
        ]
    )


def _rate_of(group: _Group) -> pl.Expr:
    """Null for a group with no trials, since Polars ranks NaN above every number."""
    return (pl.col(f"{group}_failures") / pl.col(f"{group}_trials")).fill_nan(None)


def _excess(group: _Group) -> pl.Expr:
    return _rate - _rate_of(group)


def _p_against_usual(tests: pl.DataFrame) -> pl.Series:
    """The binomial test."""
    if tests.is_empty():
        return pl.Series(dtype=pl.Float64)
    from scipy.special import betainc

    failures, trials, usual = (tests[name].to_numpy() for name in ("failures", "trials", "usual"))
    return pl.Series(betainc(failures, trials - failures + 1, usual))


def _p_against(tests: pl.DataFrame, group: _Group) -> pl.Series:
    """Fisher's exact test. It is slow, so a difference within two standard errors gets p = 1."""
    their_trials = pl.col(f"{group}_trials")
    trials, failures = _trials + their_trials, _failures + pl.col(f"{group}_failures")
    variance = failures / trials * (1 - failures / trials) * (1 / _trials + 1 / their_trials)
    worth = tests.with_row_index().filter(_excess(group) > 2 * variance.sqrt())
    p = pl.ones(len(tests), eager=True)
    tables = worth.select(_failures, _trials, f"{group}_failures", their_trials).rows()
    return p.scatter(worth["index"], pl.Series([p_greater(*t) for t in tables], dtype=pl.Float64))
