"""Every footprint, filed by commit and by line. A cache: delete the file and add the footprints again."""

import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from relay_events.errors import RelayError
from relay_events.provenance.document import FilePrint, Footprint
from relay_events.provenance.fingerprints import keys

_COMMON = 8  # A line that more landed files hold than this says nothing about which one is meant.
_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS landings (
    id INTEGER PRIMARY KEY, position INTEGER, lane INTEGER, landed TEXT, gated TEXT, parent TEXT, started INTEGER,
    UNIQUE (position, lane)
);
CREATE INDEX IF NOT EXISTS landings_by_lane ON landings (lane);
CREATE INDEX IF NOT EXISTS landings_by_landed ON landings (landed);
CREATE INDEX IF NOT EXISTS landings_by_gated ON landings (gated);
CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, landing INTEGER, stored TEXT);
CREATE INDEX IF NOT EXISTS files_by_landing ON files (landing);
CREATE TABLE IF NOT EXISTS lines (key INTEGER, path INTEGER, file INTEGER, PRIMARY KEY (key, path, file)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS renames (new BLOB, old BLOB, PRIMARY KEY (new, old)) WITHOUT ROWID;
PRAGMA user_version = 1;
COMMIT;
"""


@dataclass(frozen=True, eq=False)
class Landed:
    """One file of one landing. `commit` reached the base; `gated` is the footprint's own."""

    lane: int
    position: int
    commit: str
    gated: str
    parent: str
    started: int
    file: FilePrint


class Index:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path, timeout=60, check_same_thread=False)
        with self._open() as db:
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                # Two processes that switch to WAL at once fail without waiting, so they take turns.
                from filelock import FileLock

                with FileLock(f"{path}.lock"):
                    db.execute("PRAGMA journal_mode = WAL")
                    db.executescript(_SCHEMA)
            db.execute("PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @property
    def position(self) -> int:
        """The highest position added; 0 at first."""
        with self._open() as db:
            return int(db.execute("SELECT max(position) FROM landings").fetchone()[0] or 0)

    def add(self, lane: int, position: int, commit: str, blob: bytes) -> None:
        """Files the footprint of a lane that reached the base as `commit`. Adding it again does nothing."""
        footprint = Footprint.decode(blob)
        with self._open() as db:
            landing = db.execute(
                "INSERT OR IGNORE INTO landings VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (position, lane, commit, footprint.commit, footprint.parent, footprint.started),
            )
            renames = [(os.fsencode(new), os.fsencode(old)) for old, new in footprint.renamed]
            db.executemany("INSERT OR IGNORE INTO renames VALUES (?, ?)", renames)
            for file in footprint.files if landing.rowcount else ():
                row = db.execute("INSERT INTO files VALUES (NULL, ?, ?)", (landing.lastrowid, json.dumps(file.stored)))
                place = _place(file.path)
                db.executemany(
                    "INSERT INTO lines VALUES (?, ?, ?)", ((key, place, row.lastrowid) for key in keys(file.own_lines))
                )

    def of_commit(self, commit: str) -> list[Landed]:
        return self._select("landed = :commit OR gated = :commit", commit=commit)

    def of_lane(self, lane: int) -> list[Landed]:
        return self._select("lane = :lane", lane=lane)

    def names_of(self, path: str) -> set[str]:
        """The path, and those from which landings saw it renamed."""
        query = """WITH RECURSIVE names (name) AS (VALUES (?) UNION SELECT old FROM renames JOIN names ON new = name)
            SELECT name FROM names"""
        with self._open() as db:
            return {os.fsdecode(name) for (name,) in db.execute(query, [os.fsencode(path)])}

    def holding(self, line_keys: Iterable[int], path: str) -> list[Landed]:
        """The files in which lanes wrote such lines. For a common line, only those at `path`, if they are few."""
        ids: set[int] = set()
        with self._open() as db:
            for key in line_keys:
                rows = db.execute("SELECT file FROM lines WHERE key = ? LIMIT ?", (key, _COMMON + 1)).fetchall()
                if len(rows) > _COMMON:
                    rows = db.execute(
                        "SELECT file FROM lines WHERE key = ? AND path = ? LIMIT ?", (key, _place(path), _COMMON + 1)
                    ).fetchall()
                if len(rows) <= _COMMON:
                    ids.update(file for (file,) in rows)
        return self._select("files.id IN (SELECT value FROM json_each(:ids))", ids=json.dumps(sorted(ids)))

    def _select(self, condition: str, **values: str | int) -> list[Landed]:
        with self._open() as db:
            rows = db.execute(
                "SELECT lane, position, landed, gated, parent, started, stored"
                f" FROM landings JOIN files ON landing = landings.id WHERE {condition}",
                values,
            ).fetchall()
        return [
            Landed(lane, position, landed, gated, parent, started, FilePrint(json.loads(stored)))
            for lane, position, landed, gated, parent, started, stored in rows
        ]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """One transaction, for one thread at a time."""
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.DatabaseError as error:
            raise RelayError(
                "bad_index", f"The index of lines cannot be used ({error}). Delete {self._path}; Relay rebuilds it."
            ) from error


def _place(path: str) -> int:
    return zlib.crc32(os.fsencode(path))
