"""Claim, propose, score and record: for `research run`, and for the schedule."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import tenacity

from effects.missions.claude_proposer import ClaudeProposer
from effects.missions.desk import Desk
from effects.missions.experiment import MOST_SCORES, Experiment
from effects.missions.proposers import ParameterSearch, Proposer
from effects.missions.scoring import Scorer
from effects.sandboxes import Script, sandbox
from skillstream.errors import Refused, Unavailable
from skillstream.model.missions import MissionStatus, dollars
from skillstream.model.missions_harness import Harness
from skillstream.model.missions_results import Lease, Outcome, Stats

if TYPE_CHECKING:
    from effects.claude.gateway import Claude

logger = logging.getLogger(__name__)

_BEATS_PER_LEASE = 3
_BUSY_SECONDS = 0.5
_CACHED_NODES = 8


class Runner:
    """Making one finds out what is missing here, before any experiment is spent on that."""

    def __init__(
        self,
        desk: Desk,
        environ: Mapping[str, str],
        claude: "Claude | None",
        proposer: Proposer | str | None = None,
    ) -> None:
        stats = desk.stats()
        self._desk, self._plan, harness = desk, stats.plan, stats.plan.harness
        if harness is None:
            raise Refused(
                f"{stats.id} has no evaluator. Propose a mission with one, or run its experiments "
                "yourself with `research claim` and `research complete`."
            )
        if harness.prompt and claude is None:
            raise Unavailable("A prompt mission calls Claude. Set ANTHROPIC_API_KEY.")
        if proposer is None or isinstance(proposer, str):
            proposer = _named(proposer or harness.proposer, harness, stats.workspace, claude)
        self._proposer = proposer
        self.calls_claude = bool(harness.prompt) or isinstance(proposer, ClaudeProposer)
        self._scorer = Scorer(harness, stats.plan.metric, stats.workspace, sandbox(environ), claude)
        self._scorer.sandbox.run(Script(command="true"))
        self._files = lru_cache(_CACHED_NODES)(desk.files)
        self._root = self._files(stats.root)
        self._waiting = threading.Lock()

    def reservation(self) -> float | None:
        """The most that the next experiment can cost, if that is known."""
        files, planned = self._root, self._plan.cost_per_experiment
        if planned is not None:
            # The meter holds Claude to any reservation. Nothing can hold a command to one.
            metered = isinstance(self._proposer, ClaudeProposer)
            return planned if metered else max(planned, self._proposer.most_cost(files) or 0)
        if self.calls_claude:
            files = self._files(self._desk.stats().best_node)
        proposing, scoring = self._proposer.most_cost(files), self._scorer.most_cost(files)
        if proposing is None and not scoring:
            return None
        return dollars((proposing or 0) + MOST_SCORES * scoring)

    def run(self, lease: Lease) -> Outcome:
        """An outage is raised only after what the experiment spent has been recorded."""
        experiment = Experiment(
            self._plan,
            lease,
            self._files,
            self._desk.history,
            self._proposer,
            self._scorer,
            self._root,
        )
        period = self._plan.lease_minutes * 60 / _BEATS_PER_LEASE
        holding_on = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Unavailable),
            wait=tenacity.wait_exponential(max=10),
            stop=tenacity.stop_after_delay(period),
            reraise=True,
        )
        with self._heartbeats(lease, period):
            outcome = holding_on(self._desk.complete, experiment.run())
        if experiment.outage:
            raise experiment.outage
        return outcome

    def run_swarm(
        self, agent: str, workers: int, most: int | None, report: Callable[[Outcome], object]
    ) -> Refused | None:
        """Until the mission stops, or `most` have run. Returns the refusal that ended it."""
        stopping = threading.Event()
        turns = None if most is None else threading.Semaphore(most)

        def work(_: int) -> Refused | None:
            try:
                while not stopping.is_set() and (turns is None or turns.acquire(blocking=False)):
                    if lease := self._claim(agent, stopping):
                        self._see_through(lease, report)
                        if turns is not None and not lease.parents:
                            turns.release()
            except Refused as refusal:
                stopping.set()
                return refusal
            except BaseException:
                stopping.set()
                raise
            return None

        with ThreadPoolExecutor(workers) as pool:
            try:
                return next(filter(None, list(pool.map(work, range(workers)))), None)
            finally:
                stopping.set()

    def _claim(self, agent: str, stopping: threading.Event) -> Lease | None:
        """Refused threads queue up: if each kept asking, they would hold up the results."""
        if not self._waiting.locked():
            with suppress(Refused):
                return self._desk.claim(agent, self.reservation())
        with self._waiting:
            return self._wait_for_room(agent, stopping)

    def _wait_for_room(self, agent: str, stopping: threading.Event) -> Lease | None:
        """A refusal is final only if no running experiment can lift it."""
        before = None
        while not stopping.is_set():
            try:
                return self._desk.claim(agent, self.reservation())
            except Refused as refusal:
                stats = self._desk.stats()
                if type(refusal) is not Refused or _closed(stats):
                    raise
                if not stats.claims and stats.experiments_used == before:
                    raise
                before = None if stats.claims else stats.experiments_used
                stopping.wait(_BUSY_SECONDS if stats.claims else 0)
        return None

    def _see_through(self, lease: Lease, report: Callable[[Outcome], object]) -> None:
        try:
            report(self.run(lease))
        except Refused as refusal:
            logger.warning("%s", refusal)

    @contextmanager
    def _heartbeats(self, lease: Lease, period: float) -> Iterator[None]:
        done = threading.Event()

        def beat() -> None:
            with suppress(Refused):
                while not done.wait(period):
                    with suppress(Unavailable):
                        self._desk.renew(lease)

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def _closed(stats: Stats) -> bool:
    return (
        stats.status is not MissionStatus.ACTIVE or stats.total_nodes > stats.plan.max_experiments
    )


def _named(name: str | None, harness: Harness, workspace: str, claude: "Claude | None") -> Proposer:
    if name != "claude" and harness.parameters:
        return ParameterSearch()
    if name == "parameters":
        raise Refused("The mission has no parameters to search. Use Claude, or give --command.")
    if claude is None:
        raise Unavailable("Claude proposes the changes. Set ANTHROPIC_API_KEY, or give --command.")
    return ClaudeProposer(claude, harness, workspace)
