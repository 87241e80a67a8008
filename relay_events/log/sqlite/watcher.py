"""Learning that the local log has grown: all who hold a named pipe open are told when a writer closes it."""

import os
import select
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

POLL_SECONDS = 0.05
UNRUNG_SECONDS = 1.0
"""A writer may die between its commit and its ring."""


class PipeWatcher:
    def __init__(self, path: Path) -> None:
        self._path = path

    def ring(self) -> None:
        with suppress(OSError):  # Nobody is listening.
            os.close(os.open(self._path, os.O_WRONLY | os.O_NONBLOCK))

    @contextmanager
    def listening(self) -> Iterator[Callable[[float], object]]:
        """A sleep that a ring ends, even one that came before it. Without such pipes the sleep is short."""
        if (pipe := self._open()) is None:
            yield lambda seconds: time.sleep(min(seconds, POLL_SECONDS))
            return
        try:
            poll = select.poll()
            poll.register(pipe, select.POLLHUP)
            yield lambda seconds: poll.poll(1000 * min(seconds, UNRUNG_SECONDS))
        finally:
            os.close(pipe)

    def _open(self) -> int | None:
        if sys.platform == "linux":
            with suppress(OSError):
                os.mkfifo(self._path, 0o600)
            with suppress(OSError):
                if self._path.is_fifo():
                    return os.open(self._path, os.O_RDONLY | os.O_NONBLOCK)
        return None
