"""From Kafka's records to checked rows, with no broker."""

import gzip
import json
from datetime import UTC, datetime

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from streams.cluster import doors
from streams.cluster.chunks import Chunk, Span
from streams.intake.rows import Source
from tests.cluster.traffic import line, report

NOW = datetime(2027, 1, 4, tzinfo=UTC)
SOURCE = Source(name="t", workspace="w", place=doors.PLACE, confined=False)


def check(values, first=0, time=1_700_000_000_000):
    spans = [Span(first, len(values), time)]
    chunk = Chunk("t", 0, first, first + len(values), pl.Series(values, dtype=pl.Binary), spans)
    return doors.check([chunk], SOURCE, ["bound"], NOW)


pieces = [
    b"\n",
    b"\r",
    b"\r\n",
    b"\x00",
    b"\xff",
    b"\xef\xbb\xbf",
    b"{",
    b"}",
    b'"',
    b" ",
    b"[" * 900,
]
garbage = st.lists(st.sampled_from(pieces) | st.binary(max_size=3), max_size=5).map(b"".join)
breaks = st.sampled_from([b"\n", b"\r\n"])
compressed = st.sampled_from([gzip.compress(line("zipped"), mtime=0), b"x^ab", b"(\xb5/\xfd"])


@given(st.lists(garbage | compressed, min_size=1, max_size=4))
def test_no_bytes_spoil_or_misplace_the_records_beside_them(junk):
    checked = check([value for bad in junk for value in (bad, line())])
    assert len(checked.records) == len(junk)
    for n, id_ in enumerate(checked.records["id"]):
        assert f"offset {2 * n + 1}, line 1" in id_


def test_a_record_with_no_id_gets_the_same_one_in_any_company():
    odd = [line(trace="a b", n=1.50), b" " + line(), json.dumps(report(), indent=1).encode()]
    for record in odd:
        companies = ([], [line(1)] * 3000, [line(1) + b"\n" + line(2)])
        ids = {
            check([*others, record], 5000 - len(others)).records["id"][-1] for others in companies
        }
        assert len(ids) == 1


@given(st.lists(st.tuples(st.sampled_from([line(), b"{}", b"{", b""]), breaks), max_size=6))
def test_a_packed_records_lines_are_read_alike_in_any_company(lines):
    packed = b"".join(text + end for text, end in lines)
    alone, beside_odd = (check([packed, other]) for other in (b"", b" \n "))
    assert len(alone.records) == sum(text == line() for text, _ in lines)
    assert alone.records.rows() == beside_odd.records.select(alone.records.columns).rows()
    assert alone.rejected.to_dicts() == beside_odd.rejected.to_dicts()


def test_a_record_with_no_time_takes_kafkas_unless_that_is_no_time():
    assert check([line()]).records["ts"].item().year == 2023
    assert check([line()], time=-1).records["ts"].item() == NOW
    assert check([line()], time=2**63 - 1).records["ts"].item() == NOW
