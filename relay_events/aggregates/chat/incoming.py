"""Something that a person sent from a chat: kept before it is acknowledged, and acted on once."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.copying import replace


class IncomingReceived(Event):
    """A message, click or form came in, or a message was edited or `retracted`. Ids are the chat's own."""

    type = "incoming.received"
    incoming: str
    sender: str
    workspace: str | None = None
    sent_at: datetime
    action: str
    arguments: tuple[str, ...] = ()
    text: str = ""
    fields: dict[str, str] = {}
    files: tuple[str, ...] = ()
    place: str | None = None
    thread: str | None = None
    message: str | None = None
    retracted: bool = False


class IncomingHandled(Event):
    """What came in was `acted` on in this same commit, or met a `refusal`, or called for nothing."""

    type = "incoming.handled"
    acted: bool = False
    refusal: str | None = None


@dataclass(frozen=True, kw_only=True)
class Incoming(Aggregate):
    noun = "incoming"

    received: IncomingReceived
    waiting: bool = True
    edited: bool = False
    acted_on: IncomingReceived | None = None
    acted_at: datetime | None = None

    @property
    def key(self) -> str:
        return self.received.incoming

    @property
    def live(self) -> bool:
        return self.waiting

    def revise(self, revision: IncomingReceived) -> list[Event]:
        """Records an edit or a deletion.

        Copies and revisions arrive in any order. Only a later one that says something else counts.
        """
        known = self.received
        differs = revision.retracted or revision.text != known.text
        return [revision] if differs and revision.sent_at > known.sent_at and not known.retracted else []

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, IncomingReceived)
        return cls(received=first.data)

    def evolve(self, envelope: Envelope) -> Self | None:
        match envelope.data:
            case IncomingReceived() as received:
                return replace(self, received=received, waiting=True, edited=received != self.received)
            case IncomingHandled(acted=True):
                return replace(self, waiting=False, acted_on=self.received, acted_at=envelope.at)
            case IncomingHandled():
                return replace(self, waiting=False)
        return None
