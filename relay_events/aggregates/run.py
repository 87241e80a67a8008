"""A run: one go of an agent, or of Relay's checks. Only an open run's result counts."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.copying import replace
from relay_events.aggregates.terms import EvidenceHash, Usage

Outcome = Literal["done", "invalid", "missing", "login", "rate_limit", "timeout", "stopped", "budget", "crashed"]


class RunStarted(Event):
    """A run began.

    `subject` is the task's lane, decision or review; `epoch` names the runner. A `queued` run is a worker's.
    """

    type = "run.started"
    run: str
    task: str
    subject: str
    detail: str = ""
    lane: int | None = None
    epoch: int | None = None
    deadline: datetime | None = None
    queued: bool = False
    pinned_to: str | None = None


class RunClaimed(Event):
    """A worker took the run. `process` is the name on its heartbeats."""

    type = "run.claimed"
    worker: str
    host: str
    process: str


class RunFinished(Event):
    """The run ended. `transcript` and `report` are evidence.

    A `resumed` run went on in an earlier conversation. `added` counts the added requirements that its agent had.
    """

    type = "run.finished"
    outcome: Outcome
    message: str | None = None
    agent: str | None = None
    model: str | None = None
    usage: Usage | None = None
    transcript: EvidenceHash | None = None
    report: EvidenceHash | None = None
    resumed: bool = False
    added: int | None = None


class RunAbandoned(Event):
    """The run was given up.

    It may still finish, as `stopped`, but its report is refused. A `lost` one went down with its runner or worker.
    """

    type = "run.abandoned"
    reason: str
    lost: bool = False


@dataclass(frozen=True, kw_only=True)
class Run(Aggregate):
    noun = "run"

    started: RunStarted
    claimed: RunClaimed | None = None
    finished: RunFinished | None = None
    abandoned: bool = False
    lost: bool = False

    @property
    def key(self) -> str:
        return self.started.run

    @property
    def concerns(self) -> tuple[int, ...]:
        return (self.started.lane,) if self.started.lane else ()

    @property
    def live(self) -> bool:
        return self.finished is None and not self.abandoned

    def open_to(self, worker: str) -> bool:
        return self.live and self.started.queued and not self.claimed and self.started.pinned_to in (None, worker)

    def abandon(self, reason: str, *, lost: bool = False) -> list[Event]:
        return [RunAbandoned(reason=reason, lost=lost)] if self.live else []

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, RunStarted)
        return cls(started=first.data)

    def evolve(self, envelope: Envelope) -> Self | None:
        match envelope.data:
            case RunStarted():
                return self
            case RunClaimed() as claimed:
                return replace(self, claimed=claimed)
            case RunFinished() as finished:
                return replace(self, finished=finished)
            case RunAbandoned(lost=lost):
                return replace(self, abandoned=True, lost=lost)
        return None
