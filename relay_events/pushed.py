"""Fetches what was pushed, so that settings, CODEOWNERS and people reach a runner with nobody pulling."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import structlog

from relay_events.errors import RelayError
from relay_events.git.base import Base
from relay_events.people_in_force import PeopleInForce
from relay_events.settings import Settings

POLL_SECONDS = 300.0
"""A fetch over the network can take a tenth of a second of processor time, and a server has many projects."""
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
    ) -> None:
        self._settings, self._problem, self._base, self._people = settings, problem, base, people
        self._lock = threading.Lock()
        self._looked_at, self._leading = -math.inf, False
        self._said: str | None = None

    @contextmanager
    def following(self) -> Iterator[None]:
        """Cover one term as the runner, and look before it begins."""
        self._leading = True
        try:
            self.look(0)
            yield
        finally:
            self._leading = self._people.speaks_for_the_team = False

    def look(self, unless_within: float = SOON_SECONDS) -> None:
        """Fetch the base and the shared people, unless that was done so recently. A fault is logged, once."""
        with self._lock:
            if time.monotonic() - self._looked_at < unless_within:
                return
            self._looked_at = time.monotonic()
            try:
                self._base().tip(fetch=True)
                if shared := self._people.shared(self._settings()):
                    shared.fetch(unless_within * 0.9)
                self._people.speaks_for_the_team = self._leading
                self._settings()
                problem = self._problem()
            except (RelayError, OSError) as error:
                problem = str(error)
            if problem and problem != self._said:
                log.warning("Some settings are not in force", cause=problem)
            self._said = problem
