"""Lets a loop sleep until the log moves, through outages of the store."""

import threading
import time
from collections.abc import Callable
from typing import Self

import structlog

from relay_events.errors import RelayError
from relay_events.log.journal import Journal
from relay_events.runner.services import STORE_IS_AWAY

LONGEST_SLEEP = 1.0
"""So that a stop, an edit to the settings and a jump of the clock are noticed."""
COMPARE_SECONDS = 5.0
"""A stream that has lost commits rings no bell, so it is compared with the mirror this often."""
log = structlog.get_logger()


class LogWaiter:
    """Watches the log from a thread, which calls `on_stop` to free a loop that is waiting for the store."""

    def __init__(self, journal: Journal, stop: threading.Event, on_stop: Callable[[], None] = lambda: None) -> None:
        self._journal, self._stop, self._on_stop = journal, stop, on_stop
        self._woken, self._over = threading.Event(), threading.Event()
        self._ending = threading.Lock()
        self._fault: RelayError | None = None
        self._away = False

    def __enter__(self) -> Self:
        seen = self._journal.head().seq
        threading.Thread(target=self._watch, args=(seen,), name="relay-watcher", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._ending:
            self._over.set()

    def wake(self) -> None:
        self._woken.set()

    def sleep(self, seconds: float = LONGEST_SLEEP) -> None:
        """Returns early if anything has happened since the last call. Raises if the log cannot be trusted."""
        self._woken.wait(min(seconds, LONGEST_SLEEP))
        self._woken.clear()
        if self._fault:
            raise self._fault

    def _watch(self, seen: int) -> None:
        compare_at = time.monotonic() + COMPARE_SECONDS
        while not (self._over.is_set() or self._stop.is_set()):
            try:
                if time.monotonic() > compare_at:
                    self._compare()
                    compare_at = time.monotonic() + COMPARE_SECONDS
                before, seen = seen, self._journal.wait(seen, LONGEST_SLEEP).seq
                if seen != before:
                    self.wake()
            except RelayError as error:
                if error.code not in STORE_IS_AWAY:
                    self._fault = error
                    break
                if not (self._away or self._over.is_set()):
                    log.warning("Waiting for the log", cause=error.message)
                self._away = True
                self._over.wait(LONGEST_SLEEP)
        with self._ending:
            if self._stop.is_set() and not self._over.is_set():
                self._on_stop()
        self.wake()

    def _compare(self) -> None:
        self._journal.sync()
        if self._away:
            log.info("The log is back")
        self._away = False
