from hypothesis import given
from hypothesis import strategies as st

from streams.engine.engine import Engine
from streams.engine.lease import BEGINNING
from streams.engine.repeats import Repeats
from streams.log import Batch
from tests.engine.inputs import NOW, reports


@given(st.lists(st.lists(st.integers(0, 30), min_size=1, max_size=12), max_size=8))
def test_only_the_first_of_each_id_passes_however_they_are_batched(batches):
    repeats = Repeats(None, [0], BEGINNING)
    passed = [id_ for ids in batches for id_ in repeats.drop(reports(ids), False)["id"]]
    assert passed == list(dict.fromkeys(str(id_) for ids in batches for id_ in ids))


def test_a_record_that_memory_has_let_go_of_is_found_in_the_store(store):
    dated, undated = reports(range(10), ts="2026-01-01T00:00:00Z"), reports(range(10, 20))
    engine = Engine(store, [0], 1)
    for rows in (dated, undated, reports(range(20, 30))):
        engine.process([Batch(0, rows)])
    again = reports([3, 99], ts="2026-01-01T00:00:00Z")
    for only in (["3", "99"], None):
        repeats = Repeats(store, [0], NOW, size=5, only=only)
        assert repeats.drop(again, False)["id"].to_list() == ["99"]
    assert repeats.drop(reports([13, 98]), True)["id"].to_list() == ["98"]
