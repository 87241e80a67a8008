"""Every footprint, filed by commit and by line: the tables of the provenance projection, and its queries."""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from relay_events.provenance.document import FilePrint, Footprint
from relay_events.provenance.fingerprints import keys

_COMMON = 8  # A line that more landed files hold than this says nothing about which one is meant.
TABLES = {
    "landings": "(id INTEGER PRIMARY KEY, position INTEGER, lane INTEGER, landed TEXT, gated TEXT, parent TEXT, "
    "started INTEGER)",
    "files": "(id INTEGER PRIMARY KEY, landing INTEGER, stored TEXT)",
    "lines": "(key INTEGER, path INTEGER, file INTEGER, PRIMARY KEY (key, path, file)) WITHOUT ROWID",
    "renames": "(new BLOB, old BLOB, PRIMARY KEY (new, old)) WITHOUT ROWID",
}
INDEXES = {
    "landings_by_lane": "landings (lane)",
    "landings_by_landed": "landings (landed)",
    "landings_by_gated": "landings (gated)",
    "files_by_landing": "files (landing)",
}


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


def add(db: sqlite3.Connection, lane: int, position: int, commit: str, blob: bytes) -> None:
    """File the footprint of a lane that reached the base as `commit`."""
    footprint = Footprint.decode(blob)
    landing = db.execute(
        "INSERT INTO landings VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (position, lane, commit, footprint.commit, footprint.parent, footprint.started),
    )
    renames = [(os.fsencode(new), os.fsencode(old)) for old, new in footprint.renamed]
    db.executemany("INSERT OR IGNORE INTO renames VALUES (?, ?)", renames)
    for file in footprint.files:
        row = db.execute("INSERT INTO files VALUES (NULL, ?, ?)", (landing.lastrowid, json.dumps(file.stored)))
        place = _place(file.path)
        db.executemany(
            "INSERT INTO lines VALUES (?, ?, ?)", ((key, place, row.lastrowid) for key in keys(file.own_lines))
        )


class Index:
    def __init__(self, rows: Callable[[str, Sequence[Any]], list[Any]]) -> None:
        self._rows = rows

    def landings(self) -> int:
        return int(self._rows("SELECT coalesce(max(id), 0) FROM landings", [])[0][0])

    def of_commit(self, commit: str) -> list[Landed]:
        return self._select("landed = ?1 OR gated = ?1", commit)

    def of_lane(self, lane: int) -> list[Landed]:
        return self._select("lane = ?", lane)

    def names_of(self, path: str) -> set[str]:
        """The path, and those from which landings saw it renamed."""
        query = """WITH RECURSIVE names (name) AS (VALUES (?) UNION SELECT old FROM renames JOIN names ON new = name)
            SELECT name FROM names"""
        return {os.fsdecode(name) for (name,) in self._rows(query, [os.fsencode(path)])}

    def holding(self, line_keys: Iterable[int], path: str) -> list[Landed]:
        """The files in which lanes wrote such lines. For a common line, only those at `path`, if they are few."""
        ids: set[int] = set()
        for key in line_keys:
            rows = self._rows("SELECT file FROM lines WHERE key = ? LIMIT ?", (key, _COMMON + 1))
            if len(rows) > _COMMON:
                query = "SELECT file FROM lines WHERE key = ? AND path = ? LIMIT ?"
                rows = self._rows(query, (key, _place(path), _COMMON + 1))
            if len(rows) <= _COMMON:
                ids.update(file for (file,) in rows)
        return self._select("files.id IN (SELECT value FROM json_each(?))", json.dumps(sorted(ids)))

    def _select(self, condition: str, value: str | int) -> list[Landed]:
        rows = self._rows(
            "SELECT lane, position, landed, gated, parent, started, stored"
            f" FROM landings JOIN files ON landing = landings.id WHERE {condition}",
            [value],
        )
        return [
            Landed(lane, position, landed, gated, parent, started, FilePrint(json.loads(stored)))
            for lane, position, landed, gated, parent, started, stored in rows
        ]


def _place(path: str) -> int:
    return zlib.crc32(os.fsencode(path))
