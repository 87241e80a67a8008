"""Brings the log into line with the base whenever that moves: its landed lanes, and whom the open cards are for."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import structlog

from owners.codeowners import CodeOwners
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.decision.events import DecisionRaised
from relay_events.aggregates.lane.events import DiffAssessed
from relay_events.aggregates.review import Review
from relay_events.application import leadership
from relay_events.application.unit_of_work import Application
from relay_events.errors import RelayError
from relay_events.git.refs import ref_stamp
from relay_events.git.repo import Repo
from relay_events.runner.landing.drops import DropDetector
from relay_events.runner.services import Bases, ResultWriter
from relay_events.waking import Errand, rounds

GATHER_SECONDS = 1
log = structlog.get_logger()


@dataclass
class BaseWatcher:
    repo: Repo
    app: Application
    writer: ResultWriter
    bases: Bases
    drops: DropDetector
    _followed: CodeOwners | None = None
    _position: int = 0
    _rechecked: set[str] = field(default_factory=set)
    """Each is checked once for one CODEOWNERS, so that assessing a lane afresh cannot lead to the same again."""

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Looks before the runner's first task, and then whenever the base's ref moves, as a fetch may make it."""
        stamp = self._followed = None
        self._position = self.app.views.progress().position

        def glance() -> None:
            nonlocal stamp
            with suppress(RelayError):
                if stamp != (stamp := ref_stamp(self.repo.common_dir, [self.bases.current.ref])):
                    errand.ask()

        errand = Errand("relay-base", lambda: _attempt(self._look, errand.over))
        cards = Errand("relay-cards", lambda: _attempt(self._recheck_new_cards, cards.over), after=GATHER_SECONDS)
        _attempt(self._look, errand.over)
        try:
            with rounds.heard(glance), self.app.journal.moved.heard(cards.ask):
                yield
        finally:
            errand.end()
            cards.end()

    def _look(self, over: threading.Event) -> None:
        owners = self._owners()
        if not (owners and self._followed and self._followed.sections == owners.sections):
            self._rechecked = set()
            if owners and not over.is_set():
                self.writer.record(leadership.follow_owners, owners)
        self._followed = owners
        if self.app.snapshots.landings(1):
            tip = self.bases.current.tip()
            if not over.is_set():
                self.drops.detect(tip)

    def _recheck_new_cards(self, over: threading.Event) -> None:
        """Owners are read before a card is saved, so the look at a push in between has missed that card."""
        new = list(self.app.views.events(after=self._position, types=[DecisionRaised, DiffAssessed]))
        rechecked = self._rechecked
        streams = {event["stream"] for event in new} - rechecked
        if streams and (owners := self._owners()) and not over.is_set():
            self.writer.record(leadership.follow_owners, owners, streams)
            rechecked |= streams
        if new:
            self._position = new[-1]["position"]

    def _owners(self) -> CodeOwners | None:
        """Nothing, unless a card is open."""
        return self.bases.codeowners() if any(map(self.app.snapshots.count_live, (Decision, Review))) else None


def _attempt(step: Callable[[threading.Event], None], over: threading.Event) -> None:
    try:
        step(over)
    except (RelayError, OSError) as error:
        log.debug("The base could not be compared with the log", cause=str(error))
