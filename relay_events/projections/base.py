"""What every projection has in common: a name, a version, tables, and a place in the log."""

import json
import sqlite3
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast

from eventsourcing.persistence import IntegrityError, Tracking, TrackingRecorder

from relay_events.aggregates.base import A, Aggregate, Envelope, Event
from relay_events.aggregates.catalogue import AGGREGATES
from relay_events.log.commit import EMPTY, Entry

E = TypeVar("E", bound=Event)
K = TypeVar("K")
ReadEvidence = Callable[[str], bytes | None]


class Recorded(NamedTuple):
    """An event at its position on the log, and the entry that it was read from."""

    position: int
    envelope: Envelope
    entry: Entry


class Snapshot(NamedTuple, Generic[A]):
    """An aggregate's latest state. `born` and `position` are its first and last event's; `number` is the 7 of D7."""

    stream: str
    number: int | None
    born: int
    position: int
    state: A


class Batch:
    """The events of some whole commits."""

    def __init__(self, events: Sequence[Recorded], db: sqlite3.Connection, evidence: ReadEvidence) -> None:
        self.events, self.evidence, self._db = events, evidence, db

    @cached_property
    def streams(self) -> dict[str, list[Recorded]]:
        """The events by aggregate."""
        return _grouped(self.events, [each.envelope.originator_id for each in self.events])

    @cached_property
    def types(self) -> dict[type[Event], list[Recorded]]:
        """The events by type."""
        return _grouped(self.events, [type(each.envelope.data) for each in self.events])

    def stored(self, table: str, columns: str) -> dict[str, list[Any]]:
        """What a table that is keyed by `stream` holds so far of these aggregates."""
        query = f"SELECT stream, {columns} FROM {table} WHERE stream IN (SELECT value FROM json_each(?))"
        return {stream: row for stream, *row in self._db.execute(query, [json.dumps(list(self.streams))])}

    def of(self, kind: type[E]) -> list[tuple[int, Entry, E]]:
        """The events of one type, each with its position and entry."""
        return [(position, entry, cast(E, each.data)) for position, each, entry in self.types.get(kind, ())]

    def changed(self, kind: type[A]) -> list[Snapshot[A]]:
        """The latest state of each aggregate of this kind that the events belong to."""
        return cast("list[Snapshot[A]]", [each for each in self._snapshots if isinstance(each.state, kind)])

    @cached_property
    def _snapshots(self) -> list[Snapshot[Aggregate]]:
        """Folded once for all projections. One that is rebuilt alone finds them folded already, and further."""
        stored = self.stored("states", "state, born, position")
        return [self._fold(stream, events, stored.get(stream)) for stream, events in self.streams.items()]

    def _fold(self, stream: str, events: list[Recorded], row: list[Any] | None) -> Snapshot[Aggregate]:
        noun, _, key = stream.partition(":")
        kind, (born, first, _) = AGGREGATES[noun], events[0]

        state, born, position = (kind.from_snapshot(row[0]), row[1], row[2]) if row else (kind.begin(first), born, 0)
        if position < events[-1].position:
            state, position = state.apply(*[each.envelope for each in events]), events[-1].position
        digits = key if key.isdecimal() else key[1:]
        number = int(digits) if digits.isdecimal() and len(digits) < 19 else None
        return Snapshot(stream, number, born, position, state)


def _grouped(events: Sequence[Recorded], keys: Sequence[K]) -> dict[K, list[Recorded]]:
    groups = defaultdict[K, list[Recorded]](list)
    for key, each in zip(keys, events, strict=True):
        groups[key].append(each)
    return dict(groups)


class Projection(TrackingRecorder):
    """Tables that are derived from the log. Every call is inside the transaction that also records its position."""

    name: ClassVar[str]
    """The same as its module's."""
    version: ClassVar[int]
    """Raise it whenever the same log would give other rows, so that users' views are rebuilt."""
    tables: ClassVar[dict[str, str]]
    """Each table's name, and what follows it in CREATE TABLE."""
    indexes: ClassVar[dict[str, str]] = {}
    topics: ClassVar[tuple[type[Event], ...]] = ()
    """The events that it needs, if not all. It may be given others too."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    @abstractmethod
    def apply(self, batch: Batch) -> None:
        """Bring the tables up to date with these events."""

    @classmethod
    def schema(cls) -> str:
        tables = [
            f"CREATE {'VIRTUAL ' * rest.startswith('USING')}TABLE {name} {rest}" for name, rest in cls.tables.items()
        ]
        indexes = [f"CREATE INDEX {name} ON {columns}" for name, columns in cls.indexes.items()]
        return "; ".join([*tables, *indexes, f"INSERT INTO tracking VALUES {(cls.name, *EMPTY)}"])

    def max_tracking_id(self, application_name: str) -> int | None:
        return self.db.execute("SELECT position FROM tracking WHERE name = ?", [self.name]).fetchone()[0] or None

    def insert_tracking(self, tracking: Tracking) -> None:
        query = "UPDATE tracking SET position = ?1 WHERE name = ?2 AND position < ?1"
        if not self.db.execute(query, [tracking.notification_id, self.name]).rowcount:
            raise IntegrityError(f"{self.name} already holds event {tracking.notification_id}")
