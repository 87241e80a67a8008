"""Plays the people, through the same commands that Slack, the terminal and the track use."""

import time
from contextlib import suppress

from chatops.demo.story import person_for
from relay_events.application import reviews
from relay_events.application.decisions import commands as decisions
from relay_events.bootstrap import Relay
from relay_events.errors import Refused
from relay_events.projections.shapes import Card


class Players:
    def __init__(self, relay: Relay, pause: float) -> None:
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
        """Approve, or have the offered check run first, or take the recommendation. A Pick becomes a rule."""
        actor, do, key = person_for(card), self._relay.app.do, card["id"]
        if card["kind"] == "review":
            do(actor, reviews.approve, key, shown=card["shown"])
        elif card["check"] and card["check"]["result"] is None:
            do(actor, decisions.request_check, key)
        else:
            do(actor, decisions.open_evidence, key)
            option, rule = card["recommended"] or 1, card["kind"] == "pick" and card["can_be_rule"]
            do(actor, decisions.answer, key, option, rule=rule, confirm=card["confirm_word"], shown=card["shown"])
