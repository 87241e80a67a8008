"""Times undo windows by the monotonic clock too, since the wall clock may jump, or be another machine's."""

import time
from dataclasses import dataclass
from datetime import datetime

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.review import Review
from relay_events.application.decisions import open_cards
from relay_events.projections.snapshots import Snapshots
from relay_events.projections.views import Views
from relay_events.runner.services import ResultWriter

GRACE_SECONDS = 1
"""How far the wall clock may be from the runner's own timing, and still be believed."""


@dataclass
class UndoWindows:
    """Says which answers have waited out their undo window."""

    snapshots: Snapshots
    views: Views
    writer: ResultWriter

    def __post_init__(self) -> None:
        self._ends: dict[str, dict[datetime, float]] = {}
        """For each card, its windows' ends by the wall clock and by the monotonic one."""
        self._early: set[str] = set()

        self._has_looked = False
        self.are_open = False

    def has_passed(self, key: str) -> bool:
        """Whether the wall clock is right, if it says that one of the card's windows is over."""
        return key in self._ends and key not in self._early

    def release_overdue(self, now: float) -> list[int]:
        """Time the windows, and release each answer that has had all of its own, although the clock says otherwise.

        Returns the lanes whose agents will run again after a window that this look is the first to see.
        """
        known, self._ends = self._ends, {key: self._timed(key, now) for key in self.views.unreleased()}

        self._has_looked, steady = True, time.monotonic()
        ends = [(key, at, end) for key, timed in self._ends.items() for at, end in timed.items()]
        self._early = {key for key, at, end in ends if at.timestamp() <= now and steady < end - GRACE_SECONDS}
        self.are_open = bool(self._early) or any(at.timestamp() > now for _, at, _ in ends)
        for key, at, end in ends:
            if at.timestamp() > now and steady > end + GRACE_SECONDS and self.has_passed(key):
                self.writer.record(open_cards.release, key, at)
        begun = (key for key in self._ends if key not in known and not key.startswith("R"))
        numbers = (number for key in begun for number in self.snapshots.get(Decision, key).concerns)
        return [number for number in numbers if self.snapshots.get(Lane, number).phase != "land"]

    def _timed(self, key: str, now: float) -> dict[datetime, float]:
        """A window lasts from when the runner sees it. For one older than the runner, only the clock can tell."""
        known, timed = self._ends.get(key, {}), {}
        for began, ends in self._windows(key):
            length = (ends - began).total_seconds()
            left = length if self._has_looked else min(length, ends.timestamp() - now)
            timed[ends] = known.get(ends, time.monotonic() + left)
        return timed

    def _windows(self, key: str) -> list[tuple[datetime, datetime]]:
        if key.startswith("R"):
            return [(given.at, given.release_at) for given in self.snapshots.get(Review, key).pending]
        decision = self.snapshots.get(Decision, key)
        return [(decision.answered_at, decision.release_at)] if decision.answered_at and decision.release_at else []
