"""A review: one owner's look at all of their ready lanes."""

from datetime import datetime
from typing import Any, Literal, Self

from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.records import Check, CommandRun, Need
from relay_events.aggregates.terms import EvidenceHash, Value
from relay_events.errors import Refused


class Opened(Event):
    """`to` is empty when none of the `handles` maps to a person."""

    type = "review.opened"
    review: str
    to: tuple[str, ...]
    handles: tuple[str, ...]
    remind_at: datetime | None = None


class Joined(Event):
    """A ready lane joined, or came back with other edits. `tests` is Relay's own check of it."""

    type = "review.joined"
    lane: int
    prompt: str
    author: str
    need: Need
    tests: Check | None = None


class Approved(Event):
    """An owner approved these lanes, or an admin did, `standing_in` for an owner who cannot be reached."""

    type = "review.approved"
    lanes: tuple[int, ...]
    shown: EvidenceHash
    standing_in: bool = False


class ChangesRequested(Event):
    """An owner sent these lanes back to Build."""

    type = "review.changes_requested"
    lanes: tuple[int, ...]
    text: str


class Left(Event):
    """The lane no longer waits for this review."""

    type = "review.left"
    lane: int


class Asked(Event):
    """An owner has a question for a lane's agent."""

    type = "review.asked"
    number: int
    lane: int
    text: str


class Replied(Event):
    """The agent's reply, with Relay's run of the commands that it offered as evidence."""

    type = "review.replied"
    number: int
    text: str
    commands: tuple[CommandRun, ...] = ()


class Unreachable(Event):
    """These people cannot be reached. Once too few are left, an admin may stand in."""

    type = "review.unreachable"
    people: tuple[str, ...]


class Reminded(Event):
    """The first reminder goes to the owners, the second to the authors too."""

    type = "review.reminded"
    next_at: datetime | None = None


class Closed(Event):
    """No lane waits for it any more. The next ready lane opens a new one."""

    type = "review.closed"


class Item(Value):
    joined: Joined
    status: Literal["waiting", "approved", "changes", "left"] = "waiting"
    by: tuple[str, ...] = ()


class Exchange(Value):
    asked: Asked
    by: str
    replied: Replied | None = None


class Review(Aggregate):
    noun = "review"

    opened: Opened
    opened_at: datetime
    items: dict[int, Item] = {}
    exchanges: tuple[Exchange, ...] = ()
    unreachable: tuple[str, ...] = ()
    reminders: int = 0
    remind_at: datetime | None = None
    closed: bool = False

    @property
    def key(self) -> str:
        return self.opened.review

    @property
    def concerns(self) -> tuple[int, ...]:
        return tuple(self.items)

    @property
    def live(self) -> bool:
        return not self.closed

    @property
    def waiting(self) -> dict[int, Joined]:
        return {lane: item.joined for lane, item in self.items.items() if item.status == "waiting"}

    @property
    def stranded(self) -> bool:
        return bool(self.stranded_lanes)

    @property
    def stranded_lanes(self) -> tuple[int, ...]:
        """Those for which too few owners can be reached."""
        reachable = set(self.opened.to) - set(self.unreachable)
        return tuple(lane for lane, joined in self.waiting.items() if len(reachable) < joined.need.approvals)

    def choose(self, lanes: tuple[int, ...]) -> tuple[int, ...]:
        """The named lanes, or all that wait."""
        waiting = self.waiting
        if not waiting:
            raise Refused("too_late", f"No lane waits for {self.key} any more. `relay hand` shows what is open.")
        if strays := [lane for lane in lanes if lane not in waiting]:
            names = ", ".join(map(str, waiting))
            raise Refused("unknown_lane", f"Lane {strays[0]} does not wait for {self.key}. Choose from: {names}.")
        return lanes or tuple(waiting)

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, Opened)
        return cls(opened=first.data, opened_at=first.at, remind_at=first.data.remind_at)

    def changes(self, envelope: Envelope) -> dict[str, Any]:
        event, who = envelope.data, envelope.actor.name
        match event:
            case Joined():
                return {"items": {**self.items, event.lane: Item(joined=event)}}
            case Approved():
                return self._items({lane: {"by": (*self.items[lane].by, who)} for lane in event.lanes})
            case ChangesRequested():
                return self._items({lane: {"status": "changes", "by": (who,)} for lane in event.lanes})
            case Left():
                return self._items({event.lane: {"status": "approved" if self.items[event.lane].by else "left"}})
            case Asked():
                return {"exchanges": (*self.exchanges, Exchange(asked=event, by=who))}
            case Replied():
                reply = {"replied": event}
                exchanges = (
                    x.model_copy(update=reply) if x.asked.number == event.number else x for x in self.exchanges
                )
                return {"exchanges": tuple(exchanges)}
            case Unreachable():
                return {"unreachable": (*self.unreachable, *event.people)}
            case Reminded():
                return {"reminders": self.reminders + 1, "remind_at": event.next_at}
            case Closed():
                return {"closed": True}
        return {}

    def _items(self, updates: dict[int, dict[str, Any]]) -> dict[str, Any]:
        return {"items": {lane: item.model_copy(update=updates.get(lane)) for lane, item in self.items.items()}}
