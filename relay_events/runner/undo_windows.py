"""Times undo windows by the monotonic clock too, since the wall clock may be put back, or be another machine's."""

import time
from dataclasses import dataclass
from datetime import datetime

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.review import Review
from relay_events.application.decisions import open_cards
from relay_events.projections.snapshots import Snapshots
from relay_events.projections.views import Views
from relay_events.runner.services import ResultWriter

GRACE_SECONDS = 1


@dataclass
class UndoWindows:
    """Releases answers whose undo window has passed."""

    snapshots: Snapshots
    views: Views
    writer: ResultWriter

    def __post_init__(self) -> None:
        self._ends: dict[tuple[str, float], tuple[datetime | None, float]] = {}

    @property
    def are_open(self) -> bool:
        return bool(self._ends)

    def release_overdue(self, now: float) -> None:
        """Release each answer that has waited its whole window, although the clock says that it has not."""
        self._ends = {found: self._ends.get(found) or self._end(found[0]) for found in self.views.windows(now)}
        for (key, _), (release_at, end) in self._ends.items():
            if time.monotonic() > end:
                self.writer.record(open_cards.release, key, release_at)

    def _end(self, key: str) -> tuple[datetime | None, float]:
        began, ends = self._window(key)
        return ends, time.monotonic() + GRACE_SECONDS + ((ends - began).total_seconds() if began and ends else 0)

    def _window(self, key: str) -> tuple[datetime | None, datetime | None]:
        if key.startswith("R"):
            given = self.snapshots.get(Review, key).next_release
            return (given.at, given.release_at) if given else (None, None)
        decision = self.snapshots.get(Decision, key)
        return decision.answered_at, decision.release_at
