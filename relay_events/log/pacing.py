"""Taking turns. Whoever appended last is up to date and so wins the next race too, unless it stands back."""

import random
import threading
import time

from relay_events.log.commit import Head

BUSY_SECONDS = 0.1
STREAK_SECONDS = 0.15
GAP_SECONDS = 0.01
LONGEST_PAUSE = 0.1


def backoff(attempt: int) -> None:
    """Sleep after losing a race. The pause soon stops growing, or whoever had lost most would try least."""
    time.sleep(random.uniform(0, 0.004 * min(attempt + 1, 4)))


class Pace(threading.local):
    """Holds back a writer that appends without a break. An occasional writer is never delayed."""

    def __init__(self) -> None:
        self._seq = 0
        self._finished = self._streak_began = float("-inf")

    def won(self, before: Head, took: float) -> None:
        now = time.monotonic()
        if now - self._finished > BUSY_SECONDS + took:
            self._streak_began = now
        elif (contended := before.seq != self._seq) or now - self._streak_began > STREAK_SECONDS:
            # Among others, leave room for a dozen or so of their appends. Alone, leave a gap in case one is trying.
            time.sleep(min(random.uniform(8, 24) * took, LONGEST_PAUSE) if contended else GAP_SECONDS)
            self._streak_began = time.monotonic()
        self._seq, self._finished = before.seq + 1, time.monotonic()
