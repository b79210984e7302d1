import csv
import io
from html.parser import HTMLParser

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from app_streamlit import markup
from app_streamlit.controls import as_csv
from app_streamlit.markup import Tone
from skillstream.cli.output import plain

texts = st.lists(
    st.sampled_from(["=", "+", "-", "@", " ", "\t", "\r", "\n", '"', ",", "<b>", "&lt;", "a", "é"]),
    min_size=1,
).map("".join)


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html.source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@given(texts)
def test_text_never_becomes_markup(text):
    for html in (
        markup.pill(text, Tone.GOOD),
        markup.meter(text, text, 0.5, Tone.BAD, text),
        markup.table(["What"], [[text]]),
    ):
        parsed = Parsed(html)
        assert parsed.tags <= {"div", "span", "table", "tr", "th", "td"}
        assert plain(text) in parsed.text


@given(texts)
def test_a_downloaded_cell_is_never_a_formula_and_loses_nothing(text):
    data = as_csv(pl.DataFrame({"text": [text], "list": [[text]], "number": [-1.5]}))
    _, (cell, listed, number) = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    assert not cell.lstrip().startswith(tuple("=+-@"))
    assert cell == listed
    assert cell.removeprefix("'") == text
    assert number == "-1.5"


def test_a_removed_sql_comment_is_shown_as_a_change_and_not_as_a_header():
    html = markup.diff("--- a/SKILL.md\n--- never drop a table\n").source
    assert '"muted">--- a/SKILL.md' in html
    assert '"bad">--- never drop a table' in html


def test_a_long_diff_says_how_much_is_left_out():
    assert "1,000 more lines" in Parsed(markup.diff("+a\n" * 3000)).text
