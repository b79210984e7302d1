import csv
import gzip
import io
import json
from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillstream.errors import Refused, TooLarge
from streams.intake.files import read, text

HEADER = "id,ts,skill_name,skill_version,agent_id,result,cost_usd,note\n"
ONE = '007,2027-01-02T09:30:00Z,lint,1.10,a1,success,0.5,"Café, ""quoted""\nand more"\n'
TWO = "008,2027-01-13T17:00:00Z,lint,1.9,a2,fail,1234.25,\n"
CLEAN = HEADER + ONE + TWO
ROWS = [{k: v for k, v in row.items() if v} for row in csv.DictReader(io.StringIO(CLEAN))]
EXPECTED = [
    row | {"ts": datetime.fromisoformat(row["ts"]), "cost_usd": float(row["cost_usd"])}
    for row in ROWS
]


def dated(first, second):
    return CLEAN.replace("2027-01-02T09:30:00Z", first).replace("2027-01-13T17:00:00Z", second)


def separated(separator, rows=None):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows or csv.reader(io.StringIO(CLEAN)))
    return out.getvalue()


def parquet(rows):
    out = io.BytesIO()
    pl.DataFrame(rows).write_parquet(out)
    return out.getvalue()


SAME = {
    "csv": CLEAN,
    "tsv": separated("\t"),
    "json lines": "\n".join(map(json.dumps, ROWS)),
    "json lines, version as a number": "\n".join(map(json.dumps, ROWS)).replace('"1.10"', "1.10"),
    "json array": json.dumps(ROWS),
    "indented array": json.dumps(ROWS, indent=2),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "parquet": parquet(EXPECTED),
    "gzipped csv": gzip.compress(CLEAN.encode()),
    "gzipped parquet": gzip.compress(parquet(EXPECTED)),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "json with a byte-order mark": "\ufeff" + json.dumps(ROWS),
    "semicolons, decimal commas": separated(";").replace("0.5", "0,5").replace("1234.", "1.234,"),
    "thousands": CLEAN.replace("1234.25", '"$1,234.25"'),
    "title": 'Reports, "January"\nsep=,\n\n' + CLEAN,
    "empty rows": HEADER + "\n" + ONE + ",,,,,,,\n  \n" + TWO + ",,\n",
    "joined files": HEADER + ONE + HEADER + TWO,
    "joined files with byte-order marks": f"\ufeff{HEADER}{ONE}\ufeff{HEADER}{TWO}",
    "joined json lines with marks": "".join(f"\ufeff{json.dumps(row)}\n" for row in ROWS),
    "joined arrays with marks": "".join(f"\ufeff{json.dumps([row])}" for row in ROWS),
    "short row": CLEAN.replace("1234.25,", "1234.25"),
    "case and spaces": CLEAN.replace("skill_name", " Skill Name ").replace("success", " SUCCESS"),
    "failure": CLEAN.replace("fail", "Failure"),
    "day first": dated("02/01/2027 09:30", "13/01/2027 17:00"),
    "month first": dated("1/2/27 9:30 AM", "1/13/27 5:00 PM"),
    "named months": dated("2 Jan 2027 09:30", '"January 13th, 2027 5:00 pm"'),
    "zones": dated("2027-01-02 10:30:00+01:00", "2027-01-13T12:00:00-0500"),
    "epochs": dated("1798882200", "1799859600000"),
}


@pytest.mark.parametrize("variant", SAME)
def test_a_file_as_people_save_it_reads_like_a_clean_one(decode, variant):
    assert decode(SAME[variant]) == (EXPECTED, {})


@pytest.mark.parametrize(
    ("content", "cause", "options"),
    [
        (CLEAN.encode("utf-16"), "--encoding", {"encoding": "utf-16"}),
        (CLEAN.encode("cp1252"), "line 2 is not UTF-8", {"encoding": "cp1252"}),
        (CLEAN.replace("agent_id", "Bot"), "--map agent_id=", {"columns": {"agent_id": "bot"}}),
    ],
)
def test_a_refusal_names_the_option_that_mends_it(decode, content, cause, options):
    with pytest.raises(Refused, match=cause):
        decode(content)
    assert decode(content, **options) == (EXPECTED, {})


def test_a_doubtful_date_or_number_is_never_guessed(decode):
    dates = dated("02/01/2027", "03/01/2027")
    with pytest.raises(Refused, match=r"'02/01/2027' at line 2 .* --date-order"):
        decode(dates)
    assert decode(dates, date_order="mdy")[0][1]["ts"] == datetime(2027, 3, 1, tzinfo=UTC)
    numbers = HEADER + TWO.replace("1234.25", '"1,234"')
    with pytest.raises(Refused, match="--decimal"):
        decode(numbers)
    assert decode(numbers, decimal=",")[0][0]["cost_usd"] == 1.234


def test_a_date_late_in_a_long_file_settles_the_early_ones(decode, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 1000)
    early, late = (TWO.replace("2027-01-13T17:00:00Z", day) for day in ("02/01/2027", "13/01/2027"))
    records, _ = decode(HEADER + early * 3000 + late)
    assert records[0]["ts"] == datetime(2027, 1, 2, tzinfo=UTC)


def test_a_file_is_searched_once_for_what_would_settle_its_dates(decode, monkeypatch):
    opened, openings = read.opened, []
    monkeypatch.setattr(read, "opened", lambda path: openings.append(path) or opened(path))
    monkeypatch.setattr(read, "_START_CHARACTERS", 10)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 10)
    _, reasons = decode((json.dumps(ROWS[1] | {"ts": "02/01/2027"}) + "\n") * 4)
    assert (len(reasons), len(openings)) == (4, 2)


@pytest.mark.parametrize("kind", [pa.uuid(), pa.binary(16)])
def test_parquet_uuids_and_structured_errors_read_as_json_would_give_them(decode, kind):
    ids = [UUID(int=2**128 - 1), UUID(int=1)]
    table = pa.Table.from_pylist(EXPECTED).drop_columns("id")
    table = table.append_column("id", pa.array([id_.bytes for id_ in ids], kind))
    table = table.append_column("error", pa.array([{"code": 7}, None]))
    pyarrow.parquet.write_table(table, out := io.BytesIO())
    found = [(record["id"], record.get("error")) for record in decode(out.getvalue())[0]]
    assert found == [(str(ids[0]), '{"code":7}'), (str(ids[1]), None)]


def test_a_stray_quote_or_comma_spoils_only_its_own_line(decode):
    unclosed, extra = TWO.replace(",\n", ',"unclosed\n'), TWO.replace(",\n", ",one, two\n")
    records, reasons = decode(HEADER + unclosed + TWO + extra + ONE)
    assert records == EXPECTED[::-1]
    assert "quotes do not match" in reasons["f, line 2"]
    assert "has 9 values and the header 8" in reasons["f, line 4"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b,c\n1,2,3\n", "no line is a header"),
        (HEADER.replace("note", "Result") + TWO, "two of its columns hold result"),
        (json.dumps(ROWS, indent=2).replace('"008"', "'008'"), "record at line 12 is not valid"),
        ('[{"note": ' + "[" * 100_000, "nested more than 32"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "gzip data is damaged"),
        (parquet(EXPECTED)[:-20], "Parquet data is damaged"),
        (parquet([EXPECTED[0] | {"skill_version": 1.10}]), "1.10 is 1.1"),
        (parquet([EXPECTED[0] | {"skill_version": Decimal("1.90")}]), "1.10 is 1.1"),
        (parquet([EXPECTED[0] | {"parts": [b"\xff"]}]), "column parts holds List"),
        (parquet([EXPECTED[0] | {"image": {"bytes": b"\xff"}}]), "column image holds Struct"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unreadable_file_is_refused_with_its_cause(decode, content, cause):
    with pytest.raises(Refused, match=f"Cannot read f: .*{cause}"):
        decode(content)


def test_a_small_gzip_file_that_expands_hugely_is_refused(decode):
    with pytest.raises(TooLarge, match="expands more than"):
        decode(gzip.compress(b"\n" * 20_000_000) * 50)


def test_a_huge_line_is_rejected_and_the_next_is_read(decode, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 1000)
    huge = json.dumps(ROWS[0] | {"note": "x" * 2_000_000})
    records, reasons = decode(f"{huge}\n{json.dumps(ROWS[1])}\n")
    assert records == EXPECTED[1:]
    assert "the limit is 262,144" in reasons["f, line 1"]


notes = st.text('ab ,;"\n\té', max_size=12).map(str.strip).filter(bool)


@given(st.lists(notes, min_size=1, max_size=8), st.sampled_from(",;\t"), st.integers(1, 200))
def test_any_cells_survive_wherever_the_blocks_end(decode, texts, separator, block):
    rows = [["s", "1", "a", "fail", note] for note in texts]
    content = separated(separator, [["skill_name", "skill_version", "agent_id", "result", "note"]])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_CHARACTERS", block)
        patch.setattr("streams.intake.files.read._START_CHARACTERS", len(content))
        records, reasons = decode(content + separated(separator, rows))
    assert ([record["note"] for record in records], reasons) == (texts, {})


def test_a_long_array_is_read_across_blocks_with_its_line_numbers(decode, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 300_000)
    rows = [ROWS[1] | {"id": str(n)} for n in range(9000)] + [{}]
    records, reasons = decode(json.dumps(rows, indent=1))
    assert [record["id"] for record in records] == [str(n) for n in range(9000)]
    assert list(reasons) == [f"f, line {2 + 9000 * 9}"]
