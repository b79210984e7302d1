import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streams.intake import json_lines, times

GOOD = {"id": "1", "skill_name": "s", "skill_version": "1.0.0", "agent_id": "a", "result": "fail"}
LINE = json.dumps(GOOD).encode()


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (LINE[:-5], "truncated"),
        (b"[1, 2]", "expected a JSON object"),
        (LINE.replace(b'"s"', b'"\xe9"'), "is not UTF-8"),
        (GOOD | {"result": "great"}, "result: 'great' is not one of success"),
        (GOOD | {"agent_id": None}, "agent_id: a value is required"),
        (GOOD | {"agent_id": ["a"]}, "agent_id: expected text or a number"),
        (GOOD | {"agent_id": "a" * 600}, "agent_id: 600 bytes is over the limit of 512"),
        (GOOD | {"duration_ms": -1}, "duration_ms: '-1' is not a number of 0 or more"),
        (GOOD | {"cost_usd": "cheap"}, "cost_usd: 'cheap' is not a number"),
        (GOOD | {"ts": "yesterday"}, "ts: 'yesterday' is not a time"),
        (GOOD | {"ts": 202701040930}, "ts: '202701040930' is not a time"),
        (GOOD | {"cost_usd": float("nan")}, "cost_usd: JSON has no NaN; write null"),
        (GOOD | {"ts": "01/02/2027"}, "day first or month first"),
        (GOOD | {"improvement": "x" * 8001}, "improvement: 8001 characters"),
        (GOOD | {"workspace": "other"}, "workspace: 'other' is not the sender's"),
        (GOOD | {"type": "approve"}, "type: 'approve' is not one of"),
        (LINE[:-1] + b', "x": ' + b"[" * 5000 + b"]" * 5000 + b"}", "nested more than 32"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_its_neighbours_are_kept(decode, line, reason):
    line = line if isinstance(line, bytes) else json.dumps(line).encode()
    records, reasons = decode(b"\n".join([LINE, b"", line, LINE]))
    assert len(records) == 2
    assert list(reasons) == ["f, line 3"]
    assert reason in reasons["f, line 3"]


def test_unknown_fields_are_kept(decode):
    (record,), _ = decode(json.dumps(GOOD | {"trace": {"steps": [1, 2.50]}}))
    assert json.loads(record["extra"]) == {"trace": {"steps": [1, 2.5]}}


scalars = st.none() | st.booleans() | st.integers() | st.text('a", :{}\\', max_size=12)


@given(st.lists(st.dictionaries(st.sampled_from(["trace", "n"]), scalars), min_size=1, max_size=4))
def test_flat_unknown_fields_are_kept_with_their_types(decode, extras):
    records, _ = decode("\n".join(json.dumps(extra | GOOD) for extra in extras))
    assert [json.loads(record.get("extra", "{}")) for record in records] == extras


texts = st.text(min_size=1, max_size=20).map(lambda text: f"<{text}>")
reports = st.fixed_dictionaries(
    {name: st.just(value) for name, value in GOOD.items()},
    optional={"note": texts, "task": texts, "cost_usd": st.floats(0, 1e20)},
)


@given(st.lists(st.tuples(reports, st.booleans(), st.sampled_from([",", " , "])), max_size=6))
def test_the_fast_and_the_careful_path_both_agree_with_the_json_module(decode, written):
    lines = [json.dumps(r, ensure_ascii=a, separators=(comma, ":")) for r, a, comma in written]
    records, reasons = decode("\n".join(lines))
    assert not reasons
    assert [{k: v for k, v in r.items() if k != "ts"} for r in records] == [r for r, *_ in written]


@given(st.integers(0, len(LINE)), st.binary(max_size=4).filter(lambda b: not {10, 13} & {*b}))
def test_a_damaged_line_is_counted_or_rejected_and_never_lost(decode, at, damage):
    records, reasons = decode(b"\n".join([LINE, LINE[:at] + damage + LINE[at + 1 :], LINE]))
    assert len(records) + len(reasons) == 3
    assert set(reasons) <= {"f, line 2"}


members = st.tuples(
    st.sampled_from(["id", "note", "cost_usd", "ts", "skill_version", "Skill Name", "trace"]),
    st.text('a", :{}\\é\u2028\xa0\t1', max_size=5).map(
        lambda text: json.dumps(text, ensure_ascii=False)
    )
    | st.sampled_from(["0", "1.10", "-1", "1e3", "01", "null", '{"id":"1"}', '"1"', '""']),
)


@given(st.lists(st.lists(members, max_size=4), min_size=1, max_size=5), st.sampled_from(["", " "]))
def test_lines_of_a_common_shape_decode_as_each_does_alone(objects, space):
    def cells(rows):
        return [{k: v for k, v in row.items() if v is not None} for row in rows.to_dicts()]

    spelled = (f",{space}".join(f'"{key}":{space}{value}' for key, value in o) for o in objects)
    lines = json_lines.split("".join(f"{{{text}}}\n" for text in [*spelled] * 2).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_lines, "_MANY", 1)
        patch.setattr(json_lines, "_plain", lambda *_: "^$")
        shaped = json_lines.decode(lines)
        patch.setattr(json_lines, "_MANY", 100)
        assert cells(shaped) == cells(json_lines.decode(lines))


@pytest.mark.parametrize(
    "spelling",
    [
        *("2027-01-04T10:00:00Z", "2027-01-04T10:00:00.123999+05:30", "2027-01-04 10:00-0800"),
        *("2027-01-04T10:00:00.123456789Z", "2027-01-04T10:00:00", "2027-02-30T10:00:00Z"),
        *("1970-01-01T00:00:00Z", "2027-01-04T10:00:00+01", "2027-01-04T10Z", "1799064364"),
    ],
)
def test_a_time_is_read_alike_in_a_large_batch_and_alone(spelling):
    alone, among_many = (times.parse(pl.Series([spelling] * count))[0] for count in (1, 5000))
    assert alone == among_many
