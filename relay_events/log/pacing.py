"""Taking turns. Whoever appended last is up to date and so wins the next race too, unless it stands back."""

import random
import time

from relay_events.log.commit import Head

BUSY_SECONDS = 0.1
STREAK_SECONDS = 0.3
GAP_SECONDS = 0.01
LONGEST_PAUSE = 0.1


def backoff(attempt: int) -> None:
    """Sleep after losing a race. The pause soon stops growing, or whoever had lost most would try least."""
    time.sleep(random.uniform(0, 0.004 * min(attempt + 1, 4)))


class Pace:
    """Holds back a writer that appends without a break. An occasional writer is never delayed."""

    def __init__(self) -> None:
        self._seq = 0
        self._finished = self._streak_began = float("-inf")

    def won(self, before: Head, took: float) -> None:
        rested = time.monotonic() - took - self._finished
        if before.seq != self._seq and rested < BUSY_SECONDS:
            # Among others, leave room for a dozen or so of their appends.
            self._stand_back(min(random.uniform(8, 24) * took, LONGEST_PAUSE))
        elif rested > GAP_SECONDS:
            self._streak_began = time.monotonic()
        elif time.monotonic() - self._streak_began > STREAK_SECONDS:
            # Alone, leave a gap in case another is trying.
            self._stand_back(GAP_SECONDS)
        self._seq, self._finished = before.seq + 1, time.monotonic()

    def _stand_back(self, seconds: float) -> None:
        time.sleep(seconds)
        self._streak_began = time.monotonic()
