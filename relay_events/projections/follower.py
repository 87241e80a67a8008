"""Keeps the projections level with the log, and loads the write side only when they are behind."""

import threading

from relay_events.log.commit import EMPTY, Commit, Head
from relay_events.log.journal import Journal
from relay_events.projections.views import Views


class Follower:
    def __init__(self, journal: Journal, views: Views) -> None:
        self._journal, self._views = journal, views
        self._lock = threading.Lock()
        self._reached = EMPTY
        views.database.refill = self._project

    def catch_up(self, *, sync: bool = True) -> Head:
        """Project all that the log holds (without `sync`, all that this machine has) and return how far that is."""
        if sync:
            self._journal.sync(self._take)
        with self._lock:
            progress, head = self._views.progress(), self._journal.head()
            if progress != head:
                progress = self._project()
            self._reached = progress
            return progress

    def rebuild(self) -> Head:
        from relay_events.projections import builder

        self._journal.sync()
        builder.clear(self._views.database)
        return self.catch_up()

    def wait(self, after: Head, timeout: float) -> Head:
        """Like `catch_up`, once the log has moved past `after` or the time is up."""
        self._journal.wait(after.seq, timeout)
        return self.catch_up(sync=False)

    def _take(self, commits: list[Commit]) -> None:
        from relay_events.projections import builder

        builder.extend(self._views.database, commits)

    def _project(self) -> Head:
        from relay_events.projections import builder

        progress = self._views.progress()
        if not all(map(self._is_held, {progress, self._reached})):
            # A lost mirror starts again from nothing, which must not be taken for a shorter log.
            self._journal.sync()
            if not self._is_held(progress):
                builder.clear(self._views.database)
        return builder.project(self._views.database, self._journal.commits)

    def _is_held(self, head: Head) -> bool:
        return self._journal.query(lambda file: file.passes_through(head))
