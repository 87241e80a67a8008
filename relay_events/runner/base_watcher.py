"""Brings the log into line with the base whenever that moves: its landed lanes, and whom the open cards are for."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import structlog

from owners.codeowners import CodeOwners
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.review import Review
from relay_events.application import leadership
from relay_events.errors import RelayError
from relay_events.git.refs import ref_stamp
from relay_events.git.repo import Repo
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.landing.drops import DropDetector
from relay_events.runner.services import Bases, ResultWriter
from relay_events.waking import Errand, rounds

log = structlog.get_logger()


@dataclass
class BaseWatcher:
    repo: Repo
    snapshots: Snapshots
    writer: ResultWriter
    bases: Bases
    drops: DropDetector
    _followed: CodeOwners | None = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Looks before the runner's first task, and then whenever the base's ref moves, as a fetch may make it."""
        stamp = self._followed = None

        def glance() -> None:
            nonlocal stamp
            with suppress(RelayError):
                if stamp != (stamp := ref_stamp(self.repo.common_dir, [self.bases.current.ref])):
                    errand.ask()

        errand = Errand("relay-base", lambda: self._look(errand.over))
        self._look(errand.over)
        try:
            with rounds.heard(glance):
                yield
        finally:
            errand.end()

    def _look(self, over: threading.Event) -> None:
        try:
            self._follow_owners(over)
            if self.snapshots.landings(1):
                tip = self.bases.current.tip()
                if not over.is_set():
                    self.drops.detect(tip)
        except (RelayError, OSError) as error:
            log.debug("The base could not be compared with the log", cause=str(error))

    def _follow_owners(self, over: threading.Event) -> None:
        owners = self.bases.codeowners() if any(map(self.snapshots.count_live, (Decision, Review))) else None
        if owners and not (over.is_set() or (self._followed and self._followed.sections == owners.sections)):
            self.writer.record(leadership.follow_owners, owners)
        self._followed = owners
