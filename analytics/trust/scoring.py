"""From counts of marks to scores. Each function takes any frame with a column per mark."""

import polars as pl

from analytics.trust.marks import (
    EVIDENCE,
    LESSONS,
    MARKS,
    NAMES,
    OUTCOMES,
    PATCHES,
    RATINGS,
    Mark,
    points,
)
from skillstream.model.trust import TrustLevel, Weights

START = 50
LEVEL_WIDTH = 20
BASELINE = (40, 59)
LEVELS = pl.Enum([level.value for level in TrustLevel])
IS_AT_RISK = pl.col("score") < LEVEL_WIDTH

_LEVEL = pl.lit(LEVELS.categories.cast(LEVELS)).gather(
    (pl.col("score") // LEVEL_WIDTH).clip(0, len(TrustLevel) - 1)
)
_BONUS = LESSONS + PATCHES
_EVIDENCE_COUNT = pl.sum_horizontal(EVIDENCE)


def scored(counts: pl.DataFrame, weights: Weights) -> pl.DataFrame:
    """The score, the level and the totals of each kind, in place of the marks."""
    exact = START + pl.sum_horizontal(_contributions(weights).values())
    # Thirds and sevenths must not round a true half down.
    score = (exact + 0.5).round(9).floor().clip(0, 100).cast(pl.Int64)
    sufficient = _EVIDENCE_COUNT >= weights.evidence  # noqa: SIM300
    return (
        counts.lazy()
        .with_columns(score=pl.when(sufficient).then(score).otherwise(score.clip(*BASELINE)))
        .with_columns(
            level=_LEVEL,
            sufficient_evidence=sufficient,
            evidence_count=_EVIDENCE_COUNT,
            outcomes=pl.sum_horizontal(OUTCOMES),
            ratings=pl.sum_horizontal(RATINGS),
            lessons=pl.sum_horizontal(LESSONS),
            patches=pl.sum_horizontal(PATCHES),
        )
        .drop(MARKS)
        .collect()
    )


def spared(scores: pl.DataFrame, otherwise: pl.Series) -> pl.DataFrame:
    """Lift those at risk to the foot of the next level, unless they are at risk `otherwise` too."""
    lifted = IS_AT_RISK & (otherwise.fill_null(START) >= LEVEL_WIDTH)
    return scores.with_columns(
        score=pl.when(lifted).then(LEVEL_WIDTH).otherwise("score")
    ).with_columns(level=_LEVEL)


def parts(counts: pl.DataFrame, weights: Weights) -> pl.DataFrame:
    """A row per persona and kind of signal. 50 plus its contributions is a score before bounds."""
    worth = points(weights)
    each = (
        counts.filter(pl.col(mark) > 0).select(
            "persona",
            signal=pl.lit(NAMES[mark]),
            count=mark,
            points=pl.lit(worth[mark], pl.Float64),
            contribution=contribution,
        )
        for mark, contribution in _contributions(weights).items()
    )
    return pl.concat(each).sort("persona", maintain_order=True)


def _contributions(weights: Weights) -> dict[Mark, pl.Expr]:
    earned = {mark: pl.col(mark) * float(worth) for mark, worth in points(weights).items()}
    if weights.method == "sum":
        return earned
    per_point = START / (weights.scale * _EVIDENCE_COUNT.clip(lower_bound=1))
    bonus = weights.bonus_share * pl.sum_horizontal(earned[mark] for mark in _BONUS)
    kept = pl.when(bonus > weights.bonus_cap).then(weights.bonus_cap / bonus).otherwise(1)
    return {
        mark: earned[mark] * (per_point if mark in EVIDENCE else weights.bonus_share * kept)
        for mark in MARKS
    }
