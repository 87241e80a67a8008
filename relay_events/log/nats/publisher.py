"""Publishes the log's events for other programs while this process runs the project. No lane ever waits for it."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

import structlog

from relay_events.aggregates.catalogue import EVENTS
from relay_events.errors import RelayError
from relay_events.log.journal import Journal
from relay_events.log.mapper import masked_again
from relay_events.log.nats.client import Denied
from relay_events.log.nats.public_stream import PublicStream
from relay_events.secrets.masking import Masker
from relay_events.waking import Errand

RETRY_SECONDS = (0, 0.1, 0.5, 1, 2, 5)
"""The pauses after failures in a row. The last repeats, and by then a person is told."""
REFUSED_SECONDS = 60
"""After a refusal, the next try comes with a new connection, or with the first event after this long."""
LAST_SECONDS = 2
"""How long a backlog may hold up a stop."""
UPGRADE = "Lanes go on, and no event is lost. Give NATS today's deploy/nats/ (see the changelog) and restart it."
log = structlog.get_logger()


class Publisher:
    def __init__(self, journal: Journal, masker: Masker) -> None:
        self._journal, self._masker = journal, masker
        self._errand = Errand("relay-events", self._work)
        self._stream = PublicStream(journal, partial(masked_again, events=EVENTS, masker=masker), self._look_again)
        self._published: int | None = None
        self._in_doubt = False
        self._failures, self._told, self._quiet_until = 0, False, 0.0

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """Publish what is missing, then each new event. What a stop leaves over, the next runner publishes."""
        journal = self._journal
        with closing(self._stream), journal.moved.heard(self._ask), journal.connection.broken.heard(self._look_again):
            try:
                self._errand.ask()
                yield
            finally:
                self._errand.end()
            if not (self._failures or journal.fault):
                deadline = time.monotonic() + LAST_SECONDS
                with suppress(RelayError):
                    self._catch_up(lambda: time.monotonic() > deadline)

    def _ask(self) -> None:
        if time.monotonic() >= self._quiet_until:
            self._errand.ask()

    def _look_again(self) -> None:
        self._in_doubt, self._quiet_until = True, 0
        self._errand.ask()

    def _work(self) -> None:
        if time.monotonic() < self._quiet_until:
            return
        try:
            self._catch_up(self._errand.over.is_set)
        except RelayError as error:
            self._published = None
            self._note(error)
        else:
            if self._told:
                log.info("Events are published again")
            self._failures, self._told = 0, False

    def _catch_up(self, stopped: Callable[[], bool]) -> None:
        self._masker.refresh()
        turned_away = 0
        while not stopped():
            if self._in_doubt or self._published is None:
                self._in_doubt, remade = False, self._stream.remade
                self._published = self._stream.end()
                if self._stream.remade > remade:
                    log.warning(
                        "The public stream was not a copy of this log, and is made anew", name=self._stream.name
                    )
            if self._published >= self._journal.head().position:
                return
            self._published = self._stream.extend(self._published)
            if (turned_away := 0 if self._published else turned_away + 1) > 2:
                raise RelayError("not_published", f"The stream {self._stream.name} does not take them.")

    def _note(self, error: RelayError) -> None:
        passing = error.code in ("store_unreachable", "store_full", "not_published")
        self._failures += 1
        if not self._told and (not passing or self._failures >= len(RETRY_SECONDS)):
            self._told = True
            if isinstance(error.__cause__, Denied):
                log.warning(f"Events are not published: Relay's NATS login may not use {self._stream.name}. {UPGRADE}")
            else:
                log.warning("Events are not published for now, and lanes go on", cause=error.message)
        if not passing:
            self._quiet_until = time.monotonic() + REFUSED_SECONDS
        elif not self._errand.over.wait(RETRY_SECONDS[min(self._failures, len(RETRY_SECONDS)) - 1]):
            self._errand.ask()
