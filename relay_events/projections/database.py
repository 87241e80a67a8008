"""The SQLite file that holds the projections. It is a cache: when it is damaged, it is made anew."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from relay_events.errors import RelayError

# Raise the number whenever a table, a fold, or a view's or event's shape changes: the new file is built from the log.
FILE_NAME = "views-1.db"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS progress (seq INTEGER, hash TEXT, position INTEGER);
CREATE TABLE IF NOT EXISTS states (
    stream TEXT PRIMARY KEY, noun TEXT, number INTEGER, live INTEGER, born INTEGER, touched INTEGER,
    view TEXT, state TEXT
);
CREATE INDEX IF NOT EXISTS states_by_number ON states (noun, number);
CREATE INDEX IF NOT EXISTS states_live ON states (noun, born) WHERE live;
CREATE TABLE IF NOT EXISTS due (stream TEXT, task TEXT, detail TEXT, at REAL, born INTEGER);
CREATE INDEX IF NOT EXISTS due_by_stream ON due (stream);
CREATE INDEX IF NOT EXISTS due_by_time ON due (at);
CREATE TABLE IF NOT EXISTS waits (lane INTEGER, after INTEGER, PRIMARY KEY (lane, after)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS answers (stream TEXT PRIMARY KEY, kind TEXT, topic TEXT, at REAL);
CREATE INDEX IF NOT EXISTS answers_by_kind ON answers (kind, at);
CREATE INDEX IF NOT EXISTS answers_by_topic ON answers (kind, topic, at);
CREATE TABLE IF NOT EXISTS topics (topic TEXT PRIMARY KEY, kind TEXT, options TEXT, born INTEGER);
CREATE TABLE IF NOT EXISTS events (
    position INTEGER PRIMARY KEY, seq INTEGER, stream TEXT, type TEXT, at TEXT, person TEXT, entry TEXT
);
CREATE INDEX IF NOT EXISTS events_by_type ON events (type);
CREATE INDEX IF NOT EXISTS events_by_stream ON events (stream);
CREATE TABLE IF NOT EXISTS lane_events (lane INTEGER, position INTEGER, PRIMARY KEY (lane, position)) WITHOUT ROWID;
PRAGMA user_version = 1;
"""
TABLES = ("progress", "states", "due", "waits", "answers", "topics", "events", "lane_events")


class Database:
    """One connection, shared by threads. `path=None` gives a private temporary file, for replays."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.RLock()
        try:
            self._connection = self._connect()
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):
                raise self._explain(error) from error
            self._discard()
            self._connection = self._connect()

    def rows(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        with self._guarded():
            return self._connection.execute(query, values).fetchall()

    def value(self, query: str, values: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(query, values)
        return rows[0][0] if rows else None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._guarded(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                    self._connection.close()
                    self._discard()
                    self._connection = self._connect()
                    raise RelayError(
                        "views_damaged", "Relay's views were damaged and are rebuilt. Try again."
                    ) from error
                raise self._explain(error) from error

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path or "", timeout=120, isolation_level=None, check_same_thread=False)
        if not connection.execute("PRAGMA user_version").fetchone()[0]:
            self._create(connection)
        connection.execute("PRAGMA synchronous = NORMAL")
        return connection

    @staticmethod
    def _create(connection: sqlite3.Connection) -> None:
        # Switching to WAL ignores the busy time-out, so processes that start together can collide here.
        for tries_left in reversed(range(100)):
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if not tries_left or error.sqlite_errorname != "SQLITE_BUSY":
                    raise
                time.sleep(0.02)
        connection.executescript(f"PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")

    def _discard(self) -> None:
        for suffix in ("", "-wal", "-shm") if self._path else ():
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)

    def _explain(self, error: sqlite3.Error) -> RelayError:
        cause = f"Relay's views in {self._path} cannot be used: {error}."
        return RelayError("views_unusable", f"{cause} Check the disk's free space and the folder's permissions.")
