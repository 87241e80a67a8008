"""A feed: how far along the log the messages for people have been planned."""

from typing import Any, Self

from relay_events.aggregates.base import Aggregate, Envelope, Event


class FeedAdvanced(Event):
    """Every message that the events up to `position` call for has been planned."""

    type = "feed.advanced"
    feed: str
    position: int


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

    def changes(self, envelope: Envelope) -> dict[str, Any]:
        return {"position": envelope.data.position} if isinstance(envelope.data, FeedAdvanced) else {}
