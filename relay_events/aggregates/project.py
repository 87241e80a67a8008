"""The project itself: who runs it, and under which settings."""

from typing import Any, Self

from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.errors import RelayError


class RunnerStarted(Event):
    """A runner took over. Results from an earlier epoch are refused."""

    type = "runner.started"
    epoch: int
    host: str
    base: str


class SettingsChanged(Event):
    """The runner works by these settings from here on. Agents' `env` values are left out."""

    type = "settings.changed"
    digest: str
    settings: dict[str, Any]


class Project(Aggregate):
    noun = "project"

    epoch: int = 0
    host: str | None = None
    base: str | None = None
    settings_digest: str | None = None

    @property
    def key(self) -> str:
        return "this"

    def check_epoch(self, epoch: int) -> None:
        if epoch != self.epoch:
            raise RelayError("superseded", f"A runner on {self.host} has taken over, so this one stops working.")

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        return cls()

    def changes(self, envelope: Envelope) -> dict[str, Any]:
        match envelope.data:
            case RunnerStarted(epoch=epoch, host=host, base=base):
                return {"epoch": epoch, "host": host, "base": base}
            case SettingsChanged(digest=digest):
                return {"settings_digest": digest}
        return {}
