"""A sign-off: a person's name under a release."""

from dataclasses import dataclass
from typing import Self

from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.terms import EvidenceHash


class ReleaseSigned(Event):
    """A person signed the commits after `old` up to `new`. `statement` lists them, the meaning and the log's head."""

    type = "signoff.signed"
    signoff: str
    range: str
    old: str | None
    new: str
    commits: int
    lanes: tuple[int, ...]
    meaning: str
    statement: EvidenceHash


@dataclass(frozen=True, kw_only=True)
class Signoff(Aggregate):
    noun = "signoff"

    signed: ReleaseSigned

    @property
    def key(self) -> str:
        return self.signed.signoff

    @property
    def concerns(self) -> tuple[int, ...]:
        return self.signed.lanes

    @property
    def live(self) -> bool:
        return False

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, ReleaseSigned)
        return cls(signed=first.data)

    def evolve(self, envelope: Envelope) -> Self | None:
        return self if isinstance(envelope.data, ReleaseSigned) else None
