"""Trying consensus on a file of reports, with nothing stored."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from effects.consensus.reader import Reader
from processors.consensus.rehearsal import Rehearsal
from skillstream.client.transport import Progress
from skillstream.clock import wall_clock
from skillstream.model.core import DEFAULT_WORKSPACE, Key
from skillstream.model.intake import EXAMPLES, FileOptions
from skillstream.model.themes import Placed, Preview
from streams.intake.files.read import read
from streams.intake.rows import Source, column
from streams.intake.validate import validate

_NEEDED = ("skill_name", "skill_version", "agent_id", "result", "improvement")
_FIELDS = ("workspace", "skill_name", "id", "agent_id", "improvement", "improvement_action")
_AT_ONCE = 500


class Previewer:
    """Takes reports as intake does: a bad one is rejected, and a repeated id counts once."""

    def __init__(self, environ: Mapping[str, str], quorum: int) -> None:
        self._reader = Reader(environ)
        self._quorum = quorum

    def run(self, path: Path, name: str, options: FileOptions, progress: Progress) -> Preview:
        preview = Preview()
        skills: dict[Key, Rehearsal] = {}
        heard = {}
        for rows, done in _suggestions(path, name, options, preview):
            sayings = self._reader.read([(text, action) for *_, text, action in rows])
            for (workspace, skill, id_, agent, *_), said in zip(rows, sayings, strict=True):
                key = Key.skill(workspace, skill)
                if key not in skills:
                    skills[key] = Rehearsal(key, self._quorum)
                if (key, id_) not in heard:
                    heard[key, id_], fired = skills[key].hear(said, agent, id_)
                    preview.triggers += [fired] if fired else []
            progress(done)
        preview.suggestions = [Placed(id_, wording.theme) for (_, id_), wording in heard.items()]
        return preview


def _suggestions(
    path: Path, name: str, options: FileOptions, preview: Preview
) -> Iterator[tuple[list[tuple[Any, ...]], float]]:
    """Batches of rows with `_FIELDS`, each with the share of the file that is then done."""
    source, done = Source(name=name, workspace=DEFAULT_WORKSPACE, confined=False), 0.0
    for piece in read(path, name, options, needs=_NEEDED):
        records, _, rejected = validate(piece.rows, source, wall_clock())
        reports = records.filter(type="report")
        preview.reports += len(reports)
        preview.rejected += len(rejected)
        shown = rejected.head(EXAMPLES - len(preview.rejections)).iter_rows(named=True)
        preview.rejections += [f"{row['origin']}: {row['reason']}" for row in shown]
        rows = reports.with_columns(column(reports, field) for field in _FIELDS).select(_FIELDS)
        rows = rows.drop_nulls("improvement")
        for start in range(0, len(rows), _AT_ONCE):
            batch = rows.slice(start, _AT_ONCE).rows()
            yield batch, done + (piece.done - done) * (start + len(batch)) / len(rows)
        done = piece.done
