"""Times undo windows by the monotonic clock too, since the wall clock may be put back, or be another machine's."""

import time
from datetime import datetime

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.review import Review
from relay_events.application.decisions import open_cards
from relay_events.runner.workplace import Workplace

GRACE_SECONDS = 1


class Windows:
    def __init__(self, place: Workplace) -> None:
        self._place = place
        self._ends: dict[tuple[str, float], tuple[datetime | None, float]] = {}

    def release_overdue(self, now: float) -> None:
        """Release each answer that has waited its whole window, although the clock says that it has not."""
        self._ends = {found: self._ends.get(found) or self._end(found[0]) for found in self._place.views.windows(now)}
        for (key, _), (release_at, end) in self._ends.items():
            if time.monotonic() > end:
                self._place.record(open_cards.release, key, release_at)

    def _end(self, key: str) -> tuple[datetime | None, float]:
        began, ends = self._window(key)
        return ends, time.monotonic() + GRACE_SECONDS + ((ends - began).total_seconds() if began and ends else 0)

    def _window(self, key: str) -> tuple[datetime | None, datetime | None]:
        if key.startswith("R"):
            given = self._place.snapshots.get(Review, key).next_release
            return (given.at, given.release_at) if given else (None, None)
        decision = self._place.snapshots.get(Decision, key)
        return decision.answered_at, decision.release_at
