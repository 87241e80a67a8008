"""Runs the runner in this process, with the faces that belong beside it."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from chatops.slack.running import running
from relay_events.aggregates.chat.incoming import IncomingHandled
from relay_events.bootstrap import Relay
from relay_events.runner.workers.dispatcher import check_settings
from relay_events.stopping import Stopped, heeding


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
        with suppress(Stopped), heeding(stop):
            relay.runner.leader.work(stop, until_idle=until_idle, while_leading=beside_the_runner)


def _left_work(relay: Relay, since: int) -> bool:
    """Whether something came from Slack that the runner has yet to see to."""
    views, now = relay.views, relay.clock().timestamp()
    heard = any(entry["data"]["acted"] for entry in views.events(after=since, types=[IncomingHandled]))
    return heard and bool(views.due(now) or views.next_due(now, reminders=False))


@contextmanager
def stopping_on_signals() -> Iterator[threading.Event]:
    """Ctrl-C, SIGTERM and a closed terminal set the event: agents are ended, and nothing is lost."""
    stop = threading.Event()
    with _on_signals(lambda *_: stop.set()):
        yield stop


def starting() -> AbstractContextManager[None]:
    """Have all those signals act as Ctrl-C does, so that an image's first pull or build ends with the command."""
    return _on_signals(signal.default_int_handler)


@contextmanager
def _on_signals(act: Callable[..., object]) -> Iterator[None]:
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    wanted = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP]
    before = {number: signal.signal(number, act) for number in wanted}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
