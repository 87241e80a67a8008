"""Signs the log's head while this process runs the project. A log that stands still gets no new checkpoint."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import structlog

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.project import Project
from relay_events.application import leadership
from relay_events.application.unit_of_work import Application
from relay_events.errors import RelayError
from relay_events.log.signing import SigningKey
from relay_events.waking import Errand

PAUSE_SECONDS = 1
"""So a busy log gets one checkpoint a second, and none of its writers waits for a signature."""
log = structlog.get_logger()


@dataclass
class Checkpoints:
    app: Application
    key: SigningKey

    @contextmanager
    def signing(self, epoch: int) -> Iterator[None]:
        """Sign whatever is added meanwhile, and all of it at the end."""

        def sign_or_try_again() -> None:
            if not self.sign(epoch):
                errand.ask()

        errand = Errand("relay-signing", sign_or_try_again, after=PAUSE_SECONDS)
        try:
            with self.app.journal.moved.heard(errand.ask):
                errand.ask()
                yield
        finally:
            errand.end()

    def sign(self, epoch: int) -> bool:
        """False after a fault, which stops nothing: the next checkpoint signs what this one could not."""
        journal = self.app.journal
        try:
            if self.app.snapshots.get(Project, "this").signed_to != journal.head().position:
                journal.check_signed_head()
                if signed := self.app.do(RELAY, leadership.sign_head, epoch, self.key):
                    journal.remember_signed(signed)
        except RelayError as error:
            log.debug("The log could not be signed", cause=error.message)
            return False
        return True
