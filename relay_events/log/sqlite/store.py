"""Commits in a SQLite file, indexed for look-up: the local store, and the mirror of a stream."""

import sqlite3
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path

from relay_events.errors import RelayError
from relay_events.log.commit import EMPTY, Commit, Entry, Head, digest, parse, storable
from relay_events.log.sqlite.shared_file import Damaged, SharedFile
from relay_events.log.sqlite.watcher import PipeWatcher

PAGE_BYTES = 1 << 20
LARGE_BYTES = 1 << 16
_SCHEMA = """
CREATE TABLE commits (
    seq INTEGER PRIMARY KEY, hash TEXT NOT NULL, position INTEGER NOT NULL, key TEXT, raw BLOB NOT NULL
);
CREATE INDEX commits_by_key ON commits (key) WHERE key IS NOT NULL;
CREATE TABLE events (stream TEXT, version INTEGER, seq INTEGER NOT NULL, PRIMARY KEY (stream, version)) WITHOUT ROWID
"""
_HEAD = "SELECT seq, hash, position FROM commits ORDER BY seq DESC LIMIT 1"
_ROWS = "SELECT seq, hash, CAST(raw AS BLOB) FROM commits "
Row = tuple[int, str, bytes]
# A commit that adds many lanes is read again for each of them.
_parse_large = lru_cache(maxsize=2)(parse)


class LocalStore:
    def __init__(self, path: Path, *, durable: bool) -> None:
        self.database = SharedFile(path, lambda: _SCHEMA, durable=durable)
        self._watcher = PipeWatcher(path.with_suffix(".bell"))
        self._watching = ExitStack()
        self._rings = durable  # A mirror's followers listen to NATS.

    def append(self, commits: Sequence[Commit]) -> bool:
        rows = [(c.seq, c.hash, c.events[-1]["position"], c.key, c.raw) for c in commits]
        events = [(entry["stream"], entry["index"], c.seq) for c in commits for entry in c.events]
        with self.database as db, db:
            db.execute("BEGIN IMMEDIATE")
            if not commits[0].follows(_head(db)):
                return False
            db.executemany("INSERT INTO commits VALUES (?, ?, ?, ?, ?)", rows)
            try:
                db.executemany("INSERT INTO events VALUES (?, ?, ?)", events)
            except (sqlite3.IntegrityError, OverflowError, UnicodeError) as error:
                raise RelayError(
                    "bad_commit",
                    f"An event at or after commit {commits[0].seq} has no place of its own in its aggregate. "
                    "Restore the log from a backup.",
                ) from error
        if self._rings:
            self._watcher.ring()
        return True

    def read(self, after: int) -> Iterator[bytes]:
        return (raw for _, _, raw in self._rows(after))

    def watch(self, changed: Callable[[], object]) -> None:
        seen: Head | None = self.head()

        def glance() -> None:
            """A file in use is left for next time. A fault is for the listeners to meet."""
            nonlocal seen
            if self.database.turn.acquire(blocking=False):
                before, seen = seen, None
                with suppress(RelayError):
                    seen = self.head()
                self.database.turn.release()
                if seen != before:
                    changed()

        self._watching.enter_context(self._watcher.listening(changed, glance))

    def close(self) -> None:
        self._watching.close()
        self.database.close()

    def head(self) -> Head:
        with self.database as db:
            return _head(db)

    def head_at(self, seq: int) -> Head:
        """The head as it was after this commit, or as it is if the log is shorter."""
        query = "SELECT seq, hash, position FROM commits WHERE seq <= ? ORDER BY seq DESC LIMIT 1"
        with self.database as db:
            return Head(*(db.execute(query, (seq,)).fetchone() or EMPTY))

    def read_checked(self, after: int) -> Iterator[bytes]:
        for seq, row in enumerate(self._rows(after), after + 1):
            if row[0] != seq:
                raise Damaged(self.database.path, f"commit {seq} is missing")
            yield self._intact(row)

    def first(self) -> Commit | None:
        return next(iter(self._select("WHERE seq = 1")), None)

    def find(self, key: str) -> Commit | None:
        return next(iter(self._select("WHERE key = ? ORDER BY seq LIMIT 1", storable(key))), None)

    def seq_before(self, position: int) -> int:
        """The last commit that ends before this event. By halving, as an index would slow every append."""
        query = "SELECT position FROM commits WHERE seq >= ? LIMIT 1"
        with self.database as db:
            head = _head(db)
            # Each commit holds an event or more, so a position near the end is in a commit near the end.
            low = min(max(head.seq - (head.position - position) - 1, 0), head.seq)
            return bisect_left(
                range(head.seq), position, low, key=lambda seq: db.execute(query, (seq + 1,)).fetchone()[0]
            )

    def holds(self, stream: str, index: int) -> bool:
        query = "SELECT 1 FROM events WHERE stream = ? AND version = ?"
        with self.database as db:
            return db.execute(query, (storable(stream), index)).fetchone() is not None

    def passes_through(self, head: Head) -> bool:
        return self.head_at(head.seq).hash == head.hash

    def entries(self, stream: str, after: int | None = None) -> list[Entry]:
        """An aggregate's events, or those after a version of it."""
        stream, after = storable(stream), -1 if after is None else after
        seqs = "SELECT seq FROM events WHERE stream = ? AND version > ?"
        commits = self._select(f"WHERE seq IN ({seqs}) ORDER BY seq", stream, after)
        return [e for commit in commits for e in commit.events if e["stream"] == stream and e["index"] > after]

    def _select(self, condition: str, *values: str | int) -> list[Commit]:
        with self.database as db:
            rows = db.execute(_ROWS + condition, values).fetchall()
        return [(_parse_large if len(row[2]) > LARGE_BYTES else parse)(self._intact(row)) for row in rows]

    def _rows(self, after: int) -> Iterator[Row]:
        """Page by page, so that no lock or cursor is held while the caller works."""
        last = self.head().seq
        while after < last and (page := self._page(after, last)):
            yield from page
            after = page[-1][0]

    def _page(self, after: int, last: int) -> list[Row]:
        page, size = [], 0
        with self.database as db:
            cursor = db.execute(_ROWS + "WHERE seq > ? AND seq <= ? ORDER BY seq", (after, last))
            for row in cursor:
                page.append(row)
                if (size := size + len(row[2])) > PAGE_BYTES:
                    break
            cursor.close()
        return page

    def _intact(self, row: Row) -> bytes:
        seq, expected, raw = row
        if digest(raw) != expected:
            raise Damaged(self.database.path, f"commit {seq} does not match its hash")
        return raw


def _head(db: sqlite3.Connection) -> Head:
    return Head(*(db.execute(_HEAD).fetchone() or EMPTY))
