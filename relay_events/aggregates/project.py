"""The project itself: who runs it, and under which settings."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from relay_events.aggregates.access import AccessDeclined, AccessGranted, AccessRequested, AccessRevoked, Admitted
from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.copying import replace, without
from relay_events.errors import RelayError


class RunnerStarted(Event):
    """A runner took over, and earlier epochs' results are refused. `seat` stands for its machine and state folder.

    `signer` is the public key with which it signs the log.
    """

    type = "runner.started"
    epoch: int
    host: str
    base: str
    seat: str | None = None
    process: str | None = None
    signer: str | None = None


class LogSigned(Event):
    """A checkpoint: the runner's `ssh-keygen` signature of the commit before this one, which ends at `position`."""

    type = "log.signed"
    position: int
    signer: str
    signature: str


class RunnerStopped(Event):
    """The runner stopped cleanly, so one on another machine may take over at once."""

    type = "runner.stopped"
    epoch: int


class SettingsChanged(Event):
    """The runner works by these settings from here on. Agents' `env` values are left out."""

    type = "settings.changed"
    digest: str
    settings: dict[str, Any]


class SiblingsChanged(Event):
    """These projects are `served` beside it, and those have a lane `waiting` for it. Each has its short name."""

    type = "project.siblings_changed"
    served: dict[str, str]
    waiting: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Project(Aggregate):
    noun = "project"

    epoch: int = 0
    host: str | None = None
    base: str | None = None
    seat: str | None = None
    process: str | None = None
    running: bool = False
    signer: str | None = None
    signed_to: int = 0
    """Where the log ends, if its last commit is only a checkpoint."""
    settings_digest: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    served: dict[str, str] = field(default_factory=dict)
    waiting: dict[str, str] = field(default_factory=dict)
    admitted: dict[str, Admitted] = field(default_factory=dict)
    requests: dict[str, AccessRequested] = field(default_factory=dict)
    """Those that wait for an admin, by the newcomer's account, which is also how `declined` says when."""
    declined: dict[str, datetime] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return "this"

    def check_epoch(self, epoch: int) -> None:
        if epoch != self.epoch:
            raise RelayError("superseded", f"A runner on {self.host} has taken over, so this one stops working.")

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        return cls()

    def evolve(self, envelope: Envelope) -> Self | None:
        match envelope.data:
            case RunnerStarted(epoch=epoch, host=host, base=base, seat=seat, process=process, signer=signer):
                started = replace(self, epoch=epoch, host=host, base=base, seat=seat, process=process)
                return replace(started, signer=signer, running=True)
            case LogSigned(position=position):
                return replace(self, signed_to=position + 1)
            case RunnerStopped():
                return replace(self, running=False)
            case SettingsChanged(digest=digest, settings=settings):
                return replace(self, settings_digest=digest, settings=settings)
            case SiblingsChanged(served=served, waiting=waiting):
                return replace(self, served=served, waiting=waiting)
            case AccessRequested(account=account) as asked:
                return replace(self, requests={**self.requests, account: asked})
            case AccessGranted(name=name, entry=entry):
                admitted = {**self.admitted, name: entry}
                return replace(self, admitted=admitted, requests=without(self.requests, [entry.slack]))
            case AccessDeclined(account=account):
                declined = {**self.declined, account: envelope.at}
                return replace(self, declined=declined, requests=without(self.requests, [account]))
            case AccessRevoked(name=name):
                # It holds at once for all who go by the recorded people, also while no runner can record them anew.
                settings = {**self.settings, "people": without(self.settings.get("people", {}), [name])}
                revoked = replace(self, admitted=without(self.admitted, [name]), settings_digest=None)
                return replace(revoked, settings=settings) if self.settings else revoked
        return None
