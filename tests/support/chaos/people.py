"""People who answer, undo and cancel through the terminal, and write down what Relay acknowledged."""

import os
import re
from collections import Counter
from unittest.mock import patch

from tests.support.chaos.sorts import sort_of

OWNERS_TERMINAL = {
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "user.email",
    "GIT_CONFIG_VALUE_0": "payments@example.com",
}


class People:
    def __init__(self, project, rng):
        self._project, self._rng = project, rng
        self.acknowledged = Counter()
        """How often each (event type, stream) was promised by an exit code of 0."""
        self.standing = {}
        """By lane, the label of its acknowledged answer, unless an undo may have taken that back."""
        self.confirmed, self.cancelled = set(), set()
        """The lanes for which somebody did, or may have done, that."""
        self._seen = set()

    def act(self, cards, lanes):
        for card in cards:
            if card["kind"] == "review":
                with patch.dict(os.environ, OWNERS_TERMINAL):
                    self._do("review.approved", "review", card["id"], "--approve")
            else:
                self._decide(card)
        for lane in lanes:
            if sort_of(lane["lane"]) == "doomed" and lane["stage"] != "plan" and self._rng.random() < 0.3:
                self.cancelled.add(lane["lane"])
                self._do("lane.cancelled", "cancel", lane["lane"])
            elif lane["state"] == "blocked" and re.search("killed twice|runners in a row", lane["reason"]):
                self._do("lane.retried", "retry", lane["lane"])

    def _decide(self, card):
        """The first answer to a card is often a slip, which the person tries to undo."""
        key, lane, rng = card["id"], card["lanes"][0], self._rng
        slip = key not in self._seen and rng.random() < 0.5
        self._seen.add(key)
        option = rng.randint(1, 2)
        words = [option]
        if card["kind"] == "confirm":
            option = 1 if slip else rng.choice((1, 1, 2, 2, 3))
            words = [option, "--confirm", card["confirm_word"]] if option == 1 else [option]
            self.confirmed |= {lane} if option == 1 else set()
            self.cancelled |= {lane} if option == 3 else set()
        elif card["kind"] == "investigate":
            option, words = 1, [1]
        elif card["kind"] == "decide" and option == 2 and rng.random() < 0.5:
            words = ["--say", "the second one", "--yes"]
        if self._do("decision.answered", "answer", key, *words) != 0:
            return
        if card["kind"] in ("decide", "pick"):
            self.standing[lane] = card["options"][option - 1]["label"]
        if slip and (code := self._do("decision.undone", "undo", key)) != 2:
            self.standing.pop(lane, None)
            self.confirmed -= {lane} if code == 0 else set()

    def _do(self, event, verb, key, *more):
        code = self._project.relay(verb, key, *more, code=None).code
        if code == 0:
            self.acknowledged[event, f"{event.partition('.')[0]}:{key}"] += 1
        return code
