"""An erasure: evidence that was removed on the record."""

from typing import Any, Self

from relay_events.aggregates.base import Aggregate, Envelope, Event


class EvidenceErased(Event):
    """The evidence with this `hash` was removed. The events that name it stay."""

    type = "evidence.erased"
    erasure: int
    hash: str
    reason: str | None = None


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

    def changes(self, envelope: Envelope) -> dict[str, Any]:
        return {}
