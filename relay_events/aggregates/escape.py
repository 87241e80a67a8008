"""An escape: a problem that somebody found in a line after it had landed."""

from dataclasses import dataclass
from typing import Self

from relay_events.aggregates.base import Aggregate, Envelope, Event


class EscapeReported(Event):
    """A landed line has a problem. `lane` is None when Relay did not write the line.

    `asked` are the lane's decisions and reviews that a person answered, and `confirmed` says whether one was a Confirm.
    `tell` are those who approved or confirmed the lane, and its author.
    """

    type = "escape.reported"
    escape: str
    path: str
    line: int
    commit: str | None
    text: str
    lane: int | None
    irreversible: bool = False
    asked: tuple[str, ...] = ()
    confirmed: bool = False
    tell: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Escape(Aggregate):
    noun = "escape"

    reported: EscapeReported

    @property
    def key(self) -> str:
        return self.reported.escape

    @property
    def concerns(self) -> tuple[int, ...]:
        return (self.reported.lane,) if self.reported.lane else ()

    @property
    def live(self) -> bool:
        return False

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, EscapeReported)
        return cls(reported=first.data)

    def evolve(self, envelope: Envelope) -> Self | None:
        return self if isinstance(envelope.data, EscapeReported) else None
