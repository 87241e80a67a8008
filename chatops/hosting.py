"""Runs the runner in this process, with the faces that belong beside it."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from chatops.slack.running import running
from relay_events.aggregates.chat.incoming import IncomingHandled
from relay_events.bootstrap import Relay
from relay_events.runner.workers.dispatcher import check_settings


def check_ready(relay: Relay) -> None:
    """Refuse before a lane is added, if there is no base or no sandbox."""
    check_settings(relay.journal, relay.settings, relay.machine)
    relay.bases.current.tip()


def work(relay: Relay, stop: threading.Event, *, until_idle: bool) -> None:
    """With `until_idle`, an answer that comes from Slack as the work ends sets it going again."""
    again = True

    @contextmanager
    def beside_the_runner() -> Iterator[None]:
        nonlocal again
        began = relay.views.progress().position
        with relay.projects.leading(relay), running(relay.projects, os.environ, stop):
            yield
        again = _left_work(relay, began)

    while again and not stop.is_set():
        again = False
        relay.runner.leader.work(stop, until_idle=until_idle, while_leading=beside_the_runner)


def _left_work(relay: Relay, since: int) -> bool:
    """Whether something came from Slack that the runner has yet to see to."""
    views, now = relay.views, relay.clock().timestamp()
    heard = any(entry["data"]["acted"] for entry in views.events(after=since, types=[IncomingHandled]))
    return heard and bool(views.due(now) or views.next_due(now, reminders=False))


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
