import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from analytics.fisher import p_greater

groups = st.integers(1, 2000).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@given(groups, groups)
@example((70_900, 1_000_000), (630_000, 9_000_000))
def test_the_p_value_is_scipys(one, other):
    expected = hypergeom.sf(one[0] - 1, one[1] + other[1], one[0] + other[0], one[1])
    assert p_greater(*one, *other) == pytest.approx(expected, rel=1e-6, abs=1e-300)
