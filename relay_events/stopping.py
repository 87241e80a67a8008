"""Tells a long wait, however deep in a job or a project's thread, that its result is no longer wanted."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_stop = ContextVar[threading.Event | None]("stop", default=None)


class Stopped(Exception):
    """The work was told to stop: its result is no longer wanted, or Relay is shutting down."""


@contextmanager
def heeding(stop: threading.Event) -> Iterator[None]:
    """Have `check_stop` go by this event."""
    before = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(before)


def check_stop() -> None:
    if (stop := _stop.get()) and stop.is_set():
        raise Stopped
