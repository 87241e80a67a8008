"""A landing: the recorded intent to move the base, once, to a train's tested last commit."""

from dataclasses import dataclass
from typing import Self

from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.copying import replace
from relay_events.aggregates.terms import EvidenceHash, Value


class Car(Value):
    """One lane's commit in a train. `footprint` is evidence."""

    lane: int
    step: int
    commit: str
    footprint: EvidenceHash


class LandingIntended(Event):
    """The base will move from `old` to `new`, whose `tree` has passed the tests."""

    type = "landing.intended"
    landing: str
    branch: str
    old: str
    new: str
    tree: str
    cars: tuple[Car, ...]


class LandingCompleted(Event):
    """The ref was read back, and holds the new commit."""

    type = "landing.completed"


class LandingGivenUp(Event):
    """The base did not move."""

    type = "landing.given_up"
    reason: str


@dataclass(frozen=True, kw_only=True)
class Landing(Aggregate):
    noun = "landing"

    intent: LandingIntended
    over: bool = False

    @property
    def key(self) -> str:
        return self.intent.landing

    @property
    def concerns(self) -> tuple[int, ...]:
        return tuple(car.lane for car in self.intent.cars)

    @property
    def live(self) -> bool:
        return not self.over

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, LandingIntended)
        return cls(intent=first.data)

    def evolve(self, envelope: Envelope) -> Self | None:
        match envelope.data:
            case LandingIntended():
                return self
            case LandingCompleted() | LandingGivenUp():
                return replace(self, over=True)
        return None
