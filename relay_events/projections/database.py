"""The SQLite file that holds the projections. It is a cache: when it is damaged or deleted, it is made anew."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from relay_events.log.commit import storable
from relay_events.log.sqlite.shared_file import Damaged, SharedFile

T = TypeVar("T")

# Raise the number whenever a table, a fold, or a view's or event's shape changes: the new file is built from the log.
FILE_NAME = "views-3.db"

_SCHEMA = """
CREATE TABLE progress (seq INTEGER, hash TEXT, position INTEGER);
CREATE TABLE states (
    stream TEXT PRIMARY KEY, noun TEXT, number INTEGER, live INTEGER, born INTEGER, view TEXT, state TEXT
);
CREATE INDEX states_by_number ON states (noun, number);
CREATE INDEX states_live ON states (noun, born) WHERE live;
CREATE TABLE due (stream TEXT, task TEXT, detail TEXT, at REAL, born INTEGER);
CREATE INDEX due_by_stream ON due (stream);
CREATE INDEX due_by_time ON due (at);
CREATE TABLE waits (lane INTEGER, after INTEGER, PRIMARY KEY (lane, after)) WITHOUT ROWID;
CREATE TABLE answers (stream TEXT PRIMARY KEY, kind TEXT, topic TEXT, at REAL);
CREATE INDEX answers_by_kind ON answers (kind, at);
CREATE INDEX answers_by_topic ON answers (kind, topic, at);
CREATE TABLE topics (topic TEXT PRIMARY KEY, kind TEXT, options TEXT, born INTEGER);
CREATE TABLE events (
    position INTEGER PRIMARY KEY, seq INTEGER, stream TEXT, type TEXT, at TEXT, person TEXT, entry TEXT
);
CREATE INDEX events_by_type ON events (type);
CREATE INDEX events_by_stream ON events (stream);
CREATE TABLE lane_events (lane INTEGER, position INTEGER, PRIMARY KEY (lane, position)) WITHOUT ROWID
"""
TABLES = ("progress", "states", "due", "waits", "answers", "topics", "events", "lane_events")


class Database:
    """One connection, shared by threads. `path=None` gives a private temporary file, for replays."""

    def __init__(self, path: Path | None) -> None:
        self._closing = ExitStack()
        if path is None:
            from tempfile import TemporaryDirectory

            path = Path(self._closing.enter_context(TemporaryDirectory(prefix="relay-replay-"))) / FILE_NAME
        self._file = SharedFile(path, _SCHEMA, durable=False)
        self._stale = self._refilling = False
        self.refill: Callable[[], object] | None = None
        """Fills a new file from the log. Without it, damage is an error."""

    def rows(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        values = [storable(value) if isinstance(value, str) else value for value in values]
        return self._use(lambda connection: connection.execute(query, values).fetchall())

    def value(self, query: str, values: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(query, values)
        return rows[0][0] if rows else None

    def write(self, change: Callable[[sqlite3.Connection], T]) -> T:
        """In one transaction. After damage it is called again, on a file that is level with the log."""

        def whole(connection: sqlite3.Connection) -> T:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                return change(connection)

        return self._use(whole)

    def close(self) -> None:
        with self._closing:
            self._file.close()

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Other threads wait while a new file is filled: a lane that is missing from it must not seem unknown."""
        with self._file.turn:
            try:
                return self._attempt(work)
            except Damaged as damage:
                if damage.path != self._file.path or self.refill is None or self._refilling:
                    raise
            self._file.start_afresh(keep=False)
            self._stale = True
            return self._attempt(work)

    def _attempt(self, work: Callable[[sqlite3.Connection], T]) -> T:
        if self._stale and self.refill and not self._refilling:
            self._refilling = True
            try:
                self.refill()
            finally:
                self._refilling = False
            self._stale = False
        with self._file as connection:
            return work(connection)
