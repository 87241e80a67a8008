"""Fetches what was pushed, so that settings, CODEOWNERS and people reach a runner with nobody pulling."""

import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import structlog

from relay_events.errors import RelayError
from relay_events.git.base import Base
from relay_events.people_in_force import PeopleInForce
from relay_events.settings import Settings
from relay_events.waking import Errand, rounds

SOON_SECONDS = 3.0
log = structlog.get_logger()


class Pushed:
    """It only fetches. The settings follow the refs, and the runner records a change when it sees one."""

    def __init__(
        self,
        settings: Callable[[], Settings],
        problem: Callable[[], str | None],
        base: Callable[[], Base],
        people: PeopleInForce,
        listening: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self.settings, self._problem, self._base, self._people = settings, problem, base, people
        """`settings` are those in the files, which can be read while the log's views are busy."""
        self._listening, self._lock = listening, threading.Lock()
        self._looked_at, self._leading = -math.inf, False
        self._said: str | None = None
        self.lost: RelayError | None = None
        """Why the base could not be fetched, until it can."""

    @contextmanager
    def following(self, least_pause: Callable[[], float]) -> Iterator[None]:
        """Cover one term as the runner: look before it begins, and then every `land.poll_seconds`.

        A server of many projects asks for a `least_pause`. The first is cut short by chance, to spread them out.
        """
        part, asked_at, seen = random.random(), time.monotonic(), None

        def glance() -> None:
            nonlocal part, asked_at, seen
            settings = self.settings()
            if seen != (seen := self._problem()) and seen:
                self._say(seen)
            pause = max(settings.land.poll_seconds, 0 if self.lost else part * least_pause())
            if time.monotonic() - asked_at > pause:
                part, asked_at = 1, time.monotonic()
                errand.ask()

        errand = Errand("relay-fetch", lambda: self.look(self.settings().land.poll_seconds / 2))
        self._leading = True
        try:
            self.look(0)
            with rounds.heard(glance), self._listening():
                yield
        finally:
            errand.end(1)
            self.lost = None
            self._leading = self._people.speaks_for_the_team = False

    def version(self) -> object:
        """A value that changes when the settings do, for any cause but an event."""
        shared = self._people.shared(settings := self.settings())
        return settings, shared and shared.version, self._people.speaks_for_the_team

    def look(self, unless_within: float = SOON_SECONDS) -> None:
        """Fetch the base and the shared people, unless that was done so recently. A fault is logged, once."""
        with self._lock:
            if time.monotonic() - self._looked_at < unless_within:
                return
            self._looked_at = time.monotonic()
            try:
                self._fetch_base()
                if shared := self._people.shared(self.settings()):
                    shared.fetch(unless_within * 0.9)
                self._people.speaks_for_the_team = self._leading
                self.settings()
                problem = self._problem()
            except (RelayError, OSError) as error:
                problem = str(error)
            if not self.lost:
                self._say(problem)

    def _say(self, problem: str | None) -> None:
        if problem and problem != self._said:
            log.warning("Some settings are not in force", cause=problem)
        self._said = problem

    def _fetch_base(self) -> None:
        was_lost = self.lost
        try:
            self._base().tip(fetch=True)
        except RelayError as error:
            self.lost = RelayError("base_lost", f"Nothing can land, as the base is out of reach. {error.message}")
            if not was_lost:
                log.warning("Nothing can land, as the base is out of reach", cause=error.message)
            raise
        self.lost = None
        if was_lost:
            log.info("The base is back")
