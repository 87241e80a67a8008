"""Lets a loop sleep until the log moves, through outages of the store."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

import structlog

from relay_events.errors import RelayError
from relay_events.log.journal import Journal
from relay_events.runner.services import STORE_IS_AWAY
from relay_events.waking import Errand, rounds

BUSY_SLEEP = 1.0
"""The longest that a loop sleeps while it has work under way."""
COMPARE_SECONDS = 5.0
"""A stream that has lost commits rings no bell, so it is compared with the mirror this often."""
log = structlog.get_logger()


class LogWaiter:
    """It has no thread of its own. It calls `on_stop` to free a loop that is waiting for the store."""

    def __init__(self, journal: Journal, stop: threading.Event, on_stop: Callable[[], None] = lambda: None) -> None:
        self._journal, self._stop, self._on_stop = journal, stop, on_stop
        self._woken, self._hurried, self._ending = threading.Event(), threading.Event(), threading.Lock()
        self._comparing = Errand("relay-compare", self._compare)
        self._compared_at = time.monotonic()
        self._until: Callable[[], object] | None = None
        self._fault: RelayError | None = None
        self._away = False

    def __enter__(self) -> Self:
        with ExitStack() as held:
            held.enter_context(self._journal.moved.heard(self._woken.set))
            held.enter_context(rounds.heard(self._glance))
            if self._journal.remote:
                held.enter_context(self._journal.connection.broken.heard(self._comparing.ask))
            self._held = held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()
        with self._ending:
            self._comparing.end(0)

    def wake(self) -> None:
        self._hurried.set()
        self._woken.set()

    def sleep(
        self, seconds: float | None = BUSY_SLEEP, until: Callable[[], object] | None = None, *, gather: float = 0
    ) -> None:
        """Returns early if anything has happened since the last call. Raises if the log cannot be trusted.

        `until` is asked on each of the process's rounds, so it must be quick. When only the log has moved, it waits
        `gather` seconds longer for a call of `wake`.
        """
        self._until = until
        self._woken.wait(seconds)
        self._hurried.wait(gather)
        self._hurried.clear()
        self._woken.clear()
        self._until = None
        if self._fault:
            raise self._fault

    def _glance(self) -> None:
        if self._stop.is_set():
            with self._ending:
                if not self._comparing.over.is_set():
                    self._on_stop()
            return self.wake()
        if (journal := self._journal).remote:
            pause = COMPARE_SECONDS * (1 if self._away else journal.connection.slowness)
            if time.monotonic() > self._compared_at + pause or (journal.fault is not None) != self._away:
                self._compared_at = time.monotonic()
                self._comparing.ask()
        try:
            if (until := self._until) and until():
                self.wake()
        except (RelayError, OSError):
            self.wake()  # The loop meets it too, and knows what to do.

    def _compare(self) -> None:
        before = None
        try:
            before = self._journal.head()
            after = self._journal.sync()
        except RelayError as error:
            if error.code not in STORE_IS_AWAY:
                self._fault = error
                return self.wake()
            if not (self._away or self._comparing.over.is_set()):
                log.warning("Waiting for the log", cause=error.message)
            self._away = True
            return None
        if self._away:
            log.info("The log is back")
        if self._away or after != before:
            self._away = False
            self._journal.moved.tell()
        return None
