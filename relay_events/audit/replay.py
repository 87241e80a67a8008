"""Lanes, hand and rules as they stood. A replay only folds events: it runs no agent and sends no message."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Self

from relay_events.errors import RelayError
from relay_events.log.commit import Commit, parse
from relay_events.projections.database import Database
from relay_events.projections.projector import project_all
from relay_events.projections.shapes import Json
from relay_events.projections.views import Views

Moment = int | datetime | None
"""A position, a time with its zone, or None for the end."""


class Replay(Views):
    """Views on a temporary database. It never stops inside a commit: the one that holds a position is included."""

    def __init__(self, commits: Iterable[bytes]) -> None:
        super().__init__(Database(None))
        self._ahead = map(parse, commits)
        self._last: Commit | None = None
        self._next: Commit | None = None

    def advance(self, at: Moment) -> bool:
        """Go on to that moment, at the cost of the commits in between. False if it is past it: start a new replay."""
        if self._last and not _reached(self._last, at):
            return False
        project_all(self.database, self._up_to(at))
        return True

    def state(self) -> Json:
        at = self._last.events[-1]["at"] if self._last else None
        lists = {"lanes": self.lanes(), "hand": self.hand(), "rules": self.rules()}
        return {"position": self.progress().position, "at": at, **lists}

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _up_to(self, at: Moment) -> Iterator[Commit]:
        head = self.progress()
        while (commit := self._next or next(self._ahead, None)) is not None:
            self._next = commit
            if not _reached(commit, at):
                return
            if not commit.follows(head):
                cause = f"The log's chain breaks after position {head.position}."
                raise RelayError("broken_chain", f"{cause} `relay audit verify` says how.")
            self._last, self._next, head = commit, None, commit.head
            yield commit


@contextmanager
def replay(commits: Iterable[bytes], at: Moment = None) -> Iterator[Replay]:
    with Replay(commits) as views:
        views.advance(at)
        yield views


def _reached(commit: Commit, at: Moment) -> bool:
    first = commit.events[0]
    if isinstance(at, datetime):
        return datetime.fromisoformat(first["at"]) <= at
    return at is None or first["position"] <= at
