"""The live terminal's loop, with the runner beside it."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta

from chatops import hosting
from chatops.tui import controls, keys, terminal
from chatops.tui.desk import Desk
from chatops.tui.footer import seconds_left
from chatops.tui.scene import ActorFor
from chatops.tui.screen import Screen
from relay_events.bootstrap import Relay

TICK_SECONDS = 0.15
LOOK_AGAIN = timedelta(seconds=15)
"""So that the minutes of a long run go up while the log stands still."""
UNKNOWN_SIZE = (0, 0)


def run_live(relay: Relay, stop: threading.Event, actor_for: ActorFor, *, until_done: bool = False) -> None:
    """Work until nothing can move and this person has nothing to answer, or until they leave.

    With `until_done` it stays until every lane has ended, whoever it waits for.
    """
    desk, leave = Desk(relay, actor_for), threading.Event()
    with ThreadPoolExecutor(1, "relay-runner") as thread:
        work = thread.submit(hosting.work, relay, leave, until_idle=False)
        try:
            with terminal.borrowed(stop.set) as borrowed:
                _attend(desk, borrowed, stop, work, until_done)
        finally:
            leave.set()
        work.result()


def _attend(desk: Desk, tty: terminal.Terminal, stop: threading.Event, work: Future[None], until_done: bool) -> None:
    screen, size, clocks, stale = Screen(desk), UNKNOWN_SIZE, list[int](), True
    while not (stop.is_set() or work.done() or desk.leaving or _finished(desk, until_done)):
        was, size, clocks = (size, clocks), tty.size(), [seconds_left(desk, item) for item in desk.scene.undoable]
        if stale or (size, clocks) != was:
            tty.draw(screen.lines(*size), afresh=size != was[0])
            desk.drawn(time.monotonic())
        if burst := tty.read(TICK_SECONDS):
            desk.leaving = not burst.text
            for key in keys.decode(burst.text, typing=desk.entry is not None):
                controls.press(desk, key, burst.at)
                size = UNKNOWN_SIZE if key.name == "redraw" else size
        if logged := tty.logged().strip():
            desk.message = logged.splitlines()[-1]
        if moved := _log_moved(desk) or abs(desk.relay.clock() - desk.scene.at) > LOOK_AGAIN:
            desk.refresh()
        stale = desk.expire_message(time.monotonic()) or bool(burst or logged or moved)


def _log_moved(desk: Desk) -> bool:
    """The runner keeps this machine's copy of the log current, so no server is asked here."""
    return desk.relay.follower.catch_up(sync=False).position != desk.scene.position


def _finished(desk: Desk, until_done: bool) -> bool:
    """A page that is being read, or a sentence half typed, is never taken away."""
    scene = desk.scene
    wanted = any(row["column"] != "done" for row in scene.lanes) if until_done else scene.awaits_person
    # A scene is read in several queries, so it is believed only if the log stood still meanwhile.
    return not (wanted or scene.can_move or desk.page or desk.entry or _log_moved(desk))
