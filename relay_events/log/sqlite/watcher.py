"""Learning that the local log has grown: all who hold a named pipe open are told when a writer closes it."""

import os
import select
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from relay_events.waking import Rounds, rounds

_quick_rounds = Rounds(0.05)
_listeners: dict[int, Callable[[], object]] = {}


class PipeWatcher:
    def __init__(self, path: Path) -> None:
        self._path = path

    def ring(self) -> None:
        with suppress(OSError):  # Nobody is listening.
            os.close(os.open(self._path, os.O_WRONLY | os.O_NONBLOCK))

    @contextmanager
    def listening(self, rung: Callable[[], object], glance: Callable[[], object]) -> Iterator[None]:
        """Call `glance` now and then, as a writer may die before it rings. Without such pipes, call it often."""
        if sys.platform != "linux" or (pipe := self._open()) is None:
            with _quick_rounds.heard(glance):
                yield
            return
        _listeners[pipe] = rung
        try:
            _pipes().register(pipe, select.EPOLLHUP | select.EPOLLET)
            with rounds.heard(glance):
                yield
        finally:
            del _listeners[pipe]
            os.close(pipe)

    def _open(self) -> int | None:
        with suppress(OSError):
            os.mkfifo(self._path, 0o600)
        with suppress(OSError):
            if self._path.is_fifo():
                return os.open(self._path, os.O_RDONLY | os.O_NONBLOCK)
        return None


@cache
def _pipes() -> "select.epoll":
    """One thread listens to the pipes of all projects."""

    def listen() -> None:
        while True:
            for pipe, _ in pipes.poll():
                if rung := _listeners.get(pipe):
                    rung()

    pipes = select.epoll()
    threading.Thread(target=listen, name="relay-bells", daemon=True).start()
    return pipes
