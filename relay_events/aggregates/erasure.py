"""An erasure: evidence that was removed on the record."""

from dataclasses import dataclass
from typing import Self

from relay_events.aggregates.base import Aggregate, Envelope, Event


class EvidenceErased(Event):
    """The evidence with this `hash` was removed. The events that name it stay."""

    type = "evidence.erased"
    erasure: int
    hash: str
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class Erasure(Aggregate):
    noun = "erasure"

    erased: EvidenceErased

    @property
    def key(self) -> str:
        return str(self.erased.erasure)

    @property
    def live(self) -> bool:
        return False

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, EvidenceErased)
        return cls(erased=first.data)

    def evolve(self, envelope: Envelope) -> Self | None:
        return self if isinstance(envelope.data, EvidenceErased) else None
