"""The other stream processors: each a script in jobs/, run in an environment of its own."""

import hashlib
import json
import subprocess
import sys
import venv
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock

from benchmarks.throughput.contender import TOPIC, Command, Contender, Setting
from benchmarks.throughput.workloads import Expected, Totals
from skillstream.cli import tuning

_HERE = Path(__file__).parent
# What skillstream/cli/tuning.py does for our workers.
_KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(tuning.MAPPED_FROM_BYTES),
    "MALLOC_TRIM_THRESHOLD_": str(tuning.KEPT_BYTES),
    "_RJEM_MALLOC_CONF": tuning.POLARS_ALLOCATOR,
}


@dataclass
class Peer(Contender):
    name: str
    backlog_share: float = 1.0
    topics: tuple[str, ...] = ()

    def commands(self, setting: Setting) -> list[Command]:
        return [self._script(f"{self.name}_job.py", setting)]

    def behind(self, setting: Setting, expected: Expected) -> int:
        progress = setting.folder / "stored"
        return expected.totals.total() - (int(progress.read_text()) if progress.exists() else 0)

    def totals(self, setting: Setting) -> Totals:
        command = self._script("job.py", setting)
        rows = json.loads(subprocess.check_output(command.arguments, env=command.environment))
        return Counter({(skill, version): reports for skill, version, reports in rows})

    def _script(self, name: str, setting: Setting) -> Command:
        return Command(
            [str(self._python()), str(_HERE / "jobs" / name)],
            {
                "JOB_KAFKA": setting.bootstrap,
                "JOB_TOPIC": TOPIC,
                "JOB_PARTITIONS": str(setting.partitions),
                "JOB_FOLDER": str(setting.folder),
                "JOB_LINES_PER_RECORD": str(setting.workload.lines_per_record),
                **_KEEP_FREED_MEMORY,
            },
        )

    def _python(self) -> Path:
        """Install the pinned requirements on first use, outside the checkout."""
        requirements = _HERE / "requirements" / f"{self.name}.txt"
        digest = hashlib.sha256(requirements.read_bytes() + sys.version.encode()).hexdigest()[:12]
        cache = platformdirs.user_cache_path("skillstream", ensure_exists=True)
        home = cache / f"peer-{self.name}-{digest}"
        python, complete = home / "bin" / "python", home / "complete"
        with FileLock(cache / f"peer-{self.name}.lock"):
            if not complete.exists():
                venv.create(home, clear=True, symlinks=True)
                install = [
                    "uv",
                    "pip",
                    "sync",
                    "-q",
                    "--compile-bytecode",
                    "--python",
                    python,
                    requirements,
                ]
                subprocess.run([sys.executable, "-m", *install], check=True)
                complete.touch()
        return python


FLOOR = Peer("floor")
FAUST = Peer("faust", backlog_share=0.005, topics=("by-skill", "seen"))
PEERS = (
    Peer("quix", backlog_share=0.1),
    Peer("bytewax"),
    Peer("pathway", backlog_share=0.25),
    FAUST,
)
