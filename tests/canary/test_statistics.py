import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analytics.canary import tables
from analytics.canary.bets import ERROR, GAIN, HARM, SHORTFALL, SURPLUS
from analytics.canary.course import Course
from analytics.canary.evidence import evidence_at, interval_at
from analytics.canary.executions import Executions, Labels
from skillstream.arms import in_canary
from skillstream.model.canary import CanarySettings, Offer, Prior

VECTOR = [[[2679, 171], [144, 6]], [[2115, 135], [720, 30]], [[1410, 90], [1440, 60]]]

chances = st.floats(0.001, 0.95)
two_by_two = st.lists(st.integers(0, 400), min_size=4, max_size=4).map(
    lambda cells: np.reshape(cells, (2, 2))
)


def course_of(counts, risk):
    """Counts by [stage, arm, outcome], seen at one look."""
    stage, arm, outcome = np.indices(np.shape(counts)).reshape(3, -1)
    zeros, absent = np.zeros(len(arm), int), np.full(len(arm), np.nan)
    one = Labels(zeros, [""])
    rows = Executions(zeros, arm, outcome, np.ravel(counts) * 1.0, one, one, one, absent, absent)
    prior = Prior(basis=1000, seen=0, risk=risk, error_risk=0.01)
    return Course(rows, CanarySettings(), [prior], zeros, stage, 1, zeros, zeros, zeros)


def test_the_published_vector_is_reproduced():
    course = course_of(VECTOR, 0.06)
    evidence = evidence_at(course, 0, last=True)
    assert evidence.scores.gain == pytest.approx(154.147, rel=1e-5)
    assert evidence.scores.harm == pytest.approx(0.000555072, rel=1e-5)
    assert evidence.end.p == pytest.approx(0.000318977, rel=1e-5)
    assert interval_at(course, 0) == pytest.approx((0.00416, 0.03601), abs=5e-6)


def test_the_sample_ratio_score_is_its_closed_form():
    canary, total, shares = np.array([100, 700, 1400]), 3000, np.array([0.05, 0.25, 0.5])
    counts = [[[total - n, 0], [n, 0]] for n in canary]
    logs = [
        (canary * np.log(k) - total * np.log(1 - shares + shares * k)).sum()
        for k in (0.98, 0.95, 0.9, 0.8, 0.5, 0.1)
    ]
    assert course_of(counts, 0.06).outline.shortfall == pytest.approx(np.exp(logs).mean())


@pytest.mark.parametrize("bets", [GAIN, HARM, SHORTFALL, SURPLUS])
@given(share=chances, risk=chances)
def test_no_bet_expects_to_gain_from_the_coin_whatever_the_outcome(bets, share, risk):
    (factors,) = bets.factors(np.array([share]), np.array([risk]))
    assert (1 - share) * factors[0] + share * factors[1] == pytest.approx(1)
    assert bets.weights.sum() == pytest.approx(1)


@given(share=chances, risk=chances, baseline=chances, canary=chances)
def test_the_interval_bets_are_fair_at_the_true_difference(share, risk, baseline, canary):
    chance = np.array([[baseline, 1 - baseline], [canary, 1 - canary]]) * [[1 - share], [share]]
    for bets in (GAIN, HARM):
        wealth = [
            bets.on_counts(one, np.array([share]), np.array([risk]))(canary - baseline)
            for one in np.eye(4).reshape(4, 1, 2, 2)
        ]
        assert chance.ravel() @ wealth == pytest.approx(1)


@given(two_by_two, st.sampled_from([1, 1, 250]))
def test_one_stratum_is_scipys_fisher_test(table, scale):
    expected = stats.fisher_exact(scale * table[::-1], alternative="greater").pvalue
    assert tables.fisher(scale * table[None]) == pytest.approx(expected, rel=1e-6, abs=1e-25)


@given(st.lists(two_by_two.map(lambda table: table % 7 + 1), min_size=2, max_size=3))
def test_several_strata_agree_with_enumerating_scipys_distributions(strata):
    each = [
        list(enumerate(stats.hypergeom.pmf(range(15), t.sum(), t[:, 0].sum(), t[1].sum())))
        for t in strata
    ]
    seen = sum(table[1, 0] for table in strata)
    expected = sum(
        np.prod([chance for _, chance in way])
        for way in itertools.product(*each)
        if sum(won for won, _ in way) >= seen
    )
    assert tables.fisher(np.array(strata)) == pytest.approx(expected)


@given(two_by_two.map(lambda table: table + 1))
def test_the_z_score_is_scipys_chi_squared_but_for_one_degree(table):
    n = table.sum()
    expected = stats.chi2_contingency(table, correction=False).statistic * (n - 1) / n
    assert tables.z_score(table[None] * 1.0) ** 2 == pytest.approx(expected)


@given(st.lists(two_by_two.map(lambda table: table * 1000), min_size=3, max_size=3), chances)
def test_huge_counts_give_finite_figures(counts, risk):
    course = course_of(counts, risk)
    scores = evidence_at(course, 0, last=False).scores
    assert np.isfinite([scores.gain, scores.harm, scores.shortfall]).all()
    assert all(-1 <= edge <= 1 for edge in interval_at(course, 0))


@given(st.lists(st.sampled_from([None, "", "a", "b", "c"])), st.integers(0, 5))
def test_labels_are_numbered_by_first_appearance_also_in_a_part(texts, skipped):
    labels = Labels.of(pl.Series(texts)).take(slice(skipped, None))
    plain = [text or "" for text in texts]
    assert labels.names == list(dict.fromkeys(plain))
    codes, names = labels.renumbered()
    assert names == list(dict.fromkeys(plain[skipped:]))
    assert [names[code] for code in codes] == plain[skipped:]


def test_errors_stay_out_of_the_success_rate():
    counts = np.pad(VECTOR, [(0, 0), (0, 0), (0, 1)])
    counts[:, :, ERROR] = [[285, 15], [225, 75], [150, 150]]
    evidence = evidence_at(course_of(counts, 0.06), 0, last=False)
    assert evidence.scores.gain == pytest.approx(154.147, rel=1e-5)
    assert evidence.arms.canary.rate == 0.96


def test_the_coin_gives_its_share_and_is_new_for_each_salt():
    ids = [str(number) for number in range(20_000)]
    one, other = (
        np.array([in_canary(Offer(canary="c.1", salt=salt, share=0.25), id_) for id_ in ids])
        for salt in "ab"
    )
    assert one.mean() == pytest.approx(0.25, abs=0.01)
    assert (one & other).mean() == pytest.approx(0.25**2, abs=0.01)
