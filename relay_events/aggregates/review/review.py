"""A review: one owner's look at all of their ready lanes."""

from collections.abc import Container
from datetime import datetime
from typing import Any, Literal, Self, TypeVar

from relay_events.aggregates.base import Actor, Aggregate, Envelope
from relay_events.aggregates.records import Need
from relay_events.aggregates.review import events as e
from relay_events.aggregates.terms import Value
from relay_events.errors import Refused

K = TypeVar("K")
V = TypeVar("V")
Diffs = dict[int, str | None]
"""The hash of each lane's diff: what someone had before them."""


class Item(Value):
    joined: e.LaneJoined
    status: Literal["waiting", "approved", "changes", "left"] = "waiting"
    by: tuple[str, ...] = ()


class Exchange(Value):
    asked: e.OwnerAsked
    by: str
    replied: e.AgentReplied | None = None


class Given(Value):
    """An approval in its undo window or, with `changes`, a request for them. `needs` are its lanes as they were."""

    number: int
    by: Actor
    at: datetime
    release_at: datetime
    needs: dict[int, Need]
    shown: str | None
    changes: str | None = None
    standing_in: bool = False


class Review(Aggregate):
    noun = "review"

    opened: e.ReviewOpened
    opened_at: datetime
    items: dict[int, Item] = {}
    given: int = 0
    pending: tuple[Given, ...] = ()
    viewed: dict[str, Diffs] = {}
    holds: dict[str, str | None] = {}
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
    def waiting(self) -> dict[int, e.LaneJoined]:
        return {lane: item.joined for lane, item in self.items.items() if item.status == "waiting"}

    @property
    def expected(self) -> dict[int, Item]:
        """The items as they will be once all that is in the undo window is released."""
        items = dict(self.items)
        for given in sorted(self.pending, key=lambda given: given.changes is not None):
            for lane in self.covered_by(given):
                by = (*items[lane].by, given.by.name)
                enough = given.standing_in or len(set(by)) >= given.needs[lane].approvals
                approved = {"by": by, "status": "approved" if enough else items[lane].status}
                returned = {"by": (given.by.name,), "status": "changes"}
                items[lane] = items[lane].model_copy(update=returned if given.changes else approved)
        return items

    @property
    def undecided(self) -> tuple[int, ...]:
        """The waiting lanes that nothing in the undo window settles."""
        return tuple(lane for lane, item in self.expected.items() if item.status == "waiting")

    @property
    def returning(self) -> dict[int, str]:
        """The lanes whose request for changes is in the undo window, and who made it."""
        return {lane: given.by.name for given in self.pending if given.changes for lane in given.needs}

    @property
    def next_release(self) -> Given | None:
        """An approval waits for any request for changes to one of its lanes, which would otherwise land first."""
        free = (given for given in self.pending if given.changes or not given.needs.keys() & self.returning)
        return min(free, key=lambda given: given.release_at, default=None)

    def covered_by(self, given: Given) -> list[int]:
        """Those of its lanes that still wait, with the same edits."""
        waiting = self.waiting
        return [
            lane for lane, need in given.needs.items() if lane in waiting and waiting[lane].need.edits == need.edits
        ]

    @property
    def stranded(self) -> bool:
        return bool(self.stranded_lanes)

    @property
    def stranded_lanes(self) -> tuple[int, ...]:
        """Those for which too few owners can be reached."""
        reachable = set(self.opened.to) - set(self.unreachable)
        return tuple(lane for lane, joined in self.waiting.items() if len(reachable) < joined.need.approvals)

    def choose(self, lanes: tuple[int, ...]) -> tuple[int, ...]:
        """The named lanes, or all that are undecided, or else all that wait."""
        waiting = self.waiting
        if not waiting:
            raise Refused("too_late", f"No lane waits for {self.key} any more. `relay hand` shows what is open.")
        if strays := [lane for lane in lanes if lane not in waiting]:
            names = ", ".join(map(str, waiting))
            raise Refused("unknown_lane", f"Lane {strays[0]} does not wait for {self.key}. Choose from: {names}.")
        return lanes or self.undecided or tuple(waiting)

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, e.ReviewOpened)
        return cls(opened=first.data, opened_at=first.at, remind_at=first.data.remind_at)

    def changes(self, envelope: Envelope) -> dict[str, Any]:
        event, who = envelope.data, envelope.actor.name
        match event:
            case e.LaneJoined():
                viewed = {name: _without(diffs, [event.lane]) for name, diffs in self.viewed.items()}
                return {"items": {**self.items, event.lane: Item(joined=event)}, "viewed": viewed}
            case e.ReviewApproved() | e.ChangesRequested():
                given = self._given(event, envelope)
                return (
                    {"pending": (*self.pending, given), "given": event.number}
                    if event.release_at
                    else self._settled(given)
                )
            case e.ReviewReleased():
                return self._settled(next(given for given in self.pending if given.number == event.number))
            case e.ReviewUndone():
                return {"pending": tuple(given for given in self.pending if given.number != event.number)}
            case e.ReviewViewed():
                return {"viewed": {**self.viewed, who: event.diffs}}
            case e.ReviewHeld():
                return {"holds": {**self.holds, who: event.note}}
            case e.ReviewHoldLifted():
                return {"holds": _without(self.holds, event.people)}
            case e.LaneLeft():
                return self._items({event.lane: {"status": "approved" if self.items[event.lane].by else "left"}})
            case e.OwnerAsked():
                return {"exchanges": (*self.exchanges, Exchange(asked=event, by=who))}
            case e.AgentReplied():
                reply = {"replied": event}
                exchanges = (
                    x.model_copy(update=reply) if x.asked.number == event.number else x for x in self.exchanges
                )
                return {"exchanges": tuple(exchanges)}
            case e.OwnersUnreachable():
                return {"unreachable": (*self.unreachable, *event.people)}
            case e.ReviewReminded():
                return {"reminders": self.reminders + 1, "remind_at": event.next_at}
            case e.ReviewClosed():
                return {"closed": True}
        return {}

    def _given(self, event: e.ReviewApproved | e.ChangesRequested, envelope: Envelope) -> Given:
        return Given(
            number=event.number,
            by=envelope.actor,
            at=envelope.at,
            release_at=event.release_at or envelope.at,
            needs={lane: self.items[lane].joined.need for lane in event.lanes},
            shown=event.shown,
            changes=event.text if isinstance(event, e.ChangesRequested) else None,
            standing_in=isinstance(event, e.ReviewApproved) and event.standing_in,
        )

    def _settled(self, given: Given) -> dict[str, Any]:
        """A request for changes takes its lanes out of the approvals that waited for it."""
        who, lanes = given.by.name, self.covered_by(given)
        rest = [other for other in self.pending if other.number != given.number]
        if given.changes is None:
            return {
                **self._items({lane: {"by": (*self.items[lane].by, who)} for lane in lanes}),
                "pending": tuple(rest),
            }
        rest = [o if o.changes else o.model_copy(update={"needs": _without(o.needs, given.needs)}) for o in rest]
        returned = self._items({lane: {"status": "changes", "by": (who,)} for lane in lanes})
        return {**returned, "pending": tuple(other for other in rest if other.needs)}

    def _items(self, updates: dict[int, dict[str, Any]]) -> dict[str, Any]:
        return {"items": {lane: item.model_copy(update=updates.get(lane)) for lane, item in self.items.items()}}


def _without(mapping: dict[K, V], keys: Container[K]) -> dict[K, V]:
    return {key: value for key, value in mapping.items() if key not in keys}
