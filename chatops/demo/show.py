"""The demo from its first line to its last."""

import os
import select
import shlex
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from chatops import hosting
from chatops.cli import output
from chatops.demo import commentary, environment, story
from chatops.demo.players import Players
from chatops.demo.shop import ADMIN, UNDO_SECONDS, WEB_UNDO_SECONDS
from relay_events.bootstrap import Relay
from relay_events.projections.shapes import Card

TURN_SECONDS = 0.2
WATCHABLE_SECONDS = 6


def perform(folder: Path | None, store: str, *, played: bool, web: bool, port: int) -> int:
    """Returns the exit code."""
    has_own_store = bool(os.environ.get("RELAY_STORE"))
    with ExitStack() as stack:
        stop = stack.enter_context(hosting.stopping_on_signals())
        undo_seconds = WEB_UNDO_SECONDS if web else 0 if played else UNDO_SECONDS
        relay = stack.enter_context(environment.opened(folder, store, undo_seconds=undo_seconds))
        link = _serve(relay, port, stack) if web else None
        relay.app.do(story.person(story.AUTHOR), story.add_lanes)
        relay.follower.catch_up()
        output.say(*commentary.opening(relay, ", and so are the people" if played else ", and you play each person"))
        if link:
            output.say(f"Open the track: {link(ADMIN)}", "")
        if played:
            _narrate(relay, stop, Players(relay, WATCHABLE_SECONDS if web else 0), None)
        elif link:
            _narrate(relay, stop, None, link)
        else:
            _ask_in_terminal(relay, stop)

        relay.follower.catch_up()
        unfinished = relay.views.current_lanes()
        output.say(*commentary.ending(relay), *commentary.next_steps(relay, unset_store=has_own_store))
        if link and not stop.is_set():
            output.say("", f"The track stays open until Ctrl-C: {link(ADMIN)}")
            stop.wait()
    if unfinished and stop.is_set():
        return 130
    return 1 if any(row["state"] == "blocked" for row in unfinished) else 0


def _serve(relay: Relay, port: int, stack: ExitStack) -> Callable[[str], str]:
    """Serve the track, and give each person's way in: a link on a terminal, and elsewhere the command for one."""
    from chatops.web.server import serving
    from chatops.web.signin import link_for

    address = stack.enter_context(serving(relay.projects, port))
    if sys.stdout.isatty():
        return lambda person: link_for(relay, person)
    shop = output.safe(shlex.quote(str(relay.checkout)))
    return lambda person: f"{address}/ (to sign in, run in a terminal: cd {shop} && relay link --as {person})"


def _ask_in_terminal(relay: Relay, stop: threading.Event) -> None:
    from chatops.tui.app import run_live

    # The live view takes the whole screen, and would hide the opening.
    output.say("Press Enter to begin. Each card then says whose part you play, and ? lists the keys.")
    while not (stop.is_set() or select.select([sys.stdin], [], [], TURN_SECONDS)[0]):
        continue
    if not stop.is_set():
        sys.stdin.readline()
        run_live(relay, stop, story.person_for, until_done=True)


def _narrate(relay: Relay, stop: threading.Event, players: Players | None, link: Callable[[str], str] | None) -> None:
    """Run the lanes until none can move again, telling what happens."""
    over, told, shown = threading.Event(), 0, set[str]()

    def show(card: Card) -> None:
        shown.add(card["id"])
        person = story.person_for(card).name
        output.say(*commentary.asked(card), *([f"  Answer as {person}: {link(person)}", ""] if link else []))

    with ThreadPoolExecutor(1) as thread:
        runner = thread.submit(hosting.work, relay, over, until_idle=False)
        try:
            while not (stop.is_set() or runner.done()):
                head = relay.follower.catch_up(sync=False)
                done, hand = _is_over(relay), relay.views.hand()
                for entry in relay.views.events(after=told):
                    told = entry["position"]
                    output.say(*commentary.moment(entry))
                if done:
                    break
                for card in hand:
                    if card["id"] not in shown:
                        show(card)
                if players:
                    players.take_turn(hand)
                relay.follower.wait(head, TURN_SECONDS)
        finally:
            over.set()
        runner.result()


def _is_over(relay: Relay) -> bool:
    """Every lane has ended and been tidied away, or is stuck behind a blocked one."""
    stuck = all(row["state"] == "blocked" or row["waits_for"] == "lanes" for row in relay.views.current_lanes())
    return stuck and not relay.views.due(relay.clock().timestamp())
