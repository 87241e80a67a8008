"""Each aggregate's latest state, as the projections hold it. For reading only: commands load from the log."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from relay_events.aggregates.base import A, Aggregate
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.projections.base import Batch, Projection
from relay_events.projections.database import Database
from relay_events.projections.views import unknown


class States(Projection):
    name = "snapshots"
    version = 9
    tables = {
        "states": "(stream TEXT PRIMARY KEY, noun TEXT, number INTEGER, live INTEGER, born INTEGER, position INTEGER, "
        "state TEXT)"
    }
    indexes = {"states_by_number": "states (noun, number)", "states_live": "states (noun, born) WHERE live"}

    def apply(self, batch: Batch) -> None:
        rows = [
            (stream, state.noun, number, state.live, born, position, state.snapshot())
            for stream, number, born, position, state in batch.changed(Aggregate)
        ]
        self.db.executemany("REPLACE INTO states VALUES (?, ?, ?, ?, ?, ?, CAST(? AS TEXT))", rows)


class Landed(NamedTuple):
    """A landed lane, with the commit that last held its change."""

    number: int
    commit: str
    dropped: bool
    reverted_at: str | None


class Snapshots:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, kind: type[A], key: str | int) -> A | None:
        return next(iter(self._select(kind, "WHERE stream = ?", [f"{kind.noun}:{key}"])), None)

    def get(self, kind: type[A], key: str | int) -> A:
        if (found := self.find(kind, key)) is None:
            raise unknown(kind.noun, str(key))
        return found

    def live(self, kind: type[A]) -> list[A]:
        return self._select(kind, "WHERE noun = ? AND live ORDER BY born", [kind.noun])

    def every(self, kind: type[A]) -> list[A]:
        return self._select(kind, "WHERE noun = ? ORDER BY number", [kind.noun])

    def live_keys(self, kind: type[Aggregate]) -> set[str]:
        rows = self._database.rows("SELECT stream FROM states WHERE noun = ? AND live", [kind.noun])
        return {stream.partition(":")[2] for (stream,) in rows}

    def count_live(self, kind: type[Aggregate]) -> int:
        return int(self._database.value("SELECT count(*) FROM states WHERE noun = ? AND live", [kind.noun]))

    def highest(self, kind: type[Aggregate]) -> int:
        return self._database.value("SELECT max(number) FROM states WHERE noun = ?", [kind.noun]) or 0

    def follow_ups(self, lane: int) -> list[Lane]:
        tail = "WHERE noun = 'lane' AND number > ?1 AND json_extract(state, '$.follows') = ?1 ORDER BY number"
        return self._select(Lane, tail, [lane])

    def of_ticket(self, ticket: int) -> list[Lane]:
        return self._select(Lane, "JOIN tickets USING (stream) WHERE ticket = ? ORDER BY number", [ticket])

    def holding_turns(self) -> list[Lane]:
        return self._select(
            Lane, "WHERE noun = 'lane' AND live AND json_array_length(state, '$.waits.turn') ORDER BY born", []
        )

    def landings(self, most: int) -> list[Landed]:
        """The newest landed lanes, newest first."""
        commit = "coalesce(json_extract(state, '$.outcome.found_at'), json_extract(state, '$.outcome.commit'))"
        gone = "json_extract(state, '$.outcome.dropped'), json_extract(state, '$.outcome.reverted_at')"
        query = f"SELECT number, {commit} AS at, {gone} FROM states"
        landed = "noun = 'lane' AND NOT live AND at NOT NULL"
        rows = self._database.rows(f"{query} WHERE {landed} ORDER BY number DESC LIMIT ?", [most])
        return [Landed(number, commit, bool(dropped), reverted_at) for number, commit, dropped, reverted_at in rows]

    def answered(self, kind: str, topic: str | None = None, most: int = 20) -> list[Decision]:
        """Agents' questions that people have settled, newest first."""
        on_topic, values = ("AND topic = ?", [kind, topic]) if topic else ("", [kind])
        tail = f"JOIN answers USING (stream) WHERE kind = ? {on_topic} ORDER BY at DESC LIMIT {most:d}"
        return self._select(Decision, tail, values)

    def _select(self, kind: type[A], tail: str, values: Sequence[Any]) -> list[A]:
        rows = self._database.rows(f"SELECT state FROM states {tail}", values)
        return [kind.from_snapshot(state) for (state,) in rows]
