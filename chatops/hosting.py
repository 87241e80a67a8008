"""Runs the runner in this process, with the faces that belong beside it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from relay_events.bootstrap import Relay
from relay_events.runner import leading
from relay_events.runner.dispatching import check_settings


def check_ready(relay: Relay) -> None:
    """Refuse before a lane is added, if there is no base or a required sandbox is missing."""
    check_settings(relay.workplace)
    relay.workplace.base.tip()


def work(relay: Relay, stop: threading.Event, *, until_idle: bool) -> None:
    leading.work(relay.workplace, stop, until_idle=until_idle)


@contextmanager
def stopping_on_signals() -> Iterator[threading.Event]:
    """Ctrl-C, SIGTERM and a closed terminal set the event: agents are ended, and nothing is lost."""
    stop, numbers = threading.Event(), (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    wanted = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP]
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in wanted}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
