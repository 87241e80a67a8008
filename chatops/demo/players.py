"""Plays the people, through the same commands that Slack, the terminal and the track use."""

import time
from contextlib import suppress

from chatops.demo.story import person, play_for
from relay_events.application import reviews
from relay_events.application.decisions import commands as decisions
from relay_events.bootstrap import Relay
from relay_events.errors import Refused
from relay_events.projections.shapes import Card


class Players:
    def __init__(self, relay: Relay, pause: float = 0) -> None:
        """`pause` is the seconds before each act, for someone who is watching."""
        self._relay, self._pause, self._since = relay, pause, time.monotonic()

    def take_turn(self, hand: list[Card]) -> None:
        card = next((card for card in hand if not card["checking"]), None)
        if card is None:
            self._since = time.monotonic()
        elif time.monotonic() - self._since >= self._pause:
            # The card may have changed since, or a watcher may have answered first. The next turn sees that.
            with suppress(Refused):
                self._act(card)
            self._since = time.monotonic()

    def _act(self, card: Card) -> None:
        play, do, key = play_for(card), self._relay.app.do, card["id"]
        actor = person(play.person)
        if card["kind"] == "review":
            do(actor, reviews.approve, key, shown=card["shown"])
        elif play.evidence_first and card["check"] and card["check"]["result"] is None:
            do(actor, decisions.request_check, key)
        else:
            do(actor, decisions.open_evidence, key)
            do(actor, decisions.answer, key, play.option, rule=play.rule, confirm=play.confirm, shown=card["shown"])
