"""Keeps a file of projections level with the log, and loads the write side only when they are behind."""

import threading
from collections.abc import Callable

from relay_events.errors import RelayError
from relay_events.log.commit import EMPTY, Commit, Head
from relay_events.log.journal import Journal
from relay_events.projections.database import Database


class Follower:
    def __init__(self, journal: Journal, database: Database, goal: Callable[[], Head] | None = None) -> None:
        """`goal` says how far to go, where that is short of the log's end."""
        self._journal, self._database, self._goal = journal, database, goal or journal.head
        self._lock = threading.Lock()
        self._reached = EMPTY
        database.refill = self._project

    def catch_up(self, *, sync: bool = True) -> Head:
        """Project all that the log holds (without `sync`, all that this machine has) and return how far that is."""
        if sync:
            self._journal.sync(self._take)
        with self._lock:
            heads, goal = self._database.heads(), self._goal()
            self._reached = goal if heads == [goal] else self._project()
            return self._reached

    def catch_up_or_mirror(self, *, sync: bool = True) -> RelayError | None:
        """Catch up, or with the server away go as far as this machine's mirror, if it has one, and return the fault."""
        try:
            self.catch_up(sync=sync)
        except RelayError as error:
            if error.code != "store_unreachable" or not self.catch_up(sync=False).seq:
                raise
            return error
        return None

    def rebuild(self, only: str | None = None) -> Head:
        """Make one projection anew, or all."""
        self._journal.sync()
        self._clear(only)
        return self.catch_up()

    def wait(self, after: Head, timeout: float) -> Head:
        """Like `catch_up`, once the log has moved past `after` or the time is up."""
        self._journal.wait(after.seq, timeout)
        return self.catch_up(sync=False)

    def _take(self, commits: list[Commit]) -> None:
        from relay_events.projections.projector import extend

        extend(self._database, commits, self._journal.evidence.get)

    def _project(self) -> Head:
        from relay_events.projections.projector import project

        furthest = self._database.heads()[-1]
        if not all(map(self._is_held, {furthest, self._reached})):
            # A lost mirror starts again from nothing, which must not be taken for a shorter log.
            self._journal.sync()
            if not self._is_held(furthest):
                self._clear(None)
        return project(self._database, self._journal, self._goal())

    def _clear(self, only: str | None) -> None:
        from relay_events.projections.projector import clear

        clear(self._database, only)

    def _is_held(self, head: Head) -> bool:
        return self._journal.query(lambda file: file.passes_through(head))
