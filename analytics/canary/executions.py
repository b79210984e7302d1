"""Executions as columns of numbers, whether they come from the store, a file or a simulation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analytics.canary.bets import ERROR, FAILURE, SUCCESS, Floats, Integers


class Labels(NamedTuple):
    """A column of text, as each row's place in `names`. Absent text is the empty name."""

    codes: Integers
    names: Sequence[str]

    @classmethod
    def of(cls, column: pl.Series) -> Self:
        """`names` are in order of first appearance."""
        column = column.cast(pl.String)
        if column.has_nulls():
            column = column.fill_null("")
        encoded = column.to_arrow().dictionary_encode()
        return cls(encoded.indices.to_numpy().astype(np.intp), encoded.dictionary.to_pylist())

    def renumbered(self) -> Self:
        """With only the names that are used, in order of first appearance."""
        narrow = self.codes.astype(np.min_scalar_type(len(self.names)))  # These sort by radix.
        used, first, codes = np.unique(narrow, return_index=True, return_inverse=True)
        order = first.argsort()
        return type(self)(order.argsort()[codes], [self.names[code] for code in used[order]])

    def take(self, rows: slice | Integers) -> Self:
        return type(self)(self.codes[rows], self.names)


@dataclass(frozen=True)
class Executions:
    """Each row stands for `count` executions that are alike. `time` is in epoch seconds."""

    time: Floats
    arm: Integers
    outcome: Integers
    count: Floats
    agent: Labels
    platform: Labels
    task: Labels
    duration_ms: Floats
    """NaN where none was reported, as for `cost_usd`."""
    cost_usd: Floats

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Self:
        """From a report's columns, `arm` and `count`. Only `ts` and `result` must be there."""

        size = len(frame)

        def labels(name: str) -> Labels:
            return (
                Labels.of(frame[name]) if name in frame else Labels(np.zeros(size, np.intp), [""])
            )

        def numbers(name: str, otherwise: float) -> Floats:
            return (
                frame[name].cast(pl.Float64).to_numpy()
                if name in frame
                else np.full(size, otherwise)
            )

        def equal(name: str, text: str) -> NDArray[np.bool]:
            return (frame[name] == text).to_numpy() if name in frame else np.zeros(size, bool)

        return cls(
            time=frame["ts"].dt.epoch("ms").to_numpy() / 1000,
            arm=equal("arm", "canary").astype(np.intp),
            outcome=np.where(
                equal("result", "error"),
                ERROR,
                np.where(equal("result", "success"), SUCCESS, FAILURE),
            ),
            count=numbers("count", 1.0),
            agent=labels("agent_id"),
            platform=labels("platform"),
            task=labels("task"),
            duration_ms=numbers("duration_ms", np.nan),
            cost_usd=numbers("cost_usd", np.nan),
        )

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | Integers) -> Self:
        def taken(column: Any) -> Any:
            return column.take(rows) if isinstance(column, Labels) else column[rows]

        return type(self)(*map(taken, vars(self).values()))

    def alone(self, rows: Integers) -> Self:
        """These rows, labelled as if there had been no others."""
        part = self[rows]
        agent, platform, task = (one.renumbered() for one in (part.agent, part.platform, part.task))
        return replace(part, agent=agent, platform=platform, task=task)
