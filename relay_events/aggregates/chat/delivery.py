"""A delivery: one message that Relay owes to people, where it was posted, and what it shows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.copying import replace
from relay_events.aggregates.terms import Value


class Look(Value):
    """How a message looks.

    `version` changes with the drawing. `shown` begins the hash of the card in it. A `final` one awaits nothing.

    `diffs` are what a review's card shows of each lane.
    """

    version: str
    shown: str | None = None
    final: bool = True
    diffs: dict[int, str | None] = {}


class DeliveryPlanned(Event):
    """The event at `position` calls for a message: `under` another delivery, else to a `person`, else to everyone."""

    type = "delivery.planned"
    delivery: str
    kind: str
    about: str
    position: int
    person: str | None = None
    under: str | None = None


class DeliveryAttempted(Event):
    """The message is about to be sent. From here on, look for it before sending it again."""

    type = "delivery.attempted"
    place: str
    thread: str | None = None
    look: Look


class DeliveryPosted(Event):
    """The message stands in this place."""

    type = "delivery.posted"
    place: str
    message: str


class DuplicatePosted(Event):
    """A second copy appeared. Replies to it count, and it is to be removed."""

    type = "delivery.doubled"
    place: str
    message: str


class DuplicateRemoved(Event):
    """The second copy is gone."""

    type = "delivery.removed"
    message: str


class DeliveryRedrawn(Event):
    """The message was brought up to date in place."""

    type = "delivery.redrawn"
    look: Look


class DeliveryOutdated(Event):
    """What a final message shows has changed after all."""

    type = "delivery.outdated"


class DeliveryLost(Event):
    """The message was deleted, or can no longer be changed, while it was still needed. It is posted again."""

    type = "delivery.lost"


class DeliveryDropped(Event):
    """The message is not needed any more, or can never be delivered."""

    type = "delivery.dropped"
    reason: str


@dataclass(frozen=True, kw_only=True)
class Delivery(Aggregate):
    noun = "delivery"

    planned: DeliveryPlanned
    attempt: DeliveryAttempted | None = None
    attempted_at: datetime | None = None
    posted: DeliveryPosted | None = None
    doubles: tuple[DuplicatePosted, ...] = ()
    look: Look | None = None
    showings: tuple[tuple[datetime, Look], ...] = ()
    outdated: bool = False
    dropped: bool = False

    @property
    def key(self) -> str:
        return self.planned.delivery

    @property
    def live(self) -> bool:
        settled = self.posted is not None and self.look is not None and self.look.final and not self.outdated
        return bool(self.doubles) or not (settled or self.dropped)

    def shown_at(self, moment: datetime) -> str | None:
        """The card that someone who wrote at that moment had before them."""
        return next((look.shown for look in self._looks_from(moment)), None)

    def read_since(self, moment: datetime) -> dict[int, str | None]:
        """The lanes that a review's card has shown ever since that moment, or since it was first posted."""
        first, *later = [look.diffs for look in self._looks_from(moment)] or [{}]
        return {lane: diff for lane, diff in first.items() if all((lane, diff) in each.items() for each in later)}

    def appear(self, place: str, message: str, threaded: bool) -> list[Event]:
        """Records that a copy was posted.

        A copy that missed its thread, since the parent was deleted, is removed like a double.
        """
        astray = self.attempt is not None and self.attempt.thread is not None and not threaded
        return [(DuplicatePosted if self.posted or astray else DeliveryPosted)(place=place, message=message)]

    def lose(self, message: str) -> list[Event]:
        if self.dropped or self.posted is None or self.posted.message != message:
            return []
        return [
            DeliveryDropped(reason="It is gone, and was settled.") if self.look and self.look.final else DeliveryLost()
        ]

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, DeliveryPlanned)
        return cls(planned=first.data)

    def evolve(self, envelope: Envelope) -> Self | None:
        match event := envelope.data:
            case DeliveryPlanned():
                return self
            case DeliveryAttempted():
                # After two attempts that differ, either may be the one that stands.
                since, outdated = self.attempted_at or envelope.at, self.attempt is not None
                shown = self._showing(event.look, envelope.at)
                return replace(shown, attempt=event, attempted_at=since, outdated=outdated)
            case DeliveryPosted():
                return replace(self, posted=event)
            case DuplicatePosted():
                return replace(self, doubles=(*self.doubles, event))
            case DuplicateRemoved():
                return replace(
                    self, doubles=tuple(double for double in self.doubles if double.message != event.message)
                )
            case DeliveryRedrawn():
                return replace(self._showing(event.look, envelope.at), outdated=False)
            case DeliveryOutdated():
                return replace(self, outdated=True)
            case DeliveryLost():
                return replace(self, attempt=None, attempted_at=None, posted=None)
            case DeliveryDropped():
                return replace(self, dropped=True)
        return None

    def _looks_from(self, moment: datetime) -> list[Look]:
        replaced = sum(since <= moment for since, _ in self.showings[1:])
        return [look for _, look in self.showings[replaced:]]

    def _showing(self, look: Look, at: datetime) -> Self:
        same = look.shown is None or (
            self.look is not None and (self.look.shown, self.look.diffs) == (look.shown, look.diffs)
        )
        return replace(self, look=look, showings=self.showings if same else (*self.showings, (at, look)))
