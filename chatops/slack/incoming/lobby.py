"""Keeps what has come from Slack and is for no one project, or for none yet.

It cannot go on a log, whose readers may have no business with it. So it lies in Relay's home, for a week at most.
"""

import hashlib
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from relay_events.aggregates.chat.incoming import IncomingReceived
from relay_events.log.disk import disk_errors, write_once

KEPT = timedelta(days=7)


class Lobby:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def has(self, received: IncomingReceived) -> bool:
        """Whether this has been seen, or a later edit of it."""
        known = self.get(ticket_of(received))
        return known is not None and (received.action != "message" or known.sent_at >= received.sent_at)

    def keep(self, received: IncomingReceived) -> None:
        path, oldest = self._folder / ticket_of(received), time.time() - KEPT.total_seconds()
        with disk_errors(self._folder):
            path.unlink(missing_ok=True)
            write_once(path, received.model_dump_json().encode())
        for each in self._folder.iterdir():
            with suppress(OSError):
                if each.stat().st_mtime < oldest:
                    each.unlink()

    def note(self, received: IncomingReceived) -> None:
        """Remember that it has been seen to, and forget its words."""
        self.keep(received.model_copy(update={"text": "", "files": (), "retracted": True}))

    def forget(self, received: IncomingReceived) -> None:
        (self._folder / ticket_of(received)).unlink(missing_ok=True)

    def get(self, ticket: str) -> IncomingReceived | None:
        with suppress(OSError, ValueError):
            return IncomingReceived.model_validate_json((self._folder / Path(ticket).name).read_bytes())
        return None


def ticket_of(received: IncomingReceived) -> str:
    return hashlib.sha256(received.incoming.encode()).hexdigest()[:24]
