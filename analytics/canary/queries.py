"""Reading a canary's records from the store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from analytics.canary.matching import Matched, Matcher
from analytics.store import Store
from skillstream.model.canary import HISTORY, NAME_CHARACTERS, Canary, Period
from skillstream.model.core import Key

AT_ONCE = 500_000
"""About how many records a look holds in memory."""

_HISTORY = ("ts", "result", "platform", "task", "duration_ms", "cost_usd")
_SKILL = "workspace = {workspace:String} AND skill_name = {skill:String}"
_EACH = "transform(skill_name, {skills:Array(String)}"
_SINCE = f"""
FROM records WHERE workspace = {{workspace:String}} AND skill_name IN {{skills:Array(String)}}
    AND seq > {{first:UInt64}} AND seq > {_EACH}, {{since:Array(UInt64)}}, toUInt64(0))
"""
# ClickHouse takes longer to plan a join than Polars takes to do it, so this only selects.
# `draw` is the number that skillstream.arms.in_canary compares with the share.
_RECORDS = f"""
SELECT skill_name, type = 'assignment' AS assigns, if(assigns, id, assignment) AS link, agent_id,
    skill_version, result, platform, leftUTF8(task, {NAME_CHARACTERS}) AS task, canary,
    duration_ms, cost_usd, ts, received, uptime, seq,
    if(assigns, byteSwap(reinterpretAsUInt32(SHA256(
        concat({_EACH}, {{salts:Array(String)}}, ''), ':', id)))), 0) AS draw
{_SINCE}
"""
_SHARD = """
AND seq <= {upto:UInt64} AND cityHash64(if(link = '', id, link)) % {shards:UInt32} = {shard:UInt32}
"""


def first_commit(store: Store, key: Key, canary: Canary) -> int:
    """The commit that started the canary. Nothing before it is read as evidence."""
    ((seq,),) = store.rows(
        "SELECT seq FROM events WHERE workspace = {workspace:String} AND scope = {scope:String}"
        " AND name = {name:String} AND id = {id:String}",
        workspace=key.workspace,
        scope=key.scope,
        name=key.name,
        id=canary.start_event,
    )
    return int(seq)


def history(store: Store, key: Key, upto: int, most: int = HISTORY) -> pl.DataFrame:
    """The skill's latest reports up to a commit, in order of time."""
    return store.frame(
        f"SELECT ts, result, platform, leftUTF8(task, {NAME_CHARACTERS}) AS task, duration_ms,"
        f" cost_usd FROM records WHERE {_SKILL} AND type = 'report' AND seq <= {{upto:UInt64}}"
        f" ORDER BY seq DESC LIMIT {most}",
        workspace=key.workspace,
        skill=key.name,
        upto=upto,
    ).sort("ts")


@dataclass(frozen=True)
class Records:
    """A canary's records, as they stand when the pipeline's `uptime` clock has this reading."""

    store: Store
    key: Key
    canary: Canary
    periods: Sequence[Period]
    uptime: int
    rows: pl.DataFrame | None = None

    @property
    def assigned(self) -> pl.DataFrame:
        return self._matched.assigned

    @property
    def unassigned(self) -> pl.DataFrame:
        return self._matched.unassigned

    def history_upto(self, upto: int) -> pl.DataFrame:
        """What `history` gives, without reading again the rows that are held."""
        if self.rows is None:
            return history(self.store, self.key, upto)
        own = self.rows.filter(pl.col("assigns") == 0, pl.col("seq") <= upto).top_k(
            HISTORY, by="seq"
        )
        parts = [own.select(_HISTORY).cast({pl.Categorical: pl.String})]
        first = self.periods[0]
        if first.prior.basis and len(own) < HISTORY:
            parts.append(history(self.store, self.key, first.after, HISTORY - len(own)))
        return pl.concat(parts).sort("ts")

    @cached_property
    def _matched(self) -> Matched:
        shards = map(Matcher(self.canary, self.periods, self.uptime).match, self._shards())
        # The platform guard's weights go by the order in which platforms first appear.
        joined = (pl.concat(frames) for frames in zip(*shards, strict=True))
        return Matched(*(frame.sort("ts", "platform", maintain_order=True) for frame in joined))

    def _shards(self) -> Iterator[pl.DataFrame]:
        """An assignment and its reports come in the same one."""
        if self.rows is not None:
            yield self.rows
            return
        given = _parameters([self])
        ((count, upto),) = self.store.rows(f"SELECT count(), max(seq) {_SINCE}", **given)
        shards = count // AT_ONCE + 1
        for shard in range(shards):
            yield self.store.large_frame(
                _RECORDS + _SHARD, upto=upto, shards=shards, shard=shard, **given
            )


def fetched(wanted: Sequence[Records]) -> Sequence[Records]:
    """The same with their `rows`, if those are few enough to hold. All are of one workspace."""
    rows = wanted[0].store.large_frame(f"{_RECORDS} LIMIT {AT_ONCE}", **_parameters(wanted))
    if len(rows) == AT_ONCE:
        return wanted
    return [replace(each, rows=rows.filter(skill_name=each.key.name)) for each in wanted]


def _parameters(wanted: Sequence[Records]) -> dict[str, object]:
    since = [each.periods[0].after for each in wanted]
    return {
        "workspace": wanted[0].key.workspace,
        "skills": [each.key.name for each in wanted],
        "salts": [each.canary.salt for each in wanted],
        "since": since,
        "first": min(since),
    }
