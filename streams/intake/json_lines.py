"""Decoding JSON Lines into rows of text.

Polars is fast, but it fails a whole batch on one broken line and converts or drops what does not
fit without a word. So it gets only the lines that a regular expression proves to be plain: flat
objects whose values have the right types. Any other line is decoded by itself.
In a large batch, the lines that have a common shape go a faster way still.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import msgspec
import polars as pl

from skillstream import limits
from streams.intake import shapes
from streams.intake.rows import NUMERIC, STORED, field_name, trimmed
from streams.intake.shapes import NUMBER

_NO_SURROGATE = r"\\u(?:[0-9a-cA-CefEF][0-9a-fA-F]|[dD][0-7])[0-9a-fA-F]{2}"
_STRING = rf'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|{_NO_SURROGATE})*"'
_SCALAR = rf"(?:{_STRING}|-?{NUMBER}|true|false|null)"
_KEYS = re.compile(r'[{,] ?"(\w{1,64})":', re.ASCII)
_MOST_UNKNOWN = 24
_SAMPLE = 64
_MANY = 2000
_FREE_TEXT = ("error", "note")
_ESCAPED = {"_raw": pl.String, "_reason": pl.String}
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_TEXT = msgspec.json.Decoder(str)
_STRINGS = re.compile(rb'"(?:[^"\\]|\\.)*"')
_BRACKETS = re.compile(rb"[][{}]")

Naming = Callable[[str], str]
"""From a key to the field that it holds, or else to its own name."""


def split(data: bytes) -> pl.DataFrame:
    """The lines as `_raw`, with their `_line` from 1. One that is not UTF-8 has a `_reason`."""
    try:
        lines = pl.read_lines(data, name="_raw")
    except pl.exceptions.ComputeError:
        lines = pl.DataFrame(
            map(_escaped, data.removesuffix(b"\n").split(b"\n")), _ESCAPED, orient="row"
        )
    return lines.with_row_index("_line", 1).with_columns(pl.col("_line").cast(pl.Int64))


def numbered(blocks: Iterable[bytes]) -> Iterator[pl.DataFrame]:
    """`split` for each block of one file."""
    before = 0
    for lines in map(split, blocks):
        yield lines.with_columns(pl.col("_line") + before)
        before += len(lines)


def decode(
    lines: pl.DataFrame, name_of: Naming = field_name, also: tuple[str, ...] = ()
) -> pl.DataFrame:
    """Add the fields, and those in `also`, of each line in `_raw`. Blank lines are dropped."""
    known = STORED + also
    lines = lines.with_row_index("_order")
    sound = lines["_raw"].str.len_bytes() <= limits.RECORD_BYTES
    if "_reason" in lines.columns:
        sound &= lines["_reason"].is_null()
    parts, (rest, unsound) = [], _divided(lines, sound)
    if len(rest) >= _MANY:
        named = {name for name in known if name_of(name) == name}
        for shape in shapes.common(_sample(rest), named, NUMERIC + also):
            same, rest = _divided(rest, rest["_raw"].str.contains(shape.pattern))
            parts.append(same.hstack(shape.decode(same["_raw"])) if len(same) else same)
    keys = {key for key in set(_KEYS.findall("".join(_sample(rest)))) if name_of(key) == key}
    if fields := tuple(name for name in known if name in keys):
        unknown = tuple(sorted(keys.difference(known))[:_MOST_UNKNOWN])
        plain, rest = _divided(rest, rest["_raw"].str.contains(_plain(fields, unknown)))
        parts.append(trimmed(_decode_plain(plain, fields, unknown)))
    if len(rest := pl.concat([rest, unsound])) or not parts:
        parts.append(trimmed(_decode_each(rest, lru_cache(name_of), frozenset(known))))
    rows = pl.concat(parts, how="diagonal", rechunk=True)
    rows = rows if rows["_order"].is_sorted() else rows.sort("_order")
    return rows.drop("_order").with_columns(_trimmed=True)


def _divided(lines: pl.DataFrame, chosen: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    return (lines, lines.clear()) if chosen.all() else (lines.filter(chosen), lines.filter(~chosen))


def _sample(lines: pl.DataFrame) -> list[str]:
    return lines["_raw"].gather_every(len(lines) // _SAMPLE + 1).to_list()


def _escaped(line: bytes) -> tuple[str, str | None]:
    try:
        return line.decode(), None
    except UnicodeDecodeError as error:
        reason = (
            f"byte {error.start + 1} is not UTF-8; for a file, name its encoding with --encoding"
        )
        return line.decode(errors="backslashreplace"), reason


@lru_cache(maxsize=64)
def _plain(fields: tuple[str, ...], unknown: tuple[str, ...]) -> str:
    texts = f'"(?:{"|".join(fields)})": ?(?:{_STRING}|null)'
    numbers = (f'"{name}": ?{NUMBER}' for name in fields if name in NUMERIC or name not in STORED)
    others = [_unknown_member(unknown)] if unknown else []
    member = f"(?:{'|'.join((texts, *numbers, *others))})"
    return rf"^\{{{member}(?:, ?{member})*\}}$"


def _unknown_member(keys: tuple[str, ...]) -> str:
    return f'"(?:{"|".join(keys)})": ?{_SCALAR}'


def _decode_plain(
    lines: pl.DataFrame, fields: tuple[str, ...], unknown: tuple[str, ...]
) -> pl.DataFrame:
    if lines.is_empty():
        return lines
    if unknown:
        members = pl.col("_raw").str.extract_all("[{,] ?" + _unknown_member(unknown)).list.join("")
        lines = lines.with_columns(extra=("{" + members.str.slice(1) + "}").replace("{}", None))
    data = lines["_raw"].str.join("\n").cast(pl.Binary).item()
    return lines.hstack(pl.read_ndjson(data, schema=dict.fromkeys(fields, pl.String)))


def _decode_each(lines: pl.DataFrame, name_of: Naming, known: frozenset[str]) -> pl.DataFrame:
    lines = lines.filter(pl.col("_raw").str.contains(r"\S"))
    records = [_fields(line, name_of, known) for line in lines["_raw"].cast(pl.Binary)]
    names = {"_reason"}.union(*records)
    decoded = pl.from_dicts(records, schema=dict.fromkeys(names, pl.String))
    if "_reason" in lines.columns:
        decoded = decoded.with_columns(pl.coalesce(lines["_reason"], "_reason"))
    return lines.drop("_reason", strict=False).hstack(decoded)


def _fields(line: bytes, name_of: Naming, known: frozenset[str]) -> dict[str, str | None]:
    if len(line) > limits.RECORD_BYTES:
        return {
            "_reason": f"the record has {len(line):,} bytes; the limit is {limits.RECORD_BYTES:,}"
        }
    if line.count(b"[") + line.count(b"{") > limits.RECORD_NESTING and _too_deep(line):
        return {"_reason": f"the record is nested more than {limits.RECORD_NESTING} deep"}
    fields: dict[str, str | None] = {}
    extra = {}
    try:
        for key, value in _MEMBERS.decode(line).items():
            name = name_of(key)
            if name not in known:
                extra[name] = value
            elif (text := bytes(value)).startswith((b"{", b"[")) and name not in _FREE_TEXT:
                fields["_reason"] = f"{name}: expected text or a number, not an object or a list"
            elif text != b"null" and (key == name or name not in fields):
                # A number keeps its spelling, so that version 1.10 does not become 1.1.
                fields[name] = _TEXT.decode(text) if text.startswith(b'"') else text.decode()
    except msgspec.ValidationError:
        return {"_reason": "expected a JSON object"}
    except msgspec.DecodeError as error:
        odd = re.search(rb'"(\w+)": ?(NaN|-?Infinity)', line)
        reason = f"{odd[1].decode()}: JSON has no {odd[2].decode()}; write null" if odd else error
        return {"_reason": str(reason)}
    return fields | {"extra": msgspec.json.encode(extra).decode() if extra else None}


def _too_deep(line: bytes) -> bool:
    depth = 0
    for bracket in _BRACKETS.findall(_STRINGS.sub(b"", line)):
        depth += 1 if bracket in b"[{" else -1
        if depth > limits.RECORD_NESTING:
            return True
    return False
