"""What one pass over a log must remember. It is kept in a temporary file, so memory stays flat."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from relay_events.aggregates.erasure import EvidenceErased
from relay_events.log.commit import Commit

_ANY_HASH = re.compile(rb'(?<!"prev":)"([0-9a-f]{64})"')
_SCHEMA = """
CREATE TABLE commits (seq INTEGER PRIMARY KEY, hash TEXT, position INTEGER);
CREATE TABLE evidence (
    hash TEXT PRIMARY KEY, first INTEGER, last INTEGER, required INTEGER, erased INTEGER
) WITHOUT ROWID;
CREATE TABLE gated (lane INTEGER PRIMARY KEY);
CREATE TABLE authors (lane INTEGER, name TEXT, PRIMARY KEY (lane, name));
CREATE TABLE landed (id TEXT PRIMARY KEY, lane INTEGER) WITHOUT ROWID;
"""


class NamedHash(NamedTuple):
    """A hash on the log, first named at `position`. `wanted` unless it was erased and not stored anew."""

    hash: str
    position: int
    required: bool
    erased: bool
    wanted: bool


class ScratchIndex:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)
        self.first_base: str | None = None
        """Where the base stood when Relay first worked on it."""

    def close(self) -> None:
        self._db.close()

    def add_commit(self, commit: Commit) -> None:
        """Remember a commit and every hash in it.

        Any hash in it may name evidence, so that not even a field without its mark escapes a bundle.
        """
        self._db.execute("INSERT INTO commits VALUES (?, ?, ?)", commit.head)
        position = commit.events[0]["position"]
        self._db.executemany(
            "INSERT INTO evidence VALUES (?1, ?2, ?2, 0, 0) ON CONFLICT DO UPDATE SET last = ?2",
            [(hash.decode(), position) for hash in set(_ANY_HASH.findall(commit.raw))],
        )
        for entry in commit.events:
            if entry["type"] == EvidenceErased.type:
                self._db.execute("UPDATE evidence SET erased = last WHERE hash = ?", [str(entry["data"].get("hash"))])

    def commit(self, seq: int) -> tuple[str, int] | None:
        """Look up a commit's hash and its last position."""
        found: tuple[str, int] | None = self._one("SELECT hash, position FROM commits WHERE seq = ?", seq)
        return found

    def require(self, hash: str, position: int) -> None:
        """Note that this hash, which its commit has named, must be in the store."""
        self._db.execute(
            "UPDATE evidence SET first = ?, required = 1 WHERE hash = ? AND NOT required", (position, hash)
        )

    def named(self) -> Iterator[NamedHash]:
        rows = self._db.execute("SELECT hash, first, required, erased > 0, last > erased FROM evidence")
        return (NamedHash(*row) for row in rows)

    def add_gated(self, lane: int) -> None:
        self._db.execute("INSERT OR IGNORE INTO gated VALUES (?)", [lane])

    def was_gated(self, lane: int) -> bool:
        """Whether the log has the lane pass the gate."""
        return self._one("SELECT 1 FROM gated WHERE lane = ?", lane) is not None

    def add_author(self, lane: int, name: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO authors VALUES (?, ?)", [lane, name])

    def authors(self, lanes: Iterable[int]) -> tuple[str, ...]:
        query = "SELECT name FROM authors WHERE lane = ?"
        return tuple(name for lane in lanes for (name,) in self._db.execute(query, [lane]))

    def add_landed(self, commit: str, lane: int) -> None:
        self._db.execute("INSERT OR IGNORE INTO landed VALUES (?, ?)", [commit, lane])

    def landed_as(self, commit: str) -> int | None:
        """The lane that landed as this git commit."""
        row = self._one("SELECT lane FROM landed WHERE id = ?", commit)
        return row[0] if row else None

    def _one(self, query: str, value: object) -> Any:
        return self._db.execute(query, [value]).fetchone()
