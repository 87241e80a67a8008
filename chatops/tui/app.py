"""The live terminal's loop, with the runner beside it."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

from chatops import hosting
from chatops.tui import controls, keys, terminal
from chatops.tui.footer import seconds_left
from chatops.tui.log_view import ActorFor, ActorIn
from chatops.tui.screen import Screen
from chatops.tui.state import ScreenState
from relay_events.bootstrap import Relay

TICK_SECONDS = 0.15
LOOK_AGAIN = timedelta(seconds=15)
"""So that the minutes of a long run go up while the log stands still."""
UNKNOWN_SIZE = (0, 0)


def run_live(
    relay: Relay,
    stop: threading.Event,
    actor_for: ActorFor,
    actor_in: ActorIn = lambda _: None,
    *,
    until_done: bool = False,
) -> None:
    """Work until nothing can move and this person has nothing to answer, or until they leave.

    With `until_done` it stays until every lane has ended, whoever it waits for.
    """
    ui, leave = ScreenState(relay, actor_for, actor_in), threading.Event()
    with closing(ui.elsewhere), ThreadPoolExecutor(1, "relay-runner") as thread:
        work = thread.submit(hosting.work, relay, leave, until_idle=False)
        try:
            with terminal.borrowed(stop.set) as borrowed:
                _attend(ui, borrowed, stop, work, until_done)
        finally:
            leave.set()
        work.result()


def _attend(
    ui: ScreenState, tty: terminal.Terminal, stop: threading.Event, work: Future[None], until_done: bool
) -> None:
    screen, size, clocks, stale = Screen(ui), UNKNOWN_SIZE, list[int](), True
    doing: dict[int, str] = {}
    while not (stop.is_set() or work.done() or ui.leaving or _finished(ui, until_done)):
        was, size, clocks = (size, clocks), tty.size(), [seconds_left(ui, item) for item in ui.view.undoable]
        if stale or (size, clocks) != was:
            tty.draw(screen.lines(*size), afresh=size != was[0])
            ui.drawn(time.monotonic())
        if burst := tty.read(TICK_SECONDS):
            ui.leaving = not burst.text
            for key in keys.decode(burst.text, typing=ui.entry is not None):
                controls.press(ui, key, burst.at)
                size = UNKNOWN_SIZE if key.name == "redraw" else size
        if logged := tty.logged().strip():
            ui.message = logged.splitlines()[-1]
        before, doing = doing, ui.relay.views.activities()
        is_old = abs(ui.relay.clock() - ui.view.at) > LOOK_AGAIN
        if moved := doing != before or _log_moved(ui) or ui.elsewhere.has_moved or is_old:
            ui.refresh()
        stale = ui.expire_message(time.monotonic()) or bool(burst or logged or moved)


def _log_moved(ui: ScreenState) -> bool:
    """The runner keeps this machine's copy of the log current, so no server is asked here."""
    return ui.relay.follower.catch_up(sync=False).position != ui.view.position


def _finished(ui: ScreenState, until_done: bool) -> bool:
    """A page that is being read, or a sentence half typed, is never taken away."""
    view = ui.view
    wanted = any(row["column"] != "done" for row in view.lanes) if until_done else view.awaits_person
    busy = wanted or view.can_move or ui.page or ui.entry
    # A view is read in several queries, so it is believed only if the log stood still meanwhile.
    return not (busy or ui.others_can_move() or _log_moved(ui))
