"""Keeps the other projects that this person can see up to date, for the hand on the screen."""

from contextlib import ExitStack, suppress

from relay_events import overview
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError


class Elsewhere:
    """They are looked up again only if the log names others. Listening keeps their mirrors current."""

    def __init__(self, relay: Relay, names_in: overview.NamesIn) -> None:
        self._relay, self._names_in, self._listening = relay, names_in, ExitStack()
        self._known: dict[str, str] = {}
        self._found = overview.alone(relay, names_in)
        self.has_moved = False

    def look(self) -> overview.Overview:
        if (known := self._relay.siblings.known()) != self._known:
            self.close()
            self._known, self._found = known, overview.around(self._relay.siblings, self._names_in)
            for each in self._found.seen[1:]:
                self._listening.enter_context(each.relay.journal.moved.heard(self._note_move))
        self.has_moved = False
        for each in self._found.seen[1:]:
            with suppress(RelayError):  # It stays as it was last seen, and an answer would say what is wrong.
                each.relay.follower.catch_up(sync=False)
        return self._found

    def close(self) -> None:
        self._listening.close()

    def _note_move(self) -> None:
        self.has_moved = True
