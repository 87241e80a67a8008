"""Times undo windows by the monotonic clock too, since the wall clock may be put back, or be another machine's."""

import time

from relay_events.aggregates.decision import Decision
from relay_events.application import progress
from relay_events.runner.workplace import Workplace

GRACE_SECONDS = 1


class Windows:
    def __init__(self, place: Workplace) -> None:
        self._place = place
        self._ends: dict[tuple[str, float], tuple[Decision, float]] = {}

    def release_overdue(self, now: float) -> None:
        """Release each answer that has waited its whole window, although the clock says that it has not."""
        self._ends = {found: self._ends.get(found) or self._end(found[0]) for found in self._place.views.windows(now)}
        for decision, end in self._ends.values():
            if time.monotonic() > end:
                self._place.record(progress.release, decision.key, decision.release_at)

    def _end(self, key: str) -> tuple[Decision, float]:
        decision = self._place.snapshots.get(Decision, key)
        began, ends = decision.answered_at, decision.release_at
        return decision, time.monotonic() + GRACE_SECONDS + ((ends - began).total_seconds() if began and ends else 0)
