"""A SQLite file of projections. It is a cache: when it is damaged or deleted, it is made anew."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from relay_events.log.commit import Head, storable
from relay_events.log.sqlite.shared_file import Damaged, SharedFile
from relay_events.projections.catalogue import FILE_NAME, view_projections

if TYPE_CHECKING:
    from relay_events.projections.base import Projection

T = TypeVar("T")

_TRACKING = "CREATE TABLE tracking (name TEXT PRIMARY KEY, seq INTEGER, hash TEXT, position INTEGER)"
_HEADS = "SELECT DISTINCT seq, hash, position FROM tracking ORDER BY position"


def read_heads(db: sqlite3.Connection) -> list[Head]:
    return [Head(*row) for row in db.execute(_HEADS)]


class Database:
    """One connection, shared by threads. `path=None` gives a private temporary file, for replays."""

    def __init__(
        self, path: Path | None, projections: Callable[[], Sequence[type["Projection"]]] = view_projections
    ) -> None:
        self.projections = projections
        self._closing = ExitStack()
        if path is None:
            from tempfile import TemporaryDirectory

            path = Path(self._closing.enter_context(TemporaryDirectory(prefix="relay-replay-"))) / FILE_NAME
        self._file = SharedFile(path, self._schema, durable=False)
        self._stale = self._refilling = False
        self.refill: Callable[[], object] | None = None
        """Fills a new file from the log. Without it, damage is an error."""

    def heads(self) -> list[Head]:
        """The last commit that the projections hold: more than one, lowest first, only while some are rebuilt."""
        return self._use(read_heads)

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

    def _schema(self) -> str:
        return "; ".join([_TRACKING, *(each.schema() for each in self.projections())])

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
