"""python -m benchmarks.canary.backtest: the whole command, on a million rows."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.canary.traffic import Traffic, as_rows
from skillstream.cli.output import say

ROWS = 1_000_000
START = datetime(2027, 1, 4, tzinfo=UTC)


def executions(runs: int) -> pl.DataFrame:
    """Identical versions, so that most runs go to their end. 200 agents, 50 tasks."""
    rates, random = np.linspace(0.3, 0.99, 50), np.random.default_rng(0)
    traffic = Traffic(rates, rates, ROWS // runs // 3 + 1, history=False, agents=(0.005,) * 200)
    return pl.concat(
        as_rows(traffic.draw(random), START).with_columns(run=run) for run in range(runs)
    )


def timings(folder: Path) -> Iterator[str]:
    for runs in (1, 100, 400):
        rows = executions(runs)
        rows.write_csv(folder / "rows.csv")
        rows.write_ndjson(folder / "rows.jsonl")
        for name in ("rows.csv", "rows.jsonl"):
            command = [sys.executable, "-m", "skillstream", "canary", "backtest", folder / name]
            wall, cpu = time.perf_counter(), sum(os.times()[2:4])
            subprocess.run([*command, "--json"], check=True, stdout=subprocess.DEVNULL)
            wall, cpu = time.perf_counter() - wall, sum(os.times()[2:4]) - cpu
            yield f"{name:<11}{len(rows):>10,} rows{runs:>4} runs{wall:>6.1f} s{cpu:>6.1f} CPU s"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for line in timings(Path(scratch)):
            say(line)
