"""A feed: how far along the log the messages for people have been planned."""

from dataclasses import dataclass
from typing import Self

from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.copying import replace


class FeedAdvanced(Event):
    """Every message that the events up to `position` call for has been planned."""

    type = "feed.advanced"
    feed: str
    position: int


@dataclass(frozen=True, kw_only=True)
class Feed(Aggregate):
    noun = "feed"

    name: str
    position: int = 0

    @property
    def key(self) -> str:
        return self.name

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, FeedAdvanced)
        return cls(name=first.data.feed)

    def evolve(self, envelope: Envelope) -> Self | None:
        return replace(self, position=envelope.data.position) if isinstance(envelope.data, FeedAdvanced) else None
