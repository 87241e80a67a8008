"""People who answer in Slack, where all projects share an app and a channel, and only the server tells them apart."""

import re
import socket
import threading
import time
from contextlib import contextmanager, suppress
from copy import copy

from tests.support.chaos.people import People
from tests.support.slack.team import Team

CLICK_AGAIN_SECONDS = 10


class PeopleInSlack(People):
    """Every other plain question gets a click. That counts as acknowledged once its card shows the answer."""

    def __init__(self, shop, rng, slack, person):
        super().__init__(shop, rng)
        self._slack, self._person, self._clicked = slack, person, {}

    def act(self, cards, lanes):
        for key, (card, option, message, _) in list(self._clicked.items()):
            if re.search(rf"answered.*:\W+{card['options'][option - 1]['label']}", message.visible):
                self._note_answer(card, option)
                del self._clicked[key]
        for_slack = [card for card in cards if card["kind"] == "decide" and int(card["id"][1:]) % 2]
        for card in for_slack:
            self._click(card)
        super().act([card for card in cards if card not in for_slack], lanes)

    def _take_recommendations(self, card):
        self._decide(card)  # They would answer a card that is being clicked too.

    def _click(self, card):
        _, option, _, when = self._clicked.get(card["id"], (None, self._rng.randint(1, 2), None, -CLICK_AGAIN_SECONDS))
        button = f"{option}. {card['options'][option - 1]['label']}"
        for message in self._slack.messages() if time.monotonic() > when + CLICK_AGAIN_SECONDS else ():
            if Team.key_of(message) in (card["id"], *card["asked_with"]) and button in (seen := copy(message)).buttons:
                self.tried[card["id"]] += 1
                self._clicked[card["id"]] = card, option, message, time.monotonic()
                self._person.click(seen, button)
                return


@contextmanager
def forwarded(listener, port):
    """Join each connection to a machine's `listener` with this thread's own loopback. No partition cuts that."""

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def accept():
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=pump, args=pair, daemon=True).start()

    with listener:
        threading.Thread(target=accept, daemon=True).start()
        yield
